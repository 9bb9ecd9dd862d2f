#!/bin/bash
# Measures the figures of docs/performance.md on this machine's first device. Needs curl and jq.
#
#   bench/soak.sh daemon SECONDS [--KEY VALUE]...   svmsoakd with its defaults, polled by curl
#   bench/soak.sh sweep SECONDS [--KEY VALUE]...    the sweep's traffic
#   bench/soak.sh flip LAYER [--KEY VALUE]...       one bit flipped once, by the fault layer at that path
#   bench/soak.sh hang LAYER [--KEY VALUE]...       how fast the routes answer while the driver hangs
#
# svmsoak and svmsoakd are taken from PATH.
set -euo pipefail

scratch=$(mktemp -d)
daemon=''
trap '[[ -z $daemon ]] || kill "$daemon"; wait; rm -rf "$scratch"' EXIT

start_daemon() {
	: >"$scratch/log"
	svmsoakd --config /dev/null --state-dir "$scratch/state" --listen 127.0.0.1:0 "$@" 2>"$scratch/log" &
	daemon=$!
	until url=$(grep -o -m1 'http://[^/]*' "$scratch/log"); do
		kill -0 "$daemon" || { cat "$scratch/log"; exit 1; }
		sleep 0.1
	done
}

stop_daemon() {
	local began=$SECONDS
	kill "$daemon"
	wait "$daemon"
	daemon=''
	echo "stopped in $((SECONDS - began)) s"
}

# Leaves the answer in a file, and its time in a list.
fetch() {
	curl -fsS --noproxy '*' -o "$scratch/answer" -w '%{time_total}\n' "$url$1" >>"$scratch/times"
}

print_answer_times() {
	sort -g "$scratch/times" | awk '{ t[NR] = $1 * 1000 } END { printf "%d answers: median %.1f ms, slowest %.1f ms\n", NR, t[int((NR + 1) / 2)], t[NR] }'
}

bench_daemon() {
	local began=$SECONDS shown=-20 least_free=999999999999 free tested=0
	start_daemon "${@:2}"
	while ((tested < $1)); do
		sleep 1
		fetch /v1/status
		[[ $(jq -r .state "$scratch/answer") == running ]] || break
		tested=$(jq '.run.tested_seconds | floor' "$scratch/answer")
		free=$(awk '/^MemAvailable/ { print $2 }' /proc/meminfo)
		((free > least_free)) || least_free=$free
		if ((SECONDS >= shown + 20)); then
			shown=$SECONDS
			jq -r --arg at "$((SECONDS - began))" '.run | "at \($at) s: \(.devices[0].phase), tested \(.tested_seconds) s, \(.verdict), " +
				"\([.devices[].workloads[].bytes_verified // 0] | add) bytes verified"' "$scratch/answer"
		fi
	done
	awk '/^VmHWM/ { printf "daemon: %.1f MiB resident at most\n", $2 / 1024 }' "/proc/$daemon/status"
	awk -v hertz="$(getconf CLK_TCK)" -v seconds=$((SECONDS - began)) \
		'{ printf "daemon: %.2f%% of a core\n", 100 * ($14 + $15) / hertz / seconds }' "/proc/$daemon/stat"
	echo "host: $((least_free >> 10)) MiB available at least"
	print_answer_times
	stop_daemon

	start_daemon --no-autostart
	svmsoak status --url "$url"
}

bench_sweep() {
	svmsoak run --json --workloads sweep --duration "$1" "${@:2}" 2>/dev/null >"$scratch/run" || true
	jq -r '.tested_seconds as $seconds | .verdict as $verdict | .devices[0] |
		"\(.name): \($verdict), \([.workloads[].bytes_moved // 0] | add / $seconds / 1e9 | round) GB/s moved, " +
		"\([.workloads[].bytes_verified // 0] | add / $seconds / 1e9 | round) GB/s verified, " +
		"\(1000 * .covered_bytes / .memory_bytes | floor / 10)% covered"' "$scratch/run"
}

bench_flip() {
	OPENCL_LAYERS=$1 FAULT=flipped-bit FAULT_AT=1000 FAULT_LOG=$scratch/fault \
		svmsoak run --json --workloads sweep --duration 5s "${@:2}" 2>/dev/null >"$scratch/run" || echo "exit status $?"
	cat "$scratch/fault"
	jq -c '.verdict, (.failures[] | {class, check, block, offset, expected, actual})' "$scratch/run"
}

bench_hang() {
	OPENCL_LAYERS=$1 FAULT=hang FAULT_AT=1000 FAULT_LOG=$scratch/fault start_daemon --hang-timeout 1h "${@:2}"
	until [[ -s $scratch/fault ]]; do
		fetch /v1/status
		jq -en 'input | .state == "running"' "$scratch/answer" >/dev/null
		sleep 0.1
	done
	: >"$scratch/times"
	for _ in {1..50}; do
		for route in /v1/status /v1/devices /v1/workloads /v1/runs /v1/runs/1 /v1/runs/1/failures /healthz; do
			fetch "$route"
		done
	done
	print_answer_times
	stop_daemon
}

case ${1-}:${2:+given} in
daemon:given | sweep:given | flip:given | hang:given) "bench_$1" "${@:2}" ;;
*)
	sed -n '2,9s/^# \?//p' "$0" >&2
	exit 2
	;;
esac
