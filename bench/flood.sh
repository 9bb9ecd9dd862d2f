#!/bin/bash
# How fast is /v1/status while other clients flood a route and read nothing? bench/flood.sh [--KEY VALUE]...
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

start_daemon --duration 10s "$@"
await '.state == "idle"'
echo "/v1/status has $(fetch /v1/status | wc -c) bytes"
for path in /v1/status /openapi.json /metrics /v1/runs/1 '/v1/runs/1/report?format=html'; do
	end_daemon KILL
	start_daemon --no-autostart "$@"
	python3 "$(dirname "$0")/flood.py" "${url##*:}" "$path"
done
print_load
end_daemon KILL
