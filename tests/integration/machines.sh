#!/bin/bash
# Whole imitated machines, sound and sick, from their sensors to the verdict. The unit tests have each rule's limits.
# shellcheck source=tests/integration/lib-sensors.sh
. "$(dirname "$0")/lib-sensors.sh"

readonly PORT=0001:c0:01.1 OTHER=0001:c5:00.0 EDAC=sys/devices/system/edac/mc/mc0
readonly CHECKS='([.failures[].check] | unique)'
readonly HEAT=(--workloads heat --kinds coarse --threads 1)
readonly SOUND_H100=(serial=S1 free_bytes=$((512 << 20)) used_bytes=0 core_celsius=62 core_limit_celsius=87
	instant_milliwatts=693000 limit_milliwatts=700000 default_milliwatts=700000 core_mhz=1905 core_max_mhz=1980
	memory_mhz=2619 memory_max_mhz=2619 throttle_bits=4 pcie_generation=5 pcie_max_generation=5 pcie_width=16
	pcie_max_width=16 ecc_mode=1 ecc_default=1 ecc_uncorrected=0 remap_failed=0 sram_threshold=0 channel_repair=0
	inforom=0 recovery_action=0 nvlinks=111111111111111111 fabric_state=3)

plug() { # PLACE VENDOR CLASS
	local folder=sys/devices/pci0001:c0/$1
	set_files "$folder" vendor="$2" device=0x2330 class="$3" {current,max}_link_speed='32.0 GT/s PCIe' \
		{current,max}_link_width=16 aer_dev_correctable='TOTAL_ERR_COR 0' aer_dev_fatal='TOTAL_ERR_FATAL 0'
	mkdir -p sys/bus/pci/devices
	ln -s "$PWD/$folder" sys/bus/pci/devices
}

build_host() { # VENDOR; sets $card, its folder in sysfs
	[[ -x $JOURNAL_WRITER ]] || skip "it needs the package systemd-journal-remote"
	unset {CUDA,NVIDIA,ROCR}_VISIBLE_DEVICES
	pose_as_card_on_a_bus
	plug "$PORT" 0x1022 0x060400
	plug "$PORT/$bus.0" "$1" 0x030200
	set_files "$EDAC" ue_count=0 ce_count=0
	log_from_kernel 1 "NVRM: Xid (PCI:$bus): 79, before the run"
	card=sys/bus/pci/devices/$bus.0
}

become_h100() { # NAME=VALUE...
	rm -rf cards
	set_card "pci=$bus.0" "${SOUND_H100[@]}" "$@"
}

build_mi300() {
	build_host 0x1002
	set_files "$card/hwmon/hwmon2" temp1_input=66000 temp1_crit=100000 power1_input=296000000 \
		power1_cap=750000000 power1_cap_default=750000000
	set_files "$card/ras" aca_umc=$'ue: 0\nce: 0\nde: 0' gpu_vram_bad_pages='0x00000001 : 0x00001000 : R'
}

log_now() { # TEXT
	log_from_kernel $(($(cut -d . -f 1 /proc/uptime) + 1)) "$1"
}

expect_check() { # STATUS CHECK-OR-NOTHING ACTION
	expect_status "$1" svmsoak check --json
	expect_json out "($CHECKS | join(\" \")) == \"$2\" and .devices[0].action == \"$3\""
}

await_checks() { # CHECK...
	eventually answer_is /v1/status ".run | ($CHECKS | join(\" \")) == \"$*\""
}

test_nvidia_cards_at_rest() {
	build_host 0x10de
	local status check action state
	while read -r status check action state; do
		# shellcheck disable=SC2086
		become_h100 $state
		expect_check "$status" "${check#-}" "$action"
	done <<-'END'
		0 - none
		0 - none rows_remapped_uncorrected=2 lifetime_ecc_uncorrected=2
		0 - none pcie_generation=1 core_mhz=345 instant_milliwatts=74000 throttle_bits=1
		0 - none nvlinks=000000000000 fabric_state=0
		1 card.remap_failed replace remap_failed=1 rows_remapped_uncorrected=8
		1 card.remap_pending reset remap_pending=1 rows_remapped_uncorrected=4
		1 card.repair_pending reset tpc_repair=1
		1 card.sram_threshold replace sram_threshold=1
		1 card.inforom replace inforom=!14
		1 card.recovery_action reset recovery_action=1
		1 card.fabric reset fabric_status=999
		1 card.power_brake check_power throttle_bits=0x88
		3 - fix_host fabric_state=2
		0 card.ecc_off fix_host ecc_mode=0 ecc_uncorrected=!3
		0 rating.nvlink reseat nvlinks=111111111110111111
		0 rating.power_limit fix_host limit_milliwatts=500000
	END
}

