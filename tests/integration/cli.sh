#!/bin/bash
# The command line on a sound driver.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

usual_flags=(--workloads 'sweep,fill,copy,alloc')

pose_as_card() {
	use_layer
	export DISGUISE_CARD_BYTES=$((512 << 20))
}

test_clean_run_passes_and_tests_every_pair() {
	soak 0 --workloads all --duration 2s --seed 0x5eed --label 'rack "4" <b>é'
	expect_json out '.state == "ended" and .verdict == "pass" and .reasons == [] and .tested_seconds >= 2'
	expect_json out "(.failures | all(.class == \"conformance\")) and ([.failures[].check] | unique) - $POCL_WARNINGS == []"
	expect_json out '.plan | .seed == "0x5eed" and .duration == "2s" and .label == "rack \"4\" <b>é"'
	expect_json out '.devices[0] | .covered_bytes > 24 * 1048576 and .covered_bytes <= 32 * 1048576'
	expect_json out '[.devices[0].workloads[] | select(.state == "ran" and .rounds > 0 and .operations + .inconclusive > 0
		and .bytes_verified > 0 and .bytes_moved >= .bytes_verified)] | length == 62'
	expect_json out '.devices[0].workloads | map(select(.state == "skipped")) | length == 26 * 10 - 62 and all(.reason != null)'
}

test_short_run_goes_on_until_every_pair_has_had_a_round() {
	soak 0 --workloads all --duration 1ms --threads 1
	expect_json out '.devices[0].workloads | any(.rounds > 0) and all(.state == "skipped" or .rounds > 0)'
}

test_pulse_runs_only_when_named() {
	soak 0 --workloads all --kinds buffer
	expect_json out '.devices[0].workloads[] | select(.name == "pulse") | .state == "skipped" and (.reason | contains("by name"))'
	for workloads in pulse all,pulse; do
		soak 0 --workloads "$workloads" --kinds buffer
		expect_json out '.devices[0].workloads[] | select(.name == "pulse") | .state == "ran" and .bytes_verified > 0'
	done
}

test_pulse_does_not_pass_on_the_steady_load_that_prepares_it() {
	soak 0 --workloads pulse --kinds buffer --duration 1ms
	expect_json out '.tested_seconds >= 1.6'
}

test_host_races_the_device_only_where_the_kind_allows() {
	need_two_cores
	use_layer
	DISGUISE_HOST_ATOMICS=1 soak_until '.devices[0].workloads[1].overlaps > 0' --workloads atomics --kinds fine,fine-atomic --threads 1
	expect_json out '.devices[0].workloads | map(.mode) == ["relay", "concurrent"] and .[0].overlaps == 0 and .[1].overlaps > 0'
}

test_budget_bounds_all_allocations_together() {
	inject full-device 1 1
	DISGUISE_MAX_ALLOCATION=$((12 << 20)) FAULT_BYTES=$((32 << 20)) soak 0 --workloads all --duration 3s --kinds coarse,fine
	[[ ! -e fault ]] || fail "more than the budget was asked for"
}

test_smallest_and_largest_settings_pass() {
	soak 0 --workloads all --memory 1MiB --threads 64
	soak 0 --workloads all --max-size 1
}

test_max_size_bounds_the_commands() {
	soak 0 --workloads alloc --max-size 100
	expect_json out '.devices[0].workloads[0] | .bytes_verified > 0 and .bytes_verified <= 2 * 100 * .operations'
}

test_seed_fixes_the_commands() {
	local messages=()
	for seed in 1 1 2; do
		inject short-fill 500
		soak 1 --workloads fill --threads 1 --seed "$seed" --duration 60s --stop-on-failure
		messages+=("$(jq -r '.failures[0].message' out)")
	done
	[[ ${messages[0]} == "${messages[1]}" && ${messages[0]} != "${messages[2]}" ]] || fail "${messages[@]}"
}

