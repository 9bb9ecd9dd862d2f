#!/bin/bash
# svmsoak report, and the daemon's route for it.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

readonly FORMATS=(text html junit ocp)
readonly PASSED='.devices |= .[:1] | .verdict = "pass" | .reasons = [] | .failures |= map(select(.device == "card-0"))'
readonly INCOMPLETE=$PASSED' | (., .devices[0]).verdict = "incomplete" | .reasons = ["GPU 0: stopped early"]'
readonly PENDING=$PASSED' | (., .devices[0]).verdict = "pending" | .state = "running" | del(.ended)'
readonly NO_DEVICE='.devices = [] | .failures = [] | .samples = [] | .verdict = "incomplete" | .reasons = ["no GPU"]'
readonly NO_RECORDS='.failures = []'
readonly STRICT=$PASSED' | .plan.strict = true | (., .devices[0]).verdict = "fail"'
readonly NO_PAIR=$PASSED' | (., .devices[0]).verdict = "fail" | .failures += [{device: "card-0", class: "hardware",
	severity: "failure", check: "card.ecc_uncorrected", count: 1, message: "an ECC error", time: .ended}]'
readonly NO_BLAME=$PASSED' | .verdict = "fail" | .failures += [{class: "interrupted", severity: "failure",
	check: "machine.alive", count: 1, message: "the third crash", time: .ended}]'
# shellcheck disable=SC2016
readonly AWKWARD='($text + "\u001b[2J\n\uffff") as $text | (.reasons[], (.. | objects | (.label, .name, .serial, .driver,
	.message, .summary, .reason, .check, .kind, .workload, .offset, .time) | strings)) += $text'

render() { # FORMAT [FILTER]; of the made-up run, to the file out
	make_up_run run.json "${2:-.} | .samples |= .[:8]" --arg text "$AWKWARD_TEXT"
	expect_status 0 svmsoak report run.json --format "$1"
}

expect_xpath() { # EXPRESSION VALUE [XMLLINT-FLAG]
	local found
	found=$(xmllint "${@:3}" --xpath "$1" out 2>xmllint.err) || fail "$1: $(head xmllint.err)"
	[[ $found == "$2" ]] || fail "$1 is '$found', not '$2'"
}

test_failing_run_renders_alike_from_a_file_and_from_the_daemon() {
	inject stuck-bit 30
	start_daemon --workloads sweep --kinds coarse --stop-on-failure
	client 1 wait --json
	mv out run.json
	expect_json run.json '.samples | length > 0'
	local format
	for format in "${FORMATS[@]}"; do
		expect_status 0 svmsoak report run.json --format "$format"
		mv out "$format"
		expect_text "$format" sweep.pattern
		client 0 report 1 --format "$format"
		cmp out "$format"
		[[ $(get "/v1/runs/1/report?format=$format") == 200 ]]
		cmp answer "$format"
	done
	client 0 failures
	expect_text out "diagnosis: $(jq -er "${FAILURES}[0].diagnosis.summary" run.json)"
	expect_text html "at $(jq -r '.failures[0].offset' run.json)"
	expect_text html 'class="mark"'

	expect_answer '/v1/runs/1/report?format=json' '.verdict == "fail" and (.failures | length > 0)'
	expect_problem 400 'text, html, json, junit, ocp or known-issues' '/v1/runs/1/report?format=pdf'
	expect_problem 400 'unknown parameter' '/v1/runs/1/report?fromat=html'
	expect_problem 404 'no run 2' /v1/runs/2/report
	client 1 report 2
	expect_text err 'no run 2'
	stop_daemon
}

test_every_format_has_the_diagnosis_and_keeps_text_as_text() {
	local format
	for format in "${FORMATS[@]}"; do
		render "$format" "$AWKWARD"
		expect_text out 'bit 20 stuck at 1 at one address'
		expect_no_text out $'\e'
		mv out "$format"
	done
	expect_text text "rack 4$AWKWARD_TEXT"
	expect_no_text html '<img'
	jq -se --slurpfile run run.json '.[1].testRunArtifact.testRunStart.parameters == $run[0].plan' ocp
	need xmllint libxml2-utils
	mv junit out
	expect_xpath 'substring-before(//property[@name="label"]/@value, "?")' "rack 4$AWKWARD_TEXT"
	mv html out
	expect_xpath 'substring-before(//dt[.="Label"]/../dd, "?")' "rack 4$AWKWARD_TEXT" --html
}

