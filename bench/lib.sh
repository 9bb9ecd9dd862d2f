# shellcheck shell=bash
# What the daemon's benchmarks share. svmsoak and svmsoakd are taken from PATH.
set -euo pipefail
export no_proxy='*'

scratch=$(mktemp -d)
daemon=''
trap '[[ -z $daemon ]] || kill -KILL "$daemon"; rm -rf "$scratch"' EXIT

launch_daemon() { # FLAG...
	: >"$scratch/log"
	svmsoakd --config /dev/null --state-dir "$scratch/state" --listen 127.0.0.1:0 "$@" 2>"$scratch/log" &
	daemon=$!
}

start_daemon() { # FLAG...
	launch_daemon "$@"
	until url=$(grep -o -m1 'http://[^/]*' "$scratch/log"); do
		kill -0 "$daemon" 2>/dev/null || { cat "$scratch/log" >&2; daemon=''; exit 1; }
		sleep 0.01
	done
}

end_daemon() { # SIGNAL
	kill "-$1" "$daemon"
	wait "$daemon" 2>/dev/null || true
	daemon=''
}

fetch() { # PATH [CURL-FLAG]...
	curl -fsS --max-time 30 "${@:2}" "$url$1"
}

await() { # FILTER, of the status
	until fetch /v1/status | jq -en "input | $1" >/dev/null; do
		kill -0 "$daemon"
		sleep 0.2
	done
}

print_load() {
	echo "load average $(cut -d ' ' -f 1 /proc/loadavg) on $(nproc) cores"
}
