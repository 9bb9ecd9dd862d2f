#!/bin/bash
# svmsoak's rates on this machine's first GPU, or else its CPU, each beside its baseline. `make bench` runs this.
#
#   bench/targets.sh BASELINE [CUDA_MEMTEST [GPU_BURN]]
#
# The arguments are programs: bench/baseline as built, and the peers if you have them. REPEATS (1) interleaves so many
# runs of everything and gives medians. SECONDS_EACH (10) is how long a rate is measured, after SETTLE (3) seconds. ONLY
# is a pattern for which of sweep, heat, compute, fill, copy, alloc, atomics, link, background, cuda_memtest and gpu_burn
# to run, each with its baselines. MEMORY (97%) is what sweep and heat cover of a card.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

(($# > 0)) || { sed -n '2,9s/^# \?//p' "$0" >&2; exit 2; }
readonly baseline=$1 cuda_memtest=${2-} gpu_burn=${3-} seconds=${SECONDS_EACH:-10}
device=$(svmsoak devices --json | jq -ce '.devices | (map(select(.type == "gpu")) + map(select(.type == "cpu")))[0]')
type=$(jq -r .type <<<"$device")
whole=${MEMORY:-97%} block_mib=4096
[[ $type == gpu ]] || whole=1GiB block_mib=1024

keep() { # NAME VALUE
	[[ $2 == null || -z $2 ]] || echo "$2" >>"$scratch/$1"
}

worker_ticks() {
	awk '{ print $14 + $15 }' "/proc/$(pgrep -P "$daemon" -f 'svmsoak-worker soak')/stat"
}

# Rates are differences between two moments of a run, after it has settled, so set-up is in none of them.
soak() { # NAME MEMORY [FLAG]...; NAME is the workload, unless a flag names another
	local began=$EPOCHREALTIME ticks
	start_daemon --devices "$(jq -r .id <<<"$device")" --workloads "$1" --kinds coarse,buffer --memory "$2" \
		--background-load false "${@:3}"
	await '.state == "idle" or ([.run.devices[]?.workloads[].bytes_verified // 0] | add > 0)'
	keep "$1.first_byte" "$(jq -n "$EPOCHREALTIME - $began")"
	await '.state == "idle" or .run.tested_seconds >= '"${SETTLE:-3}"
	began=$EPOCHREALTIME ticks=$(worker_ticks)
	for ((look = 0; look <= 2 * seconds; look++)); do
		((look == 0)) || sleep 0.5
		fetch /v1/status
	done | jq -s 'map(.run.devices[0])' >"$scratch/looks"
	keep "$1.cores" "$(jq -n "($(worker_ticks) - $ticks) / $(getconf CLK_TCK) / ($EPOCHREALTIME - $began)")"
	for counter in operations giga_operations bytes_moved bytes_verified; do
		keep "$1.$counter" "$(jq "[.[0, -1] | [([.workloads[] | select(.name != \"background\").$counter // 0] | add),
			.tested_seconds]] | (.[1][0] - .[0][0]) / (.[1][1] - .[0][1])" "$scratch/looks")"
	done
	keep "$1.covered" "$(jq '.[-1] | 100 * .covered_bytes / .memory_bytes' "$scratch/looks")"
	keep "$1.watts" "$(jq '[.[].sensors.power_watts // empty] | if length > 0 then add / length else null end' "$scratch/looks")"
	jq -r '.[-1].measured // {} | to_entries[] | "\(.key) \(.value)"' "$scratch/looks" | while read -r name value; do
		keep "$1.$name" "$value"
	done
	keep limit "$(jq '.[0].sensors.power_limit_watts' "$scratch/looks")"
	jq -en 'input | .[-1].verdict == "pending"' "$scratch/looks" >/dev/null || { cat "$scratch/log" >&2; exit 1; }
	end_daemon TERM
}

bare() { # MIB NAME...
	"$baseline" "$type" "$1" "$((seconds > 1 ? 10 : 5))e-1" "${@:2}" | while read -r name rate cores; do
		keep "baseline.$name" "$rate"
		keep "baseline.$name.cores" "$cores"
	done
}

# It gives MiB a millisecond, of which half are reads that it verifies. From 4 GiB on, that figure is wrong.
run_cuda_memtest() {
	keep cuda_memtest "$("$cuda_memtest" --stress --verbose 1 --device 0 --max_num_blocks 4000 --num_passes 1 --num_iterations 100 |
		sed -n 's/.*bandwidth=\([0-9.]*\).*/\1/p' | jq -s '.[-1] * 1048576000 / 2')"
}

run_gpu_burn() { # NAME [FLAG]
	(cd "$(dirname "$gpu_burn")" && "./$(basename "$gpu_burn")" -i 0 "${@:2}" $((seconds + 10)) >/dev/null 2>&1) &
	sleep 9
	keep "$1" "$(for ((look = 0; look < seconds; look++)); do
		nvidia-smi --id=0 --query-gpu=power.draw --format=csv,noheader,nounits
		sleep 1
	done | jq -s 'add / length')"
	wait $! || { echo "gpu-burn failed" >&2; rm -f "$scratch/$1"; }
}

wanted() {
	[[ $1 =~ ${ONLY:-.} ]] && echo "measuring $1" >&2
}

measure_all() {
	! wanted sweep || { bare "$block_mib" verify rewrite; soak sweep "$whole"; }
	! wanted heat || soak heat "$whole"
	! wanted fill || { bare 4 fills; soak fill 1GiB --kinds coarse --max-size 1KiB; }
	! wanted copy || { bare 4 copies copies_along_routes; soak copy 1GiB --kinds coarse --max-size 1KiB; }
	! wanted alloc || { bare 4 allocations allocations_{,as_}many_alive; soak alloc 1GiB --kinds coarse --max-size 4KiB; }
	! wanted atomics || { bare 4 atomics; soak atomics 1GiB --kinds coarse; }
	! wanted link || { bare 4 link_{to_device,to_host,both_ways}; soak link 1GiB; }
	! wanted compute || soak compute 1GiB --kinds coarse
	! wanted background || soak background 1GiB --workloads fill --kinds coarse --max-size 1KiB --background-load true
	[[ -z $cuda_memtest ]] || ! wanted cuda_memtest || run_cuda_memtest
	[[ -z $gpu_burn ]] || ! wanted gpu_burn || { run_gpu_burn gpu_burn; run_gpu_burn gpu_burn_tensor -tc; }
}

median() { # NAME DIVISOR
	[[ -s $scratch/$1 ]] || { echo -; return; }
	jq -s "sort | .[length / 2 | floor] / $2 | if . < 100 then . * 100 | round / 100 else round end" "$scratch/$1"
}

row() { # WHAT DIVISOR OURS [BASELINE WHICH]; left out if ours was not measured
	[[ -s $scratch/$3 ]] || return 0
	printf '%-42s %9s %9s  %s\n' "$1" "$(median "$3" "$2")" "$(median "${4:-none}" "$2")" "${5-}"
}

for ((repeat = 0; repeat < ${REPEATS:-1}; repeat++)); do
	measure_all
done
jq -r '"\(.name), driver \(.driver)"' <<<"$device"
printf '%-42s %9s %9s\n' '' svmsoak baseline
row 'sweep, GB/s moved' 1e9 sweep.bytes_moved baseline.rewrite 'a bare kernel that verifies and rewrites'
row '' 1e9 sweep.bytes_moved baseline.verify 'one that only verifies'
row 'sweep, GB/s verified' 1e9 sweep.bytes_verified cuda_memtest 'cuda_memtest --stress'
row 'heat, GB/s moved' 1e9 heat.bytes_moved
row 'heat, TFLOP/s' 1e3 heat.giga_operations
row 'heat, mean W' 1 heat.watts limit "the card's limit"
row '' 1 heat.watts gpu_burn gpu-burn
row '' 1 heat.watts gpu_burn_tensor 'gpu-burn with tensor cores'
row "memory covered with memory = $whole, %" 1 sweep.covered
row 'verified fills of up to 1 KiB, a second' 1 fill.operations baseline.fills 'unverified'
row 'the same under the background load' 1 background.operations
row 'verified copies of up to 1 KiB, a second' 1 copy.operations baseline.copies 'unverified, all within the device'
row '' 1 copy.operations baseline.copies_along_routes 'from and to the heap as well'
row 'allocations of up to 4 KiB, a second' 1 alloc.operations baseline.allocations 'with one alive at a time'
row '' 1 alloc.operations baseline.allocations_many_alive 'with up to 32 alive'
row '' 1 alloc.operations baseline.allocations_as_many_alive "with up to 128, as svmsoak's four threads have"
row 'verified atomics, billions a second' 1e9 atomics.operations baseline.atomics 'unverified, scattered over a million words'
for unit in fp32 fp64 int32 matrix_f16; do
	row "compute, ${unit/_/ }, verified Top/s" 1e12 "compute.${unit}_per_second"
done
for direction in to_device to_host both_ways; do
	row "link, ${direction/_/ }, GB/s" 1e9 "link.link_${direction}_bytes_per_second" "baseline.link_$direction" \
		'unverified, 256 MiB at a time'
done
row 'start to first verified byte, s' 1 sweep.first_byte
row 'host cores during sweep' 1 sweep.cores baseline.rewrite.cores 'clFinish'
row 'host cores during heat' 1 heat.cores
print_load