test_summary_and_plain_progress() {
	expect_status 0 svmsoak run "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 1.5s --label $'one\e[31m\ntwo'
	expect_text out 'Verdict: pass'
	expect_text out 'one?[31m two'
	expect_text out 'says nothing of any GPU'
	expect_text err ', 0 failures'
	! grep -q $'[\r\e]' out err || fail "control characters without a terminal"
}

test_progress_bar_on_a_terminal() {
	TERM=xterm expect_status 0 script -qec "svmsoak run ${SMALL[*]} ${ONE_PAIR[*]} --duration 2s" /dev/null
	grep -qE $'\r''\[#+ +\] +[0-9]+% [0-9.]+s left, [0-9.]+ GB/s' out || fail "no bar in: $(cat -v out)"
}

test_signal_ends_a_timed_run_incomplete() {
	for signal in TERM HUP; do
		: >run.log
		in_background env --default-signal=HUP svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 1h >out 2>run.log
		eventually grep -q ' left' run.log
		kill "-$signal" "$started"
		expect_exit 3 "$started"
		expect_json out '.verdict == "incomplete" and (.reasons | any(contains("of the 1h asked")))'
	done
}

test_run_under_nohup_outlasts_its_terminal() {
	in_background nohup svmsoak run --json "${SMALL[@]}" "${ONE_PAIR[@]}" --duration 3s >out 2>run.log
	eventually grep -q ' left' run.log
	kill -HUP "$started"
	expect_exit 0 "$started"
}

test_output_that_cannot_be_written_is_no_pass() {
	expect_status 3 sh -c "svmsoak run --json ${SMALL[*]} ${ONE_PAIR[*]} --duration 0.1s >/dev/full"
	expect_text err 'Verdict: pass'
	expect_text err 'cannot write the output: No space left'
	expect_status 3 sh -c "svmsoak run ${SMALL[*]} ${ONE_PAIR[*]} --duration 0.1s >&-"
	expect_text err 'Verdict: pass'
	expect_text err 'cannot write the output: Bad file descriptor'
}

test_selftest_keeps_its_verdict_when_the_output_fails() {
	expect_status 3 sh -c 'svmsoak selftest >/dev/full'
	expect_text err 'Verdict: incomplete'
	mkfifo pipe
	expect_status 3 sh -c 'exec 3<>pipe 4>pipe 3<&-; svmsoak selftest >&4'
	expect_text err 'Verdict: incomplete'
}

test_cpu_is_not_tested_in_place_of_a_gpu() {
	expect_status 3 svmsoak run
	expect_text out 'no GPU was found'
	expect_text out '--devices cpu'
	soak 0 --devices auto --workloads sweep
}

