#!/bin/bash
# How long does the status of a rack take? bench/rack.sh HOSTS SILENT [--KEY VALUE]...
# Each host is a daemon with TLS on loopback, and has a copy of one run made with the flags. The silent ones are frozen.
# All daemons share this machine's processors, and libmicrohttpd 0.9.75 polls during a handshake. So they yield to the
# client, and a slow or busy machine may still need a TIMEOUT above the client's own.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

hosts=${1:?how many hosts?} silent=${2:?how many of them are silent?}
daemons=()
trap 'kill -KILL "${daemons[@]}" $daemon 2>/dev/null; rm -rf "$scratch"' EXIT

start_daemon --duration 1s "${@:3}"
await '.state == "idle"'
echo "each answer has $(fetch '/v1/status?workloads=summed' | wc -c) bytes, and $(fetch /v1/status | wc -c) in full"
end_daemon TERM

cd "$scratch"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=svmsoak \
	-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate 2>/dev/null
mkdir no-drivers
for ((i = 0; i < hosts; i++)); do
	cp -a state "$i"
	OCL_ICD_VENDORS=$PWD/no-drivers chrt --idle 0 svmsoakd --config /dev/null --state-dir "$i" --listen 127.0.0.1:0 --no-autostart \
		--tls-cert certificate --tls-key key 2>"$i.log" &
	daemons+=($!)
	disown
	until grep -so -m1 'https://[^/]*' "$i.log" >>hosts; do
		kill -0 "${daemons[i]}"
		sleep 0.01
	done
done

measure() { # NAME
	local TIMEFORMAT="$1: %R s, of which %U + %S s of the client's processor time"
	time svmsoak status --hosts hosts --ca-file certificate --token-file state/read-token \
		${TIMEOUT:+--timeout "$TIMEOUT"} >lines || true
	head -n 1 lines
	sed -nE '3,$ { / (pass|fail|incomplete|pending) /! s/^[^ ]+ +//p }' lines | sort | uniq -c
}

measure "$hosts hosts"
((silent == 0)) || kill -STOP "${daemons[@]:0:silent}"
measure "$hosts hosts, $silent of them silent"
print_load
