#!/bin/bash
# How long does svmsoak compare take? bench/compare.sh COUNT [FILE] times it on so many copies of a saved run, by default
# a made-up one of an hour on one card, with 360 samples and 300 pairs.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

count=${1:?how many files?}
run=${2:-$scratch/run}
[[ ${2-} ]] || jq -n --argjson step 10 -f "$(dirname "$0")/../tests/data/made-up-run.jq" |
	jq '.devices |= .[:1] | .verdict = "pass" | (.failures, .samples) |= map(select(.device == "card-0"))
	| .devices[0].workloads |= [range(50) as $copy | .[] | .kind += "-\($copy)"]' >"$run"
for ((i = 0; i < count; i++)); do
	cp "$run" "$scratch/$i.json"
done

TIMEFORMAT="$count files of $(wc -c <"$run") bytes: %R s, of which %U s and %S s on the processor"
time svmsoak compare "$scratch"/*.json >"$scratch/comparison"
grep 'runs passed' "$scratch/comparison"
print_load
