#!/bin/bash
# power.sh [FLAG...]: how hot `svmsoak run FLAG...` keeps the machine's first NVIDIA card, from start to exit.
# With KEEP=FOLDER, the run's JSON and the readings are left there: seconds, watts, the card's mean of a second, its clock,
# whether it was holding that clock down for its power limit, and the workloads under way.
# With TURNS=PROGRAM, which `make bench/turns` builds, it also tells in which workloads the card was cool, and how hot it was
# outside the turns of `pulse`, which idles it on purpose.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

card() { # FIELDS [FLAG...]
	exec nvidia-smi --id=0 --format=csv,noheader,nounits --query-gpu="$1" "${@:2}"
}

limit=$(card enforced.power.limit)
# lib.sh ends this process at the exit.
card power.draw.instant,power.draw.average,clocks.sm,clocks_event_reasons.sw_power_cap -lms 100 \
	> >(while read -r reading; do echo "$EPOCHREALTIME ${reading//,/}"; done >"$scratch/log") &
daemon=$!
until [[ -s $scratch/log ]]; do
	kill -0 "$daemon"
	sleep 0.05
done

follow_turns() { # ID-OF-SVMSOAK
	local worker
	while kill -0 "$1" 2>/dev/null; do
		if worker=$(pgrep --newest -P "$1" -f 'svmsoak-worker soak'); then
			"$TURNS" "$worker" >>"$scratch/turns" || true
		else
			sleep 0.02
		fi
	done
}

: >"$scratch/turns"
began=$EPOCHREALTIME
svmsoak run --json --config /dev/null "$@" >"$scratch/run.json" &
run=$!
[[ -z ${TURNS-} ]] || follow_turns "$run"
wait "$run" || true
ended=$EPOCHREALTIME
end_daemon TERM

# Each reading gets the workloads last seen before it. `large` goes on beside the turns of the others.
sed 's/^[^ ]*/& turn/' "$scratch/turns" | LC_ALL=C sort -n - "$scratch/log" | awk -v began="$began" -v ended="$ended" '
	$2 == "turn" {
		name = beside = ""
		for (i = 3; i <= NF; i++)
			if ($i == "large")
				beside = "+large"
			else
				name = name == "" || name == $i ? $i : "mixed"
		turn = (name == "" ? "none" : name) beside
	}
	$2 != "turn" && $1 >= began && $1 <= ended {
		printf "%.2f %s %s %s %d %s\n", $1 - began, $2, $3, $4, $5 == "Active", turn == "" ? "none" : turn
	}' >"$scratch/power"
[[ -z ${KEEP-} ]] || cp "$scratch/run.json" "$scratch/power" "$KEEP"
jq -r '.devices[0] as $device | "\($device.name): \(.verdict), \($device.tested_seconds | floor) s tested, "
	+ "\($device.covered_bytes * 1000 / $device.memory_bytes | floor / 10)% of its memory covered"' "$scratch/run.json"
awk -v limit="$limit" -v began="$began" -v ended="$ended" '
	{ sum += $2; hot += $2 > 0.9 * limit; hot_on_average += $3 > 0.9 * limit }
	$2 <= 0.9 * limit { cool++; cool_yet_capped += $5 }
	$2 > 0.5 * limit && !first { first = $1 " s" }
	END {
		printf "%.1f s of wall time, %.1f%% of it above 90%% of %d W (%.1f%% by the mean of the last second), %.0f W on average\n",
			ended - began, 100 * hot / NR, limit, 100 * hot_on_average / NR, sum / NR
		printf "%d of %d readings were cooler; in %d of those the card was holding its clock down for the limit\n",
			cool, NR, cool_yet_capped
		print first ? "first above half of the limit after " first : "never above half of the limit"
	}' "$scratch/power"
[[ ${TURNS-} ]] || exit 0
awk -v limit="$limit" '
	$6 !~ /^pulse/ { count++; seconds += $1 - before; hot += $2 > 0.9 * limit; hot_on_average += $3 > 0.9 * limit }
	{ before = $1 }
	END {
		if (count < NR)
			printf "outside the turns of pulse: %.0f s, %.1f%% of it above 90%% (%.1f%% by the mean of the last second)\n",
				seconds, 100 * hot / count, 100 * hot_on_average / count
	}' "$scratch/power"
awk -v limit="$limit" '
	{ count[$6]++; sum[$6] += $2; cool[$6] += $2 <= 0.9 * limit }
	END {
		for (turn in count)
			printf "%5d of %5d readings cooler, %3.0f W on average: %s\n", cool[turn], count[turn], sum[turn] / count[turn], turn
	}' "$scratch/power" | sort -rn
