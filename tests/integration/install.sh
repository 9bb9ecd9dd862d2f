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

test_links_of_the_installed_manual_lead_somewhere() {
	install_into tree
	cd "$(dirname "$(find tree -name README.md)")"
	grep -ohP '\]\((?!https?:)\K[^)#]+' ./*.md | sort -u | xargs ls | grep -x api.md
}

test_install_writes_only_below_the_prefix() {
	install_into tree
	! find tree ! -type d ! -path "tree$PREFIX/*" ! -path '*/svmsoak/svmsoak.conf' | grep . || fail "that is outside $PREFIX"
}

commands() {
	svmsoak --help | awk '/^  [a-z]/ { print $1 }'
}

flags_of() { # PROGRAM [COMMAND]
	"$@" --help | awk '/^  --/ { print $1 }'
}

# The terms that a part of an installed manual page defines.
terms_of() { # PAGE HEADING
	sed 's/\\-/-/g; s/\\f[BIR]//g' "$(find tree -name "$1")" |
		awk -v heading="$2" '/^\.S[HS] / { within = substr($0, 5) == heading } within && last == ".TP" { print $1 } { last = $0 }'
}

test_manual_pages_have_every_command_flag_and_key() {
	install_into tree
	local command section
	commands | grep -x run
	for command in $(commands); do
		diff <(flags_of svmsoak "$command") <(terms_of svmsoak.1 "$command" | grep -e ^--)
	done
	flags_of svmsoakd | grep -x -e --listen
	diff <(flags_of svmsoakd) <(terms_of svmsoakd.8 OPTIONS)

	# The sample configuration is a second witness of which keys there are, and in which section.
	for section in run daemon; do
		awk -v heading="[$section]" '/^\[/ { within = $0 == heading } within && /^#[a-z_]+ =/ { print substr($1, 2) }' \
			"$SOURCE_DIR/etc/svmsoak.conf" | sort -u >keys
		[[ -s keys ]]
		diff keys <(terms_of svmsoak.conf.5 "THE [$section] SECTION" | sort)
	done
	! grep -rE '@[A-Za-z_]+@' "tree$PREFIX/share/man" || fail "that mark was not filled in"
}

complete_line() { # WORD...; the last is the one being typed
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY
	set +e
	"$(complete -p "$1" | awk '{ print $3 }')" "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	printf '%s\n' "${COMPREPLY[@]}"
}

expect_completion() { # WANTED WORD...
	local offered
	offered=$(complete_line "${@:2}" | xargs)
	[[ $offered == "$1" ]] || fail "'${*:2}' completes to '$offered', not '$1'"
}

test_completion_offers_what_the_programs_take() {
	install_into tree
	# shellcheck source=/dev/null
	. "tree$PREFIX/share/bash-completion/completions/svmsoakd"
	expect_completion "$(commands | xargs) --help --version" svmsoak ''
	local command
	for command in $(commands); do
		diff <(flags_of svmsoak "$command" && echo --help) <(complete_line svmsoak "$command" -- | grep -v -e ^--no-)
	done
	touch saved.json
	expect_completion saved.json svmsoak report sav
	expect_completion saved.json svmsoak compare one.json sav
	expect_completion saved.json svmsoakd --tls-key sav
	expect_completion 'text html json junit ocp known-issues' svmsoak report saved.json --format ''
	expect_completion 'quick burn-in driver' svmsoak start --profile ''
	expect_completion burn-in svmsoak run --profile = b
	expect_completion 'gpu cpu all auto' svmsoak run --devices ''
	expect_completion 0,cpu svmsoak selftest --devices 0,c
	expect_completion --no-autostart svmsoakd --no-au
	expect_completion '' svmsoak run --no-j
	expect_completion --json svmsoak run --strict --j
	expect_completion '' svmsoak run --duration ''
	expect_completion '' svmsoak nonsense ''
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
	install -D "$BUILD_DIR/svmsoak-faults.so" tree/usr/lib/faults.so
	local status=0
	"$SOURCE_DIR/tests/systemd-sandbox" tree "$SOURCE_DIR/tests/integration/inside-systemd.sh" </dev/null || status=$?
	return "$status"
}

run_tests
