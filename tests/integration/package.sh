#!/bin/bash
# The Debian package: what lintian says of it, what it holds, and what installing, upgrading and purging it do.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

packages=$(mktemp -d)
trap 'rm -rf "$packages"' EXIT

# Compiling would take most of the time, so the build starts from this one's objects. Those that hold a path are made
# again, and all is linked again.
build_package() {
	local source=$packages/source
	env -u MAKEFLAGS make --silent -C "$BUILD_DIR" distdir distdir="$source"
	mkdir "$source/build-deb"
	(cd "$BUILD_DIR" && find src tests/layer \( -name '*.o' -o -name .dirstamp \) -print0 |
		xargs -0 cp --parents --preserve=timestamps -t "$source/build-deb")
	(cd "$source" && env -u MAKEFLAGS -u MAKELEVEL DEB_BUILD_OPTIONS='noopt noautodbgsym' \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean)
}

need_package() { # sets $package
	[[ -z ${SANITIZED-} ]] || skip "a package is not built with sanitizers"
	local tool
	for tool in dh:debhelper lintian:lintian dpkg-buildpackage:dpkg-dev; do
		command -v "${tool%:*}" >/dev/null || skip "the package ${tool#*:} is missing"
	done
	[[ -e $packages/log ]] || build_package &>"$packages/log" || true
	package=$(compgen -G "$packages/svmsoak_*.deb") || fail "no package was built:"$'\n'"$(tail -n 30 "$packages/log")"
}

test_lintian_finds_nothing() {
	need_package
	expect_status 0 lintian --no-cfg --no-override --fail-on error,warning "$package"
}

test_package_has_the_version_of_its_programs() {
	need_package
	[[ $(svmsoak --version) == "svmsoak $(dpkg-deb --field "$package" Version)" ]] ||
		fail "debian/changelog and configure.ac name different versions"
}

test_package_holds_every_part() {
	need_package
	dpkg-deb --raw-extract "$package" root
	local file
	for file in bin/svmsoak sbin/svmsoakd libexec/svmsoak/svmsoak-{worker,faults.so} lib/sysusers.d/svmsoak.conf \
		share/man/{man1/svmsoak.1,man5/svmsoak.conf.5,man8/svmsoakd.8}.gz share/bash-completion/completions/svmsoak{,d}; do
		[[ -s root/usr/$file ]] || fail "the package lacks /usr/$file"
	done
	diff -r "$SOURCE_DIR/fleet" root/usr/share/svmsoak/fleet
	diff -r "$SOURCE_DIR/etc/known-issues" root/usr/share/svmsoak/known-issues
	[[ -x root/usr/share/svmsoak/fleet/burn-in.sbatch && -x root/usr/share/svmsoak/fleet/health-check ]]
	for file in "$SOURCE_DIR"/docs/*.md; do
		cmp "$file" "root/usr/share/doc/svmsoak/${file##*/}"
	done
	expect_text root/DEBIAN/conffiles /etc/svmsoak/svmsoak.conf
}

test_install_upgrade_and_purge_under_a_real_systemd() {
	need_package
	install -D "$package" tree/svmsoak.deb
	local status=0
	"$SOURCE_DIR/tests/systemd-sandbox" tree "$SOURCE_DIR/tests/integration/inside-package.sh" </dev/null || status=$?
	return "$status"
}

run_tests
