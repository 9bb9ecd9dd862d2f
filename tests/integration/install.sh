#!/bin/bash
# What make install leaves.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

install_into() {
	env -u MAKEFLAGS make --silent -C "$BUILD_DIR" install DESTDIR="$PWD/$1" >/dev/null
}

test_installed_tree_runs_by_itself() {
	install_into tree
	local root=$PWD/tree$PREFIX
	[[ -x $root/sbin/svmsoakd && -x $root/libexec/svmsoak/svmsoak-worker && -f $root/lib/systemd/system/svmsoak.service ]]
	expect_status 0 "$root/bin/svmsoak" run "${SMALL[@]}" --duration 0.1s --workloads sweep --kinds coarse
}

test_install_keeps_an_edited_configuration() {
	install_into tree
	local config
	config=$(find tree -path '*/svmsoak/svmsoak.conf')
	echo '# mine' >>"$config"
	install_into tree
	expect_text "$config" '# mine'
}

# PoCL works under all of these and GPUs do not, so only the text can guard them.
test_unit_leaves_the_gpu_within_reach() {
	! grep -E '^(PrivateDevices|DevicePolicy|DeviceAllow|ProtectClock|ProcSubset|MemoryDenyWriteExecute|PrivateNetwork|PrivateUsers)=' \
		"$BUILD_DIR/systemd/svmsoak.service" || fail "that setting breaks GPU drivers or the device lock"
	expect_text "$BUILD_DIR/systemd/svmsoak.service" 'SupplementaryGroups=render video'
}

test_unit_under_a_real_systemd() {
	[[ -z ${SANITIZED-} ]] || skip "the unit's sandbox leaves a sanitizer no room to work"
	[[ $PREFIX == /usr || $PREFIX == /usr/local ]] || skip "systemd does not look under $PREFIX"
	install_into tree
	install -D "$BUILD_DIR/tests/layer/faults.so" tree/usr/lib/faults.so
	local status=0
	"$SOURCE_DIR/tests/systemd-sandbox" tree "$SOURCE_DIR/tests/integration/inside-systemd.sh" </dev/null || status=$?
	return "$status"
}

run_tests
