#!/bin/bash
# For each fault of the layer, replay writes a program that fails under the fault and passes without it.
# shellcheck source=tests/integration/lib-reproducers.sh
. "$(dirname "$0")/lib-reproducers.sh"

readonly TABLE=$SOURCE_DIR/tests/integration/reproducers.txt

expect_fault_reproduced() { # FAULT AT WORKLOAD KIND SETTING...
	[[ -z ${SANITIZED-} ]] || skip "evidence.sh takes the sanitizers through a reproducer"
	local setting flags=(--duration 60s --stop-on-failure) wanted=() status=1
	for setting in "${@:5}"; do
		case $setting in
		races)
			need_two_cores
			replays=3
			;;
		timed) replays=3 ;;
		two-devices) export POCL_DEVICES='pthread pthread' ;;
		runtime=*) use_runtime "${setting#*=}" ;;
		check=*) wanted=("--$setting") flags=() status=0 ;;
		--*) flags+=("$setting") ;;
		*) export "${setting?}" ;;
		esac
	done
	inject "$1" "$2" 1
	soak "$status" --workloads "$3" --kinds "$4" --threads 1 --seed 1 "${flags[@]}"
	expect_fired
	mv out run.json
	expect_program "$1" "${wanted[@]}"
	FAULT='' expect_status 0 ./fault.out
}

# A name has a hyphen, or stands in a call that takes one. Those of several devices get either prefix.
list_faults_of_the_layer() {
	cd "$SOURCE_DIR/src/faults"
	{
		grep -ohE --exclude=several_devices.c --exclude='imitation*' '"[a-z]+(-[a-z0-9]+)+"' ./*.c
		grep -ohE '(fault_fires|fault_is|hang_if)\("[a-z]+"' ./*.c
		grep -oE '"[a-z]+(-[a-z0-9]+)+"' several_devices.c | grep -vx '"sub-device"' | sed 's/^"\(.*\)/"peer-\1\n"sub-device-\1/'
	} | cut -d '"' -f 2 | sort -u
}

test_every_fault_has_a_program_or_a_reason() {
	(list_faults_of_the_layer) >faults
	(($(grep -cxE 'hang|peer-copy-hangs' faults) == 2)) || fail "the layer's source was not understood"
	awk '/^[a-z]/ && NF >= 4 { print $1 }' "$TABLE" | sort | diff faults - || fail "the layer (<) and the table (>) differ"
}

# A program keeps its contexts, programs and devices to its end, and releases all its events itself.
test_no_other_call_passes_the_recorder_by() {
	nm -u "$BUILD_DIR/libworker.a" | awk '/:$/ { file = $1 } $2 ~ /^cl[A-Z]/ && file !~ /^(wrappers|record_call|arguments)[.]o/ { print $2 }' |
		sort -u >direct
	grep -qx clGetPlatformIDs direct || fail "the list of symbols was not understood"
	! grep -vxE 'cl(Retain|Release)(Context|Program|Device|Event)|clGet(PlatformIDs|DeviceIDs|ProgramBuildInfo)' direct ||
		fail "these need a row in src/opencl/trace/calls.h"
}

while read -r fault at rest; do
	[[ $fault != [a-z]* || $at == - ]] || eval "test_${fault//-/_}() { expect_fault_reproduced $fault $at $rest; }"
done <"$TABLE"

run_tests
