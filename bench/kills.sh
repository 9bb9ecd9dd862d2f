#!/bin/bash
# Kills the daemon at random moments of a failing run: bench/kills.sh COUNT LAYER, where LAYER is svmsoak-faults.so.
# Every record that a client saw must be in the store, with no lower count, and the store must be sound.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

count=${1:?how many kills?}
OPENCL_LAYERS=$(realpath "${2:?where is the fault layer?}")
export OPENCL_LAYERS FAULT=dropped-fill FAULT_EVERY=2
plan=(--devices cpu --memory 8MiB --workloads fill --kinds 'coarse,fine' --threads 1 --max-size 4KiB)

watch_records() {
	while curl -fs "$url/v1/status" "$url/v1/runs/$1/failures"; do :; done >"$scratch/answers"
}

# The store is read from a copy, so that the next daemon meets it as the kill left it.
in_store() { # SQL
	sqlite3 "$scratch/copy/svmsoak.db" "$1"
}

seen=0 lost=0 unsound=0 unresumed=0
for ((kill = 0; kill < count; kill++)); do
	# Repeats fold into old records, so a new run now and then keeps new ones coming.
	run=$((kill / 4 + 1))
	if ((kill % 4 == 3)); then # a kill during start-up, which changes the store too
		launch_daemon "${plan[@]}"
		sleep "0.0$((RANDOM % 10))"
		end_daemon KILL
	fi
	start_daemon "${plan[@]}"
	if ((kill > 0 && kill % 4 == 0)); then
		for command in stop start; do svmsoak "$command" --url "$url" --token-file "$scratch/state/token" >/dev/null; done
	fi
	fetch /v1/status | jq -en "input | .state == \"running\" and .run.id == $run" >/dev/null || unresumed=$((unresumed + 1))
	watch_records "$run" &
	sleep "$(printf '%d.%03d' $((RANDOM % 4 == 0)) $((RANDOM % 1000)))"
	end_daemon KILL
	wait

	rm -rf "$scratch/copy"
	cp -r "$scratch/state" "$scratch/copy"
	[[ $(in_store 'PRAGMA integrity_check') == ok ]] || unsound=$((unsound + 1))
	in_store "SELECT document FROM failures WHERE run = $run" >"$scratch/stored"
	# The last answer may have been cut short.
	{ jq -c '(.run // .).failures[]' "$scratch/answers" 2>/dev/null || true; } | sort -u >"$scratch/seen"
	seen=$((seen + $(wc -l <"$scratch/seen")))
	lost=$((lost + $(jq -s --slurpfile stored "$scratch/stored" 'map(. as $seen
		| select(any($stored[]; del(.count) == ($seen | del(.count)) and .count >= $seen.count) | not)) | length' "$scratch/seen")))
done
echo "$count kills, and $((count / 4)) more during start-up: $seen states of records seen, $lost lost;" \
	"$unsound unsound stores; $unresumed runs not resumed; $(print_load)"
((seen > 0 && lost == 0 && unsound == 0 && unresumed == 0))
