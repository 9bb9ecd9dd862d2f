#!/bin/bash
# How fast is /v1/status for 50 clients, in a soak and in a pause? bench/status.sh SECONDS [--KEY VALUE]... It needs wrk.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

seconds=${1:?how many seconds for each?}

measure() { # NAME
	echo "$1, with answers of $(fetch /v1/status | wc -c) bytes:"
	wrk --threads 1 --connections 50 --duration "${seconds}s" --timeout 10s --latency "$url/v1/status" |
		grep -E '^ +(Latency +[0-9]|50%|99%)|Requests/sec|errors|Non-2xx'
	print_load
}

start_daemon "${@:2}"
await '.run.devices[0].phase == "testing"'
measure soaking
svmsoak pause --url "$url" --token-file "$scratch/state/token" >/dev/null
await 'all(.run.devices[]; .phase == "paused")'
measure paused
end_daemon TERM
