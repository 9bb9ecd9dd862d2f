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
	expect_text out '3 fail'
	expect_status 2 svmsoak compare
	expect_status 2 svmsoak compare fine.json --jsno
}

on_day() { # DAY; a filter that moves the run to that day
	echo ".started = \"2026-01-0$1T00:00:00Z\" | .ended = \"2026-01-0$1T01:00:00Z\""
}

test_folder_is_read_with_all_below_it() {
	mkdir -p rack/{retests,.hidden} empty
	node rack/a 1 0
	node rack/retests/b 1 0
	mv rack/retests/b.{json,JSON}
	touch rack/a.log rack/._a.json rack/.hidden/c.json
	expect_status 0 svmsoak compare rack/ --json
	expect_json out '[.groups[].devices[].file] | sort == ["rack/a.json", "rack/retests/b.JSON"]'
	expect_status 2 svmsoak compare rack empty
	expect_text out 'left out: the folder empty has no .json file'
}

test_card_counts_once_and_its_earlier_failure_shows() {
	node newest 1 0 "$(on_day 3) | .host.name = \"lab5\""
	node oldest 0.5 0 '.host.name = "lab4" | .verdict = "fail" | .devices[0].verdict = "fail"'
	node second 0.9 0 "$(on_day 2) | .host.name = \"lab4\" | del(.devices[0].serial)"
	node replacement 1.1 0 "$(on_day 4) | .host.name = \"lab4\" | .devices[0].serial = \"SN9\""
	expect_status 0 svmsoak compare --json . ./newest.json
	expect_json out '[.groups[].devices[] | [.file, .failed_earlier]] == [["./replacement.json", []], ["./newest.json", ["./oldest.json"]]]'
	expect_json out '.cards.all == 2 and .cards.pass == 2 and (.groups[0].judged | not) and .not_passed[0].file == "./oldest.json"'
	expect_status 0 svmsoak compare .
	expect_text out '2 devices, each by its newest run: 2 pass.'
	expect_text out 'failed earlier, now pass: lab5 GPU 0, SN0000 (./oldest.json)'
	grep -qE '2 pass .* failed earlier lab5' out || fail "$(cat out)"
}

test_cards_that_only_look_alike_are_told_apart() {
	node a 1 0 'del(.devices[0].serial) | .devices[0].uuid = "of the slot"'
	node b 1 0 "$(on_day 2) | del(.devices[0].serial) | .devices[0].uuid = \"of the slot\""
	make_up_run board.json '.devices[].serial = "of the board"'
	expect_status 0 svmsoak compare --json .
	expect_json out '.cards | .all == 4 and .fail == 1'
}

test_hardware_warnings_show_within_100_columns() {
	local n host=gpu-h100-sxm5-row12-rack04-position
	for n in 1 2 3 4; do
		node "$host-$n" "1.0$n" $((n == 4 ? 20 : 0)) ".host.name += \".datacenter-west.research.example.org\"
			| .plan.workloads = [range(20) | \"workload\\(.)\"]
			| .devices[0] += {name: \"NVIDIA H100 80GB HBM3\", driver: \"580.178.04\", serial: \"165172408017$n\",
				measured: {link_both_ways_bytes_per_second: 99000000000}}
			| .failures += [select($n == 2) | .failures[0] + {class: \"hardware\", check: \"card.pcie_replays\", message: (\"sent é again \" * 20)},
				(.failures[0] + {class: \"hardware\", check: \"host.memory_corrected\", message: (\"é\" * 150)} | del(.device))]"
	done
	expect_status 0 svmsoak compare "$PWD"
	(($(LC_ALL=C.UTF-8 wc -L <out) <= 100)) || fail "$(cat out)"
	expect_no_text out '?'
	grep -qE '^ +3 pass .* warning +gpu-h100.*position-2 GPU 0, 1651724080172$' out || fail "$(cat out)"
	expect_text out "hardware warning: $host-2.datacenter-west.research.example.org"
	expect_text out 'card.pcie_replays: sent é again'
	expect_text out 'action: reseat'
	expect_status 0 svmsoak compare --json .
	expect_json out '[.warnings[] | [.check, .serial]] == [["host.memory_corrected", null], ["card.pcie_replays", "1651724080172"]]'
}

test_changes_between_drivers() {
	node new 1 0 '.devices[0] |= (.driver = "1.10" | .workloads[1].bytes_moved /= 2
		| .workloads[4] = .workloads[1] + {kind: "fine", bytes_moved: 0}) | .failures[].check = "event.type"'
	node old 1 0 '.host.name = "new"'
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
