#!/bin/bash
# Runs as root in the sandbox that install.sh boots, which has a loopback of its own.
set -euo pipefail
trap 'echo "failed at line $LINENO"; systemctl status --no-pager svmsoak; journalctl --no-pager -n 30' ERR

eventually() {
	local deadline=$((SECONDS + 90))
	until "$@" >/dev/null; do
		((SECONDS < deadline))
		sleep 0.1
	done
}

status_is() {
	[[ $(curl -fsS 127.0.0.1:7786/v1/status | jq "$1") == true ]]
}

property_is() {
	[[ $(systemctl show --value -p "$1" svmsoak) == "$2" ]]
}

property_has() {
	[[ $(systemctl show --value -p "$1" svmsoak) == *"$2"* ]]
}

journal_has() {
	[[ -n $(journalctl --quiet --no-pager "$@") ]]
}

unit=$(systemctl show --value -p FragmentPath svmsoak)
systemd-sysusers
systemd-analyze verify --recursive-errors=no "$unit"
systemd-analyze security --offline=true --threshold=30 "$unit" | tail -n 1

config=$(svmsoakd --help | grep -o '/[^[]*/svmsoak.conf').d/test.conf
printf '[run]\ndevices = cpu\nmemory = 32MiB\nworkloads = sweep, fill\nkinds = coarse\n' >"$config"

# NVIDIA's helper runs outside the hardening, and the service starts even if it fails. Later starts are without it.
cat >/usr/bin/nvidia-modprobe <<'END'
#!/bin/sh
echo "$(id -u) $*" >/etc/modprobed
exit 1
END
chmod +x /usr/bin/nvidia-modprobe
systemctl start svmsoak
[[ $(</etc/modprobed) == '0 -u -c 0' ]]
rm /usr/bin/nvidia-modprobe

# Once the start returns, the daemon answers, as its own user.
status_is '.state == "running"'
daemon=$(systemctl show --value -p MainPID svmsoak)
[[ $(ps -o user= -p "$daemon") == svmsoak ]]
eventually status_is '.run.devices[0].workloads // [] | length > 0 and all(.state != "waiting")'
eventually property_has StatusText 'GB/s'

# The sandbox lets the sensors' process see the worker and the journal.
eventually status_is '.run.devices[0].sensors.worker_descriptors > 0'
[[ $(ps -o supgrp:200= -p "$daemon") == *systemd-journal* ]]

# The command line finds the token by itself, for the members of the daemon's group and nobody else.
as_nobody=(setpriv --reuid nobody --regid nogroup)
"${as_nobody[@]}" --groups svmsoak svmsoak pause
if "${as_nobody[@]}" --clear-groups svmsoak resume 2>/dev/null; then false; fi
status_is '.state == "paused"'
svmsoak resume

echo 'label = reloaded' >>"$config"
systemctl reload svmsoak
eventually status_is '.config.run.label == "reloaded" and .run.id == 1'
echo 'threads = many' >>"$config"
if systemctl reload svmsoak 2>/dev/null; then false; fi
sed -i '$d' "$config"

systemctl stop svmsoak
property_is Result success
eventually journal_has -u svmsoak --grep 'run 1 ended: pass'

mkdir -p /run/systemd/system/svmsoak.service.d
cat >/run/systemd/system/svmsoak.service.d/test.conf <<'END'
[Service]
Environment=OPENCL_LAYERS=/usr/lib/faults.so FAULT=dropped-fill FAULT_AT=100
WatchdogSec=3s
TimeoutAbortSec=1s
END
systemctl daemon-reload
systemctl start svmsoak
eventually journal_has SVMSOAK_RUN=2 SVMSOAK_CLASS=miscompare SVMSOAK_WORKLOAD=fill PRIORITY=3
eventually property_has StatusText '(fail)'

# The watchdog leaves a live daemon alone, and replaces a frozen one.
sleep 4
property_is NRestarts 0
kill -STOP "$(systemctl show --value -p MainPID svmsoak)"
eventually property_is NRestarts 1
eventually property_is SubState running
status_is '.state == "running" and .last_failed_run == 2 and (.run | .id == 2 and any(.failures[]; .class == "interrupted"))'
systemctl stop svmsoak
