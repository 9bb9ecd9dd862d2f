#!/bin/bash
# The summary of a run opens with the answer: which card is bad, and what to do.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

test_one_stuck_bit_among_eight_cards_is_one_finding() {
	pose_as_eight_cards
	spoil_card 5
	run_until '.devices[5].failures > 3' "${EIGHT_CARDS[@]}"
	expect_json out '[.devices[] | select(.verdict != "pass") | [.index, .serial, .action]] == [[5, "1651724080175", "replace"]]'
	expect_json out '[.failures[].id] as $ids | ($ids | length > 1) and [.devices[].findings[] | [.effect, .records]] == [["fails", $ids]]'
}

run_tests
