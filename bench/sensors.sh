#!/bin/bash
# How soon a leak, a slowdown and a hot card are acted on. It takes about five minutes on a CPU device.
# Usage: sensors.sh BUILD-FOLDER, after 'make check' there.
build=$(realpath "${1:?usage: sensors.sh BUILD-FOLDER}")
PATH=$build:$PATH
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

readonly PLAN=(--devices all --memory 64MiB --kinds coarse --threads 1)
missed=0

report() { # WHAT SINCE TARGET-SECONDS
	local seconds
	seconds=$(jq -n "$EPOCHREALTIME - $2 | . * 10 | round / 10")
	echo "$1 after $seconds s (target: $3 s)"
	jq -en "$seconds <= $3" >/dev/null || missed=1
}

time_drift() { # DRIFT CHECK
	rm -rf "$scratch/state" "$scratch/began"
	OPENCL_LAYERS=$build/tests/drift/drift.so DRIFT=$1 DRIFT_AFTER=20 DRIFT_LOG=$scratch/began \
		start_daemon "${PLAN[@]}" --workloads fill,copy --duration 3m
	await '.run.failures != [] or .state == "idle"'
	report "$1: $(fetch /v1/status | jq -r '.run.failures[0] // {} | "\(.check) (\(.message))"')" "$(stat -c %.3Y "$scratch/began")" 60
	fetch /v1/status | jq -e --arg check "$2" '[.run.failures[].check] == [$check]' >/dev/null || missed=1
	end_daemon KILL
}

set_temperature() {
	echo "$1" >"$scratch/cards/0/core_celsius"
}

# The fifth time in an hour ends the device.
time_heat() {
	rm -rf "$scratch/state"
	export OPENCL_LAYERS=$build/svmsoak-faults.so DISGUISE_CARD_BYTES=$((512 << 20)) DISGUISE_SERIAL=$$
	export LD_LIBRARY_PATH=$build/tests/nvml NVML_CARDS=$scratch/cards
	mkdir -p "$scratch/cards/0"
	echo "GPU-$(svmsoak devices --json | jq -r '.devices[0].uuid')" >"$scratch/cards/0/uuid"
	set_temperature 50
	start_daemon "${PLAN[@]}" --workloads sweep,heat --max-temperature 80
	local since
	for _ in 1 2 3 4 5; do
		set_temperature 50
		await '.run.devices[0].phase == "testing"'
		since=$EPOCHREALTIME
		set_temperature 85
		await '.run.devices[0].phase | . == "cooling" or . == "ended"'
		report "heat: the load had stopped" "$since" 2
	done
	fetch /v1/status | jq -er '.run | select(.verdict == "incomplete") | .reasons[0]' || missed=1
	end_daemon TERM
}

time_drift memory leak.memory
time_drift descriptors leak.descriptors
time_drift rate slowdown.rate
time_heat
print_load
exit "$missed"
