#!/bin/bash
# Is the daemon's memory flat? bench/memory.sh MINUTES [--KEY VALUE]... soaks, polls every route, and prints it each minute.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

minutes=${1:?how many minutes?}
start_daemon "${@:2}"
await '.run.tested_seconds > 0'
began=$SECONDS requests=0
for ((minute = 1; minute <= minutes; minute++)); do
	while ((SECONDS < began + 60 * minute)); do
		curl -fsS "$url"/{v1/{status,devices,workloads,runs,runs/1,runs/1/failures,runs/1/samples},healthz,openapi.json} >/dev/null
		requests=$((requests + 9))
		sleep 0.5
	done
	echo "minute $minute: $(awk '/^VmRSS/ { print $2 }' "/proc/$daemon/status") KiB resident," \
		"$(find "/proc/$daemon/fd" -mindepth 1 | wc -l) descriptors, $requests requests, $(print_load)"
done
echo "$(fetch '/v1/runs/1/samples?limit=1000' | jq '.samples | length') samples kept; $(du -sk "$scratch/state" | cut -f 1) KiB on disk"
end_daemon TERM
grep 'ended:' "$scratch/log"
