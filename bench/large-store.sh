#!/bin/bash
# Times start-up and the slowest pages on stores of 1000 runs: bench/large-store.sh LAYER RECORDS...
# LAYER is svmsoak-faults.so. The runs and records are copies of those of a real failed run.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

layer=$(realpath "${1:?where is the fault layer?}")
OPENCL_LAYERS=$layer FAULT=dropped-fill FAULT_EVERY=50 start_daemon --devices cpu --memory 32MiB --duration 1s
await '.state == "idle" and .run.verdict == "fail"'
end_daemon TERM
mv "$scratch/state" "$scratch/model"

fill_store() { # RECORDS
	rm -rf "$scratch/state"
	cp -r "$scratch/model" "$scratch/state"
	sqlite3 "$scratch/state/svmsoak.db" >/dev/null <<-END
		PRAGMA journal_mode = OFF;
		CREATE TEMP TABLE record AS SELECT document FROM failures ORDER BY length(document) DESC LIMIT 1;
		DELETE FROM failures;
		INSERT INTO runs SELECT value, state, verdict, json_set(document, '$.id', value) FROM runs, generate_series(2, 1000);
		INSERT INTO failures SELECT run.value, number.value, json_set(document, '$.id', number.value)
			FROM generate_series(1, 1000) AS run CROSS JOIN generate_series(1, $1 / 1000) AS number CROSS JOIN record;
	END
	sync "$scratch/state/svmsoak.db"
}

for records in "${@:2}"; do
	fill_store "$records"
	began=${EPOCHREALTIME/./}
	start_daemon --no-autostart --max-store-size 1TiB
	fetch /v1/status >/dev/null
	echo "$records records, $(du -sm "$scratch/state" | cut -f 1) MiB: first answer $(((${EPOCHREALTIME/./} - began) / 1000)) ms after the start"
	for route in /v1/{status,devices,runs,'runs?limit=1000','runs?after=3',runs/1,runs/1000} \
		/v1/runs/{1,500,1000}'/failures?limit=1000' "/v1/runs/500/failures?after=$((records / 1000 - 10))" /v1/runs/1/samples; do
		fetch "$route" -o /dev/null -w "  %{time_total} s  %{size_download} bytes  $route\n"
	done
	end_daemon TERM
done
print_load
