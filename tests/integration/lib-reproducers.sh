# shellcheck shell=bash
# What the tests of `replay --emit-c` share.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

compile_program() {
	# shellcheck disable=SC2086
	expect_status 0 ${CC:-cc} -Wall -Werror fault.c -o fault.out -pthread -lOpenCL
}

program_fails() {
	local status=0
	./fault.out >said 2>&1 || status=$?
	((status == 1 || status > 128))
}

# A busy machine can make a replay lose its race, or shorten a kernel whose length follows the clock.
replays=1

# Makes fault.c and fault.out of run.json, and sees the program fail. One that has to win a race may need another try.
expect_program() { # NAME FLAG...; PROGRAMS may name a folder to keep it in
	local status try
	rm -f fault.c
	for ((try = 0; try < replays; try++)); do
		status=0
		timeout 600 svmsoak replay run.json --emit-c fault.c --json "${@:2}" >replay.json 2>err || status=$?
		[[ ! -e fault.c ]] || break
	done
	[[ $status == 1 && -s fault.c ]] || fail "exit status $status, or no program: $(cat err)"
	expect_json replay.json '.minimized | .failed > 0 and .failed <= .tries'
	expect_text fault.c "$(jq -r '.minimized | "failed \(.failed) of \(.tries) times"' replay.json)"
	compile_program
	eventually program_fails
	[[ -z ${PROGRAMS-} ]] || cp fault.c "$PROGRAMS/$1.c"
}