test_every_format_says_what_to_do_and_what_was_not_watched() {
	local format text
	for format in "${FORMATS[@]}"; do
		render "$format" '.devices[0] += {unwatched: [{what: "ECC errors", advice: "switch ECC on"}],
			measured: {link_to_host_bytes_per_second: 55100000000}} | .failures[0].known_issue = "a-quirk"'
		for text in 'ECC errors: switch ECC on' 'Replace the card: a cell of its memory is stuck.' a-quirk; do
			expect_text out "$text"
		done
		case $format in
		text | html) expect_text out '55.1 GB/s' ;;
		ocp) expect_text out '"name":"link_to_host_bytes_per_second","value":55100000000' ;;
		esac
		render "$format" '.check = true | .devices[].workloads = []'
		expect_text out 'check only: no load was applied'
		expect_no_text out 'OPERATIONS'
	done
	render text '.failures[-1].stderr = "one\n\u001b[2Jtwo\n"'
	expect_text out 'stderr: one'
	expect_text out 'stderr: ?[2Jtwo'
}

test_conformance_warnings_come_last() {
	render text '.failures += [.failures[0] + {class: "degraded", check: "rating.link"}]'
	[[ $(grep -o 'warning: [a-z]*' out | cut -d ' ' -f 2 | uniq | xargs) == 'degraded conformance' ]] || fail "$(cat out)"
}

test_warning_that_fail_on_names_fails_its_case() {
	render junit '.plan.fail_on = ["degraded"]'
	grep -q 'name="args on coarse"><system-out>' out
	render junit '.plan.fail_on = ["conformance"]'
	grep -q 'name="args on coarse"><failure' out
}

test_html_puts_the_failure_first_and_marks_it() {
	need xmllint libxml2-utils
	make_up_run run.json
	expect_status 0 svmsoak report run.json --format html
	! grep -E '<script|src=|href="[^#]|url\(|@import|nan\b' out || fail "it is not self-contained"
	expect_xpath 'string(//body/*[1]/h1)' 'Verdict: fail' --html
	expect_xpath 'string(//section[1]//dt[.="Serial number"]/../dd)' SN0001 --html
	expect_xpath 'count(//section[1]//path[@class="mark"])' 8 --html
	expect_xpath 'count(//section[2]//path[@class="mark"])' 0 --html
	expect_xpath 'count(//section[2]//ul[@class="records warning"]/li)' 1 --html
	expect_text out 'the device has no fine-grain SVM'

	# The axes are 1000 wide. The failures came at 1/4 and 3/4 of the time, and lay at 3/4 and 1/4 of 1 MiB.
	expect_text out 'class="mark" d="M250.0 '
	expect_text out 'class="mark" d="M750.0 '
	expect_xpath 'string(//rect[title="1 B at 0xc0002"]/@x)' 750.0 --html
	expect_xpath 'string(//rect[title="1 B at 0x40001"]/@x)' 250.0 --html
	expect_xpath 'count(//svg[@aria-label="Bad bits"]/rect)' 2 --html
	expect_text out 'bit 20 wrongly 1'
	expect_text out 'bit 13 wrongly 0'
}

test_html_plots_the_clocks() {
	render html '.samples[2].sensors.core_mhz = 1995'
	expect_text out '<b>Clocks, MHz</b> <span class="first">core peak 1995.0</span> <span class="second">memory peak 2619.0'
}

test_very_short_sample_makes_no_peak() {
	# 2 GB/s, but 0.6 GB of it are counted in the last 0.1 s; and one sample comes before its work has been reported.
	render html '.devices |= .[:1] | .samples = ([[2, 4], [2, 4], [4, 7.6], [4.1, 8.2]] | to_entries | map({device: "card-0",
		phase: "testing", time: (1767225600 + .key | todate), tested_seconds: .value[0], bytes_moved: (.value[1] * 1e9 | round)}))'
	expect_text out '<b>Throughput, GB/s</b> <span class="first">peak 2.0</span>'
	grep -m 1 'class="line first"' out >line
	expect_no_text line ' 100.0'
	# 1 GB/s, with a first sample after a twentieth of a second.
	render html '.devices |= .[:1] | .samples = ([[0.05, 0.15], [1, 1], [2, 2]] | to_entries | map({device: "card-0",
		phase: "testing", time: (1767225600 + .key | todate), tested_seconds: .value[0], bytes_moved: (.value[1] * 1e9 | round)}))'
	expect_text out '<b>Throughput, GB/s</b> <span class="first">peak 1.0</span>'
}

