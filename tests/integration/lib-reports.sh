# shellcheck shell=bash
# What the tests of reports, metrics and the dashboard share.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

# shellcheck disable=SC2034
readonly AWKWARD_TEXT="<img src=x>&amp; \"a\" 'b' \\n ]]> %s é"

need() { # PROGRAM PACKAGE
	command -v "$1" >/dev/null || skip "$1 is missing: install the package $2"
}

make_up_run() { # FILE [FILTER [JQ-FLAG]...]
	[[ -f made-up ]] || jq -cn --argjson step 110 -f "$SOURCE_DIR/tests/data/made-up-run.jq" >made-up
	jq -c "${@:3}" "${2:-.}" made-up >"$1"
}

set_sensors() { # NAME=VALUE...
	local setting
	for setting in "$@"; do
		echo "${setting#*=}" >new
		mv new "cards/0/${setting%%=*}"
	done
}

pose_as_card_with_sensors() {
	use_layer
	export DISGUISE_CARD_BYTES=$((512 << 20)) SVMSOAK_HOST_ROOT=$PWD
	export LD_LIBRARY_PATH=$BUILD_DIR/tests/nvml NVML_CARDS=$PWD/cards
	expect_status 0 svmsoak devices --json
	mkdir -p cards/0
	set_sensors "uuid=GPU-$(jq -r '.devices[0].uuid' out)" free_bytes=$((512 << 20)) serial=S1 core_celsius=61 \
		core_limit_celsius=90 memory_celsius=66 instant_milliwatts=412000 limit_milliwatts=700000 core_mhz=1980 \
		ecc_corrected=0 ecc_uncorrected=0
}
