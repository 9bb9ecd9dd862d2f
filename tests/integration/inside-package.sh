#!/bin/bash
# Runs as root in the sandbox that package.sh boots, where /svmsoak.deb is the package.
set -Eeuo pipefail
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

expect_no_load() { # WHETHER-ENABLED
	[[ $(systemctl is-active svmsoak || true) == inactive ]]
	[[ $(systemctl is-enabled svmsoak || true) == "$1" ]]
	[[ -z $(pgrep svmsoak || true) ]]
}

# Containers forbid packages to start services, which would hide one that tries, and leave out their manuals.
rm -f /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/*
export PATH=/usr/sbin:/usr/bin:/sbin:/bin POCL_CACHE_DIR=/var/tmp/kernels
install_package() {
	dpkg --no-triggers --install /svmsoak.deb
}

install_package
expect_no_load disabled
install_package
systemctl preset svmsoak
expect_no_load disabled
[[ ! -e /var/lib/svmsoak ]]
id svmsoak
[[ -f $(systemctl show --value -p Documentation svmsoak | sed 's|^file://||') ]]

svmsoak run --devices cpu --memory 32MiB --workloads fill --kinds coarse --duration 0.2s
OPENCL_LAYERS=/usr/libexec/svmsoak/svmsoak-faults.so FAULT=dropped-fill FAULT_AT=10 svmsoak run --json --devices cpu \
	--memory 32MiB --workloads fill --kinds coarse --stop-on-failure >/run/failed.json || true
[[ $(jq -r .verdict /run/failed.json) == fail ]]

printf '[run]\ndevices = cpu\nmemory = 32MiB\nworkloads = fill\nkinds = coarse\nduration = 1h\n' >>/etc/svmsoak/svmsoak.conf
systemctl enable --now svmsoak
eventually status_is '.run.devices[0].workloads // [] | any(.state == "ran")'

# An upgrade stops the run and keeps it, with the administrator's choices.
install_package
expect_no_load enabled
[[ $(systemctl show --value -p NeedDaemonReload svmsoak) == no ]]
grep -q '^devices = cpu' /etc/svmsoak/svmsoak.conf
systemctl start svmsoak
status_is '.state == "running" and .run.id == 1'

dpkg --no-triggers --remove svmsoak
[[ -z $(pgrep svmsoak || true) ]]
[[ -f /etc/svmsoak/svmsoak.conf && -f /var/lib/svmsoak/token && -d /var/cache/svmsoak ]]

dpkg --no-triggers --purge svmsoak
[[ -s /var/lib/svmsoak/svmsoak.db ]]
for gone in /etc/svmsoak /var/cache/svmsoak /var/lib/svmsoak/{,read-}token /usr/{libexec,share,share/doc}/svmsoak; do
	[[ ! -e $gone ]]
done
[[ -z $(find /etc/systemd -name 'svmsoak*') ]]