test_run_of_an_earlier_release_has_its_bit_numbers_explained() {
	expect_status 0 svmsoak report "$SOURCE_DIR/tests/data/0.2.0/fail.json" --format html
	expect_text out 'its bit 5 is bit 45 of the word'
	render html
	expect_no_text out 'counted within the byte'
}

test_html_has_every_record_or_says_how_many_it_leaves_out() {
	need xmllint libxml2-utils
	# shellcheck disable=SC2016
	local many='.failures = [range(186) as $n | .failures[-1] + {id: ($n + 1)}]'
	render html "$many"
	expect_xpath 'count(//ul[contains(@class, "records")]/li[not(ancestor::details)])' 186 --html
	expect_no_text out 'leaves out'
	render json "$many"
	jq '.failures |= .[:100]' out >carried.json
	expect_status 0 svmsoak report carried.json --format html
	expect_text out 'The saved run leaves out 86 of its 186 records'
	expect_text out 'GPU 1: 186 miscompares in fill'
	expect_status 0 svmsoak report carried.json --verbose
	expect_text out 'leaves out 86 more records'
	# shellcheck disable=SC2016
	render html '.failures = [range(186) as $n | .failures[0] + {id: ($n + 1)}]'
	expect_text out 'leaves out 185 of 186'
}

test_run_without_sensors_samples_or_diagnoses_renders() {
	make_up_run run.json 'del(.samples, (.. | objects | .sensors, .sensors_at_start, .diagnosis, .serial, .vbios))'
	local format
	for format in "${FORMATS[@]}"; do
		expect_status 0 svmsoak report run.json --format "$format"
		mv out "$format"
		expect_text "$format" 'the device found 1 wrong word'
	done
	expect_text html 'no samples to plot'
	expect_text html 'bit 20 wrongly 1'
}