test_amd_cards_at_rest() {
	build_mi300
	expect_check 0 '' none
	echo '0x00000002 : 0x00001000 : P' >>"$card/ras/gpu_vram_bad_pages"
	expect_check 1 card.remap_pending reset
}

test_card_that_opencl_lacks_is_reported_against_the_run() {
	build_host 0x10de
	become_h100
	plug 0001:07:00.0 0x10de 0x068000
	set_files sys/bus/pci/devices/0001:07:00.0 device=0x22a3 # an NVSwitch
	plug "$OTHER" 0x10de 0x030200
	expect_check 0 card.missing none
	expect_json out ".failures | length == 1 and (.[0] | .device == null and (.message | contains(\"$OTHER\")))"
}

test_cpu_that_stands_in_does_not_hide_a_missing_card() {
	unset {CUDA,NVIDIA,ROCR}_VISIBLE_DEVICES
	export SVMSOAK_HOST_ROOT=$PWD
	plug "$OTHER" 0x10de 0x030200
	local devices
	for devices in auto all; do
		expect_status 0 svmsoak check --json --devices "$devices"
		expect_json out "$CHECKS"' == ["card.missing"]'
	done
	expect_status 0 svmsoak check --json --devices cpu
	expect_json out '.failures == []'
}

test_what_cannot_be_read_is_listed() {
	build_host 0x10de
	become_h100
	expect_check 0 '' none
	expect_json out '.devices[0].unwatched // [] | length == 0'
	rm -r sys var
	become_h100 ecc_uncorrected='!3' core_celsius='!3' pcie_max_width='!3' sram_threshold='!4'
	expect_check 0 '' none
	expect_json out '[.devices[0].unwatched[] | select(.advice != "").what] == ["the kernel'\''s log", "temperature", "ECC errors",
		"the PCIe link", "PCIe errors above the card", "the host'\''s memory errors", "the SRAM error threshold"]'
	become_h100 remap_failed='!999' throttle_bits='!999'
	expect_check 0 '' none
	expect_json out '[.devices[0].unwatched[].what][-2:] == ["bad memory awaiting repair", "the power brake"]'
	become_h100 nvlinks=111111110000 fabric_state=0
	expect_check 0 '' none
	expect_json out 'any(.devices[0].unwatched[]; .what == "the NVLinks that are down")'
}

test_sound_cards_pass_under_load() {
	build_mi300
	soak 0 "${HEAT[@]}" --duration 4s --fail-on hardware,degraded
	expect_json out '.failures == [] and .devices[0].sensors.pcie_max_generation == 5'
	become_h100
	soak_until '.devices[0].tested_seconds > 4' "${HEAT[@]}" --fail-on hardware,degraded
	expect_json out '.failures == [] and .devices[0].measured.heat_watts == 693'
}

test_nvidia_card_that_goes_bad_under_load() {
	build_host 0x10de
	become_h100
	start_daemon "${HEAT[@]}"
	await_testing 0
	set_card pcie_width=8
	set_files "sys/bus/pci/devices/$PORT" aer_dev_correctable='TOTAL_ERR_COR 5'
	log_now "pcieport 0001:c0:03.1: PCIe Bus Error: severity=Uncorrectable (Fatal), of another port"
	log_now "pcieport $PORT: AER: aer_status: 0x00000040, aer_mask: 0x00000000"
	await_checks card.pcie_errors kernel.bus rating.link
	expect_json answer '.run.verdict == "pending"'

	# The state is read again at the end, and so is the count, which has gone by then.
	set_card channel_repair=1 ecc_uncorrected='!999'
	client 0 stop --json
	expect_json out "$CHECKS"' == ["card.pcie_errors", "card.repair_pending", "kernel.bus", "rating.link", "sensors.lost"]
		and .verdict == "fail"'
	stop_daemon
}

test_amd_card_with_a_deferred_error() {
	build_mi300
	start_daemon "${HEAT[@]}"
	await_testing 0
	set_files "$card/ras" aca_umc=$'ue: 0\nce: 0\nde: 2'
	await_checks card.ecc_deferred
	expect_json answer '.run.verdict == "fail"'
	stop_daemon
}

test_host_with_bad_memory() {
	build_host 0x10de
	become_h100
	start_daemon "${HEAT[@]}"
	await_testing 0
	set_files "$EDAC" ue_count=1
	client 0 stop --json
	expect_json out "$CHECKS"' == ["host.memory_uncorrected"]
		and (.devices[0] | [.verdict, .action, .failures]) == ["incomplete", "fix_host", 0]'
	stop_daemon
}

run_tests
