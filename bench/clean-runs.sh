#!/bin/bash
# Looks for false alarms: bench/clean-runs.sh COUNT [--KEY VALUE]... makes that many runs, and counts the passes.
set -euo pipefail

count=${1:?how many runs?} passes=0
for ((run = 1; run <= count; run++)); do
	if output=$(svmsoak run "${@:2}" 2>&1); then
		passes=$((passes + 1))
	else
		echo "$output"
	fi
done
echo "$passes of $count runs passed"
((passes == count))
