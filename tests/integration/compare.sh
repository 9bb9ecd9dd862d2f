#!/bin/bash
# svmsoak compare, on variants of a made-up run.
# shellcheck source=tests/integration/lib-reports.sh
. "$(dirname "$0")/lib-reports.sh"

readonly MARKED='[.groups[].devices[] | select(.marks != []) | [.host, .marks[]]] | sort'

node() { # NAME SPEED WARMTH [FILTER]
	make_up_run "$1.json" ".devices |= .[:1] | .verdict = \"pass\" | .reasons = [] | .host.name = \"$1\"
		| (.failures, .samples) |= (map(select(.device == \"card-0\")) | .[:20])
		| (.devices[0].workloads[].bytes_moved | numbers) |= (. * $2 | round)
		| .samples[9].sensors.core_celsius = 75 + $3 | ${4:-.}"
}

test_measures_are_shown_and_a_low_one_is_marked() {
	local pair
	for pair in a:55 b:54 c:55 narrow:13; do
		node "${pair%:*}" 1 0 ".devices[0].measured.link_to_host_bytes_per_second = ${pair#*:}000000000"
	done
	node unmeasured 1 0
	node check 1 0 '.check = true'
	expect_status 2 svmsoak compare {a,b,c,narrow,unmeasured,check}.json
	expect_text out 'link to host: median 54.5 GB/s; lowest 13 GB/s, on narrow GPU 0'
	expect_text out 'left out: check.json is a check only'
	expect_status 0 svmsoak compare {a,b,c,narrow,unmeasured}.json --json
	expect_json out "($MARKED) == [[\"narrow\", \"low link to host\"]]"
}

test_slow_and_hot_devices_are_marked_and_no_others() {
	node a 1.00 0
	node b 1.02 1
	node c 0.99 2
	node d 0.93 6
	node e 1.01 0
	node slow 0.7 0
	node hot 1.03 15
	node hot-memory 1.00 1 '.samples[3].sensors.memory_celsius = 94'
	node other-model 0.3 20 '.devices[0].name = "Small GPU"'
	node other-plan 0.3 20 '.plan.workloads = ["fill"]'
	node short 0.3 0 '.plan.duration = "10s"'
	expect_status 0 svmsoak compare --json ./*.json
	expect_json out "$MARKED"' == [["hot", "hot"], ["hot-memory", "hot"], ["slow", "slow"]]'
	expect_json out '.groups[] | select(.judged) | .devices | [.[:3][], .[-1] | .host] == ["hot", "b", "e", "slow"]'
	expect_status 0 svmsoak compare ./*.json
	grep -E '8 +pass +700.0 +-30% .* slow +slow GPU 0, SN0000' out || fail "$(cat out)"
	expect_text out '11 of 11 runs passed'
	expect_text out 'hot: hot GPU 0 (./hot.json)'
}

test_loads_are_told_apart_by_every_name_in_any_order() {
	node a 1 0 '.plan.workloads = ["all"]'
	node b 1 0 '.plan.workloads = ["all", "pulse"]'
	node c 1 0 '.plan.workloads = ["pulse", "all"]'
	expect_status 0 svmsoak compare --json ./*.json
	expect_json out '[.groups[] | [.devices[].host] | sort] | sort == [["a"], ["b", "c"]]'
}

test_nothing_is_marked_among_too_few_or_within_a_wide_spread() {
	local speed
	for speed in 0.7 0.85 1 1.15 1.3; do
		node "$speed" "$speed" 0
	done
	expect_status 0 svmsoak compare --json ./*.json
	expect_json out "([.groups[] | select(.judged).devices[]] | length == 5) and ($MARKED) == []"
	expect_status 0 svmsoak compare 0.7.json 1.3.json
	expect_text out 'it takes three'
}

test_what_did_not_pass_cannot_be_missed() {
	node fine 1 0
	node empty-slot 1 0 '.devices = [] | .verdict = "incomplete" | .reasons = ["no GPU was found"]'
	make_up_run failed.json '.devices[1].workloads[0].bytes_moved *= 2 | .host.name = "lab\u001b[2J"'
	: >died.json
	expect_status 2 svmsoak compare ./*.json
	expect_text err 'died.json is not a saved run: it is empty'
	expect_text out '1 of 3 runs passed'
	expect_text out 'incomplete: empty-slot (./empty-slot.json): no GPU was found'
	expect_text out 'fail: lab?[2J (./failed.json): GPU 1: 1 miscompare'
	expect_text out 'left out: ./died.json'
	expect_text out '3  fail'
	expect_status 2 svmsoak compare
	expect_status 2 svmsoak compare fine.json --jsno
}

test_changes_between_drivers() {
	node new 1 0 '.devices[0] |= (.driver = "1.10" | .workloads[1].bytes_moved /= 2
		| .workloads[4] = .workloads[1] + {kind: "fine", bytes_moved: 0}) | .failures[].check = "event.type"'
	node old 1 0
	expect_status 0 svmsoak compare new.json old.json
	sed -n '/from driver/,/^$/p' out | diff - <(
		cat <<-'END' | sed '2,$s/^./  &/'
			Example GPU, from driver 1.9 to 1.10; duration 10m or more
			failed: 0 of 1, then 0 of 1
			throughput: 1000.0, then 875.0 GB/s (-12%)
			peak temperature: 75, then 75 C
			peak power: 620, then 620 W
			new warning: event.type, on 1 device
			gone warning: args.rebind, on 1 device
			now runs: fill on fine
			fill on coarse: -50%

		END
	)
}

run_tests
