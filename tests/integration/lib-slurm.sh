# shellcheck shell=bash
# Tests on a real Slurm, each in a sandbox of its own. Every node has the one CPU device, which can pose as a card.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

SCRIPT=$(realpath "$0")

# Comes first in a test, and starts that again inside the sandbox. SLURM_EXTRA adds to slurm.conf.
with_slurm() { # GRES..., of n1, n2 and so on
	[[ -n ${TEST_IN_SANDBOX-} ]] ||
		TEST_IN_SANDBOX=${FUNCNAME[1]} SLURM_NODES=$* exec "$SOURCE_DIR/tests/slurm-sandbox" bash "$SCRIPT" </dev/null
	export OCL_ICD_VENDORS=$PWD/vendors
}

run_slurm_tests() {
	if [[ -n ${TEST_IN_SANDBOX-} ]]; then
		set -euo pipefail
		test_folder=$PWD
		"$TEST_IN_SANDBOX"
	else
		run_tests
	fi
}

node_is() { # NAME PATTERN, of its state and reason, such as "drained broken fan"
	sinfo --noheader --Node --nodes="$1" --format='%T %E' >state.log && grep -qE "^$2" state.log
}

expect_state() { # NAME PATTERN
	node_is "$@" || fail "$1 is not '$2', but: $(cat state.log)"
}