test_variable_that_hides_the_cards_is_named() {
	local variable
	rm vendors/*
	unset {CUDA,NVIDIA,ROCR}_VISIBLE_DEVICES
	for variable in {CUDA,NVIDIA,ROCR}_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK; do
		expect_status 3 env "$variable=" svmsoak run
		expect_text out "$variable is set to ''"
		expect_no_text out '.icd'
	done
	# A batch job that was given a card may still lack the file.
	expect_status 0 env CUDA_VISIBLE_DEVICES=$'0\xff' svmsoak devices
	expect_text out "CUDA_VISIBLE_DEVICES is set to '0"
	expect_text out 'nvidia.icd'
}

test_no_platform_tells_of_the_icd_file() {
	unset {CUDA,NVIDIA,ROCR}_VISIBLE_DEVICES
	rm vendors/*
	expect_status 3 svmsoak run --devices all
	expect_text out 'OpenCL lists no platform'
	expect_text out 'nvidia.icd'
	expect_status 0 svmsoak devices
	expect_text out 'nvidia.icd'
}

test_less_than_was_asked_is_incomplete() {
	soak 3 --expect-devices 2 --workloads sweep
	expect_json out '.reasons == ["found 1 of the 2 devices expected"]'
	soak 3 --devices 0,7 --workloads sweep
	expect_text out "no device matches '7'"
	soak 3 --memory 900TiB
	expect_text out '900.0 TiB of memory was asked for'
	soak 3 --workloads fill --kinds buffer
}

test_missing_kind_is_skipped_unless_named() {
	use_layer
	export DISGUISE_SVM=1
	soak 0 --workloads fill
	expect_json out '.devices[0].workloads[1] == {name: "fill", kind: "fine", state: "skipped", reason: "the device has no fine-grain SVM"}'
	soak 3 --workloads fill --kinds coarse,fine
	expect_text out 'the kind fine was asked for and cannot run'
}

test_device_without_svm_passes_only_for_buffers() {
	use_layer
	export DISGUISE_SVM=0
	soak 3 --workloads all
	soak 0 --workloads all --kinds buffer
}

test_card_is_covered_as_far_as_nvml_allows() {
	pose_as_card
	soak 0 --devices gpu --workloads sweep --memory auto
	expect_json out '.devices[0] | .covered_bytes / .memory_bytes | . > 0.89 and . <= 0.9'

	NVML_UUID=GPU-$(jq -r '.devices[0].id' out)
	export NVML_UUID LD_LIBRARY_PATH=$BUILD_DIR/tests/nvml
	NVML_FREE_BYTES=$((656 << 20)) soak 0 --workloads sweep --memory auto
	expect_json out '.devices[0].covered_bytes / 1048576 | . > 399 and . <= 400'
	NVML_FREE_BYTES=$((556 << 20)) soak 3 --workloads sweep --memory auto
	NVML_FREE_BYTES=$((300 << 20)) soak 3 --workloads sweep --memory 100MiB
	expect_text out '100.0 MiB of memory was asked for, and only 44.0 MiB is to be had'
}

test_named_amount_that_the_host_cannot_back_is_incomplete() {
	pose_as_card
	DISGUISE_CARD_BYTES=$((1 << 50)) soak 3 --workloads fill --max-size 64KiB --memory 500TiB
	expect_text out '500.0 TiB of memory was asked for, and only'
}

test_suspended_time_is_not_tested_time() {
	in_background svmsoak run --json "${SMALL[@]}" "${usual_flags[@]}" --duration 7s --hang-timeout 3s >out 2>run.log
	eventually grep -q ' left' run.log
	local worker
	worker=$(worker_of "$started")
	kill -STOP "$started" "$worker"
	sleep 4
	kill -CONT "$started" "$worker"
	expect_exit 0 "$started"
	expect_json out '((.ended | fromdate) - (.started | fromdate)) - .tested_seconds > 2.9'
}

test_card_is_tested_by_one_svmsoak_at_a_time() {
	pose_as_card
	in_background svmsoak run --memory 8MiB --workloads sweep --duration 1h >/dev/null 2>run.log
	eventually grep -q ' left' run.log
	soak 3
	expect_text out "another svmsoak is testing it: process $started"
	kill -TERM "$started"
	expect_exit 3 "$started"
	soak 0 --workloads sweep
}

test_devices_and_workloads() {
	expect_status 0 svmsoak devices --json
	expect_json out '.devices | length == 1 and .[0].type == "cpu" and .[0].memory_bytes > 0'
	soak 0 --devices "$(jq -r '.devices[0].id' out)" --workloads sweep
	expect_status 0 svmsoak workloads --json
	expect_json out '[.workloads[].name] == ["sweep", "heat", "pulse", "compute", "sram", "fill", "copy", "link", "alloc",
		"atomics", "map", "share", "free", "chase", "args", "buffers", "launch", "order", "spaces", "query", "litmus",
		"random", "cmdbuf", "peer", "subdevices", "large"]'
	expect_status 0 svmsoak workloads
	grep -qE '^  share +no \(3\) +yes +yes +no \(1\)' out || fail "$(cat out)"
	expect_text out '(3) the host cannot read and write this memory directly'
	expect_text out 'system: the device has no system SVM'
}

test_driver_strings_stay_text() {
	use_layer
	DISGUISE_NAME=$'Card® "x"\xff\e[2J' expect_status 0 svmsoak devices --json
	expect_json out '.devices[0].name == "Card® \"x\"??[2J"'
}

test_mistakes_are_usage_errors_that_name_the_cause() {
	local flags cause
	while IFS='|' read -r flags cause; do
		read -ra flags <<<"$flags"
		expect_status 2 svmsoak "${flags[@]}"
		expect_text err "$cause"
		[[ ! -s out ]] || fail "output after a mistake: $(cat out)"
	done <<-'END'
		soak|unknown command 'soak'
		run --duraton 1s|did you mean --duration?
		run --duration|--duration needs a value
		run --duration 1hh --json|bad duration '1hh'
		run --threads 0|from 1 to 64
		run --workloads sweep,nope|bad workloads 'nope'
		run --kinds fien|bad kinds 'fien'
		run --strict maybe|bad strict 'maybe'
		run --listen 127.0.0.1:1|not an option of this command
		run --config missing.conf|cannot open missing.conf
		run now|unexpected argument 'now'
		devices --duration 1s|not an option of this command
	END
}

test_flags_are_stronger_than_the_file() {
	printf '[run]\nlabel = file\nthreads = 2\nstrict = yes\n[daemon]\nautostart = no\n' >run.conf
	soak 0 --label flag --config run.conf --no-strict --workloads=sweep
	expect_json out '.plan | .label == "flag" and .threads == 2 and .strict == false'
}

test_profile_replaces_an_earlier_one_whole() {
	local burn_in='.plan | [.duration, .strict, .avoid_known_bugs, .background_load, .threads] == ["8h", false, true, "auto", 3]'
	rm vendors/*
	printf '[run]\nprofile = driver\nthreads = 3\n' >svmsoak.conf
	expect_status 3 svmsoak run --json --config svmsoak.conf --profile burn-in
	expect_json out "$burn_in"
	expect_status 3 svmsoak run --json --config svmsoak.conf --profile none
	expect_json out '.plan | [.duration, .emphasis, .strict] == ["60s", "even", false]'

	start_daemon --no-autostart
	expect_post 201 "$burn_in" /v1/runs '{"profile": "burn-in"}'
	await_idle
	printf '[run]\nprofile = driver\nstrict = yes\nworkloads = fill\n' >svmsoak.conf
	kill -HUP "$daemon"
	eventually grep -q 'configuration reloaded' daemon.log
	local named_stay='.plan | [.strict, .workloads, .avoid_known_bugs, .fail_on == ["degraded"]] == [true, ["fill"], true, false]'
	expect_post 201 "$named_stay" /v1/runs '{"profile": "quick"}'
	stop_daemon

	mkdir svmsoak.conf.d
	printf '[run]\nprofile = burn-in\n' >svmsoak.conf.d/1.conf
	printf '[run]\nprofile = quick\n' >svmsoak.conf.d/2.conf
	expect_status 3 svmsoak run --json --config svmsoak.conf
	expect_json out "$named_stay"
}

test_help_with_a_command_lists_its_flags() {
	expect_status 0 svmsoak help run
	expect_text out '--duration'
	expect_status 0 svmsoak help report
	expect_text out '--format'
}

test_help_and_shipped_config_have_every_option() {
	expect_status 0 svmsoakd --help
	mv out help
	sed -E 's/^#([a-z_]+ =)/\1/' "$SOURCE_DIR/etc/svmsoak.conf" >uncommented.conf
	expect_status 0 svmsoakd --check --config uncommented.conf
	expect_text help '--duration'
	diff <(grep -oE '^[a-z_]+' uncommented.conf | tr _ - | sort) \
		<(sed -nE 's/^  --([a-z-]+).*/\1/p' help | grep -vxE 'config|check|version' | sort)
}

test_only_the_worker_links_opencl() {
	ldd "$BUILD_DIR/svmsoak-worker" >libraries
	expect_text libraries OpenCL
	ldd "$BUILD_DIR/svmsoak" "$BUILD_DIR/svmsoakd" >libraries
	! grep OpenCL libraries || fail "a driver could take the supervisor down"
}

run_tests