expect_junit() { # FILTER FAILURES ERRORS
	render junit "$1"
	expect_xpath 'concat(count(//failure), " ", count(//error))' "$2 $3"
	expect_xpath 'count((/testsuites | //testsuite)[@tests != count(.//testcase) or @failures != count(.//failure)
		or @errors != count(.//error) or @skipped != count(.//skipped)])' 0
}

test_junit_is_green_for_a_pass_alone() {
	need xmllint libxml2-utils
	expect_junit "$PASSED" 0 0
	expect_xpath 'string(//testcase[@name="fill on fine"]/skipped/@message)' 'the device has no fine-grain SVM'
	expect_junit . 4 0
	expect_xpath 'string(//testcase[@name="sweep on coarse"]/failure/@message)' 'bit 20 stuck at 1 at one address'
	expect_junit "$NO_RECORDS" 4 0
	expect_junit "$STRICT" 3 0
	expect_junit "$NO_PAIR" 2 0
	expect_text out 'an ECC error'
	expect_junit "$NO_BLAME" 1 0
	expect_text out 'the third crash'
	expect_junit "$INCOMPLETE" 0 2
	expect_junit "$PENDING" 0 2
	expect_junit "$NO_DEVICE" 0 1
}

expect_ocp() { # FILTER STATUS RESULT FAILED-DIAGNOSES
	render ocp "$1"
	jq -s . out >lines
	expect_json lines ".[-1].testRunArtifact.testRunEnd == {status: \"$2\", result: \"$3\"}
		and ([.. | .diagnosis? | select(.type == \"FAIL\")] | length) == $4
		and map(.sequenceNumber) == [range(length)] and all(..; . != null)
		and (map(.testStepArtifact | objects) | group_by(.testStepId) | all(.[0].testStepStart and .[-1].testStepEnd))"
	mv out "$((++rendered)).ocp"
}

test_ocp_ends_as_the_verdict_says_and_is_valid() {
	local rendered=0 schema=${OCP_SCHEMA_DIR:-$SOURCE_DIR/../shared/ocp-schema} python
	expect_ocp "$PASSED" COMPLETE PASS 0
	expect_json lines '[.. | .measurementSeriesEnd?.totalCount | numbers] == [4, 4, 4, 4]'
	expect_ocp "$AWKWARD" COMPLETE FAIL 3
	expect_ocp "$NO_RECORDS" COMPLETE FAIL 3
	expect_ocp "$STRICT" COMPLETE FAIL 2
	expect_ocp "$NO_PAIR" COMPLETE FAIL 2
	expect_ocp "$NO_BLAME" COMPLETE FAIL 0
	expect_ocp "$INCOMPLETE" ERROR NOT_APPLICABLE 0
	expect_ocp "$PENDING" ERROR NOT_APPLICABLE 0
	expect_ocp "$NO_DEVICE" ERROR NOT_APPLICABLE 0

	[[ -f $schema/root.json ]] || skip "the OCP schema is not here: name its folder in OCP_SCHEMA_DIR"
	for python in python3 /usr/bin/python3 ''; do
		[[ $python ]] || skip "there is no JSON Schema validator: install the package python3-jsonschema"
		! "$python" -c 'from jsonschema import Draft202012Validator' 2>/dev/null || break
	done
	"$python" "$SOURCE_DIR/tests/integration/check-ocp.py" "$schema" ./*.ocp
	sed 's/"hardwareInfoId"/"hardware"/' 1.ocp >broken
	expect_status 1 "$python" "$SOURCE_DIR/tests/integration/check-ocp.py" "$schema" broken
	expect_text err 'broken:2 is not valid'
}

expect_refusal() { # TEXT ARGUMENT...
	expect_status 2 svmsoak report "${@:2}"
	expect_text err "$1"
	[[ ! -s out ]] || fail "it printed $(head out)"
}

test_run_that_another_tool_has_respelt_reads_the_same() {
	local name format
	for name in pass fail sensors; do
		jq '.devices[0].workloads[0].bytes_moved = 777777777' "$SOURCE_DIR/tests/data/0.2.0/$name.json" >marked.json
		mkdir "$name" "$name/respelt"
		sed 's/: 777777777/: 520000000000000000/' marked.json >"$name/run.json"
		sed -E 's/: 777777777/: 5.2e+17/; s/(": [0-9]+)(,?)$/\1.0\2/; s/(:[0-9]{2})Z"/\1.000+00:00"/' marked.json >"$name/respelt/run.json"
		for format in "${FORMATS[@]}"; do
			svmsoak report "$name/run.json" --format "$format" >wanted
			svmsoak report "$name/respelt/run.json" --format "$format" | diff wanted -
		done
		(cd "$name" && svmsoak compare run.json) >wanted
		(cd "$name/respelt" && svmsoak compare run.json) | diff wanted -
	done
	jq '.started = "2026-01-31T14:30:00+02:30"' marked.json >zone.json
	expect_status 0 svmsoak report zone.json --format ocp
	expect_text out 2026-01-31T12:00:00Z
}

test_json_report_is_a_saved_run() {
	make_up_run run.json
	svmsoak report run.json --format json >again.json
	svmsoak report run.json --format html >wanted
	svmsoak report again.json --format html | diff wanted -
}

test_what_is_no_saved_run_is_refused_with_the_cause() {
	expect_refusal "name a saved run's file"
	expect_refusal 'cannot open absent.json' absent.json
	expect_refusal 'it is empty' /dev/null
	make_up_run run.json
	expect_refusal "unknown format 'pdf'" run.json --format pdf
	head -c 500 run.json >short.json
	expect_refusal 'short.json is not a saved run: bad JSON in line 1' short.json
	local filter cause
	while IFS=';' read -r filter cause; do
		make_up_run bad.json "del(.samples) | $filter"
		expect_refusal "$cause" bad.json
	done <<-'END'
		[.];not a JSON object
		{devices};it has no 'verdict'
		{run: .};the daemon's status
		.verdict = "fine";unknown verdict 'fine'
		.devices = 3;'devices' is not a list of objects
		del(.devices[0].workloads);a device has no 'workloads'
		.started = "noon";'started' is not a time
		.devices[0].workloads[0].rounds = "4";'devices[0].workloads[0].rounds' is not a whole number
		.devices[0].threads = 4.5;'devices[0].threads' is not a whole number
		.devices[0].sensors.core_celsius = "hot";'devices[0].sensors.core_celsius' is not a whole number
		.tested_seconds = "1h";'tested_seconds' is not a number
		.failures[0].message = 7;'failures[0].message' is not a string
		.failures[0].time = "noon";'failures[0].time' is not a time
		.plan.strict = "true";'plan.strict' is not true or false
		.reasons = [1];'reasons[0]' is not a string
		.host = "lab4";'host' is not an object
		.verdict = "pass";contradict
		(., .devices[]).verdict = "pass";contradict
	END
}

run_tests
