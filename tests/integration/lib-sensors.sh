# shellcheck shell=bash
# A CPU device posing as a card, with the stand-in for NVML, a fake sysfs tree and real journal files.
# shellcheck source=tests/integration/lib.sh
. "$(dirname "$0")/lib.sh"

readonly JOURNAL_WRITER=/lib/systemd/systemd-journal-remote

pose_as_card() {
	use_layer
	export DISGUISE_CARD_BYTES=$((512 << 20)) SVMSOAK_HOST_ROOT=$PWD
	export LD_LIBRARY_PATH=$BUILD_DIR/tests/nvml NVML_CARDS=$PWD/cards
}

# The bus is this test's own, as a card is locked under its address.
pose_as_card_on_a_bus() { # sets $bus, such as 0000:3b:00
	pose_as_card
	printf -v DRIFT_BUS %02x $((BASHPID % 255 + 1))
	export OPENCL_LAYERS=$OPENCL_LAYERS:$BUILD_DIR/tests/drift/drift.so DRIFT_BUS
	# shellcheck disable=SC2034 # the tests use it
	bus=0000:$DRIFT_BUS:00
}

set_files() { # FOLDER NAME=VALUE...
	local setting
	mkdir -p "$1"
	for setting in "${@:2}"; do
		echo "${setting#*=}" >new
		mv new "$1/${setting%%=*}"
	done
}

set_card() { # NAME=VALUE...
	set_files cards/1 "$@"
}

# NVML lists another card first.
pose_as_nvidia_card() { # NAME=VALUE...
	pose_as_card
	expect_status 0 svmsoak devices --json
	set_files cards/0 uuid=GPU-another core_celsius=99 core_limit_celsius=90 ecc_uncorrected=0 serial=theirs
	set_card "uuid=GPU-$(jq -r '.devices[0].uuid' out)" free_bytes=$((512 << 20)) core_celsius=50 core_limit_celsius=90 \
		ecc_uncorrected=0 ecc_corrected=0 serial=S1 vbios=96.00 "$@"
}

# Eight H100s under NVIDIA's driver. GPU N has the serial 165172408017N, and its sensors are the files in cards/N.
pose_as_eight_cards() {
	local n uuids
	pose_as_card_on_a_bus
	export POCL_DEVICES='pthread pthread pthread pthread pthread pthread pthread pthread'
	export DISGUISE_NAME='NVIDIA H100 80GB HBM3' DISGUISE_DRIVER=nvidia
	expect_status 0 svmsoak devices --json
	mapfile -t uuids < <(jq -r '.devices[].uuid' out)
	for n in {0..7}; do
		mkdir -p "cards/$n"
		tr ' ' '\n' <<<"uuid=GPU-${uuids[n]} serial=165172408017$n vbios=96.00.99.00.0D free_bytes=$((512 << 20))
			core_celsius=$((66 + n)) core_limit_celsius=87 memory_celsius=$((70 + n)) memory_limit_celsius=95
			mean_milliwatts=$((681000 + 1000 * n)) limit_milliwatts=700000 core_mhz=1965 memory_mhz=2619 throttle_bits=0
			ecc_corrected=0 ecc_uncorrected=0 remap_failed=0 pcie_replays=0" |
			awk -F '[\t=]+' -v card="cards/$n/" '{ print $NF >(card $(NF - 1)) }'
	done
}

# A bit sticks in the memory of that card alone, where the sweep finds it.
spoil_card() { # INDEX
	export FAULT=stuck-bit FAULT_AT=3 FAULT_LOG=$PWD/fault FAULT_DEVICE=$1
}

# Flags for a short run of the eight.
# shellcheck disable=SC2034
readonly EIGHT_CARDS=(--workloads sweep --kinds coarse --threads 1 --background-load false)

log_from_kernel() { # SECONDS-SINCE-BOOT TEXT
	local folder=$PWD/var/log/journal/0123456789abcdef0123456789abcdef
	mkdir -p "$folder"
	printf '__REALTIME_TIMESTAMP=%s\n__MONOTONIC_TIMESTAMP=%s000000\n_BOOT_ID=%s\n_TRANSPORT=kernel\nMESSAGE=%s\n\n' \
		"${EPOCHREALTIME/[.,]/}" "$1" "$(tr -d - </proc/sys/kernel/random/boot_id)" "$2" >entry
	SYSTEMD_LOG_LEVEL=err "$JOURNAL_WRITER" --output="$folder/system.journal" entry
}
