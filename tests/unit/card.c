#include "sensors/card.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "sensors/process.h"
#include "unit.h"

#define PCI "0000:03:00.0"
#define SYSFS "sys/bus/pci/devices/" PCI

static struct card card;

/* `files` is "name=text name=text ...". */
static void write_files(const char *folder, const char *files)
{
	char *copy = strdup(files);
	for (char *rest = copy, *text; (text = strsep(&rest, " "));) {
		char path[PATH_MAX];
		char line[256];
		snprintf(path, sizeof path, "%s/%s", folder, strsep(&text, "="));
		snprintf(line, sizeof line, "%s\n", text ? text : "");
		write_file(path, line);
	}
	free(copy);
}

/* The whole of it, so that nothing is there that should be absent. It must survive the way back too. */
static void assert_json(struct reading reading, const char *expected)
{
	json_auto_t *object = reading_to_json(&reading);
	char text[2048] = "";
	json_dumpb(object, text, sizeof text - 1, JSON_COMPACT | JSON_REAL_PRECISION(12));
	for (char *quote; (quote = strchr(text, '"'));)
		memmove(quote, quote + 1, strlen(quote));
	assert_string_equal(text, expected);

	const struct reading back = reading_from_json(object);
	for (size_t i = 0; i < SENSOR_COUNT; i++) {
		assert_int_equal(back.of[i].known, reading.of[i].known);
		assert_int_equal(back.of[i].value, reading.of[i].value);
	}
}

static void assert_reading(const char *expected)
{
	assert_json(card_read(&card), expected);
}

static void open_nvidia(const char *files)
{
	write_files("cards/0", "uuid=GPU-other pci=0000:01:00.0 core_celsius=99 serial=1 ecc_uncorrected=9");
	write_files("cards/1", "uuid=GPU-ours pci=" PCI);
	write_files("cards/1", files);
	card_open(&card, &(struct device){ .uuid = "ours" }, ".");
}

static void nvml_tells_all(void **state)
{
	open_nvidia("core_celsius=61 core_limit_celsius=87 slowdown_celsius=89 shutdown_celsius=92 memory_celsius=67 "
		    "memory_limit_celsius=95 instant_milliwatts=697123 mean_milliwatts=500000 limit_milliwatts=700000 "
		    "core_mhz=1980 memory_mhz=2619 throttle_bits=0x45 used_bytes=80000000000 ecc_corrected=1 "
		    "ecc_uncorrected=0 lifetime_ecc_corrected=5000000000 lifetime_ecc_uncorrected=4 "
		    "rows_remapped_corrected=5 rows_remapped_uncorrected=6 remap_pending=1 remap_failed=0 "
		    "pcie_replays=7 serial=165\xff vbios=96.00.74 free_bytes=12");
	assert_reading("{core_celsius:61,core_limit_celsius:87,memory_celsius:67,memory_limit_celsius:95,"
		       "power_watts:697.123,power_limit_watts:700.0,core_mhz:1980,memory_mhz:2619,"
		       "throttle:[power,thermal],memory_used_bytes:80000000000,ecc_corrected:1,ecc_uncorrected:0,"
		       "lifetime_ecc_corrected:5000000000,lifetime_ecc_uncorrected:4,rows_remapped_corrected:5,"
		       "rows_remapped_uncorrected:6,remap_pending:true,remap_failed:false,pcie_replays:7}");
	const struct identity identity = card_identity(&card);
	assert_string_equal(identity.serial, "165?");
	assert_string_equal(identity.vbios, "96.00.74");
	assert_int_equal(card_free_memory(&card).value, 12);
	assert_int_equal(card_power(&card).milliwatts.value, 697123);
	assert_int_equal(card_power(&card).limit_milliwatts.value, 700000);

	write_files("cards/1", "lost=1");
	assert_reading("{lost:true}");
}

static void what_nvml_lacks_is_absent_or_had_another_way(void **state)
{
	open_nvidia("memory_celsius=0 core_limit_celsius=0 serial=0000");
	assert_reading("{}");
	assert_false(card_power(&card).milliwatts.known);
	const struct identity identity = card_identity(&card);
	assert_string_equal(identity.serial, "");

	write_files("cards/1", "core_celsius=90 margin_celsius=-3 mean_milliwatts=1500 throttle_bits=1 free_bytes=1 "
			       "used_and_reserved_bytes=8");
	assert_reading("{core_celsius:90,core_limit_celsius:87,power_watts:1.5,throttle:[],memory_used_bytes:8}");
	write_files("cards/1", "slowdown_celsius=96");
	assert_int_equal(card_read(&card).of[SENSOR_CORE_LIMIT_CELSIUS].value, 96);
}

static void card_is_matched_by_uuid_or_address(void **state)
{
	open_nvidia("core_celsius=40");
	card_open(&card, &(struct device){ .uuid = "unlisted", .pci = PCI }, ".");
	assert_reading("{core_celsius:40}");
	card_open(&card, &(struct device){ .index = 0, .uuid = "unlisted", .pci = "0000:09:00.0" }, ".");
	assert_reading("{}");

	write_files("cards/2", "uuid=MIG-slice parent_uuid=GPU-ours used_bytes=3");
	card_open(&card, &(struct device){ .uuid = "slice" }, ".");
	assert_reading("{core_celsius:40,memory_used_bytes:3}");
}

static void nvml_tells_one_process_from_another(void **state)
{
	open_nvidia("core_celsius=40");
	write_file("cards/1/processes", "10 111 20 5000000000 30 -1\n");
	struct reading readings[3] = { 0 };
	for (pid_t i = 0; i < 3; i++)
		nvml_read_processes(&card.nvml, 20 + 10 * i, &readings[i]);
	assert_json(readings[0], "{processes:3,worker_device_bytes:5000000000}");
	assert_json(readings[1], "{processes:3}");
	assert_json(readings[2], "{processes:3}");
}

static void assert_state(const char *expected)
{
	card_read_state(&card);
	assert_json(card.state, expected);
}

static void nvml_tells_the_standing_state(void **state)
{
	open_nvidia("virtualization=1 mig_mode=0 default_milliwatts=700000 core_max_mhz=1980 memory_max_mhz=2619 "
		    "memory_bus_bits=5120 ecc_mode=0 ecc_default=1 recovery_action=2 inforom=!14 sram_threshold=1 "
		    "channel_repair=0 tpc_repair=1 nvlinks=11011 nvlink_replays=1 nvlink_recoveries=10 "
		    "nvlink_crc_errors=100 fabric_state=3 fabric_status=0 fabric_health=2 unrepairable=1");
	assert_state("{remap_failed:true,access:passed_through,power_default_watts:700.0,core_max_mhz:1980,"
		     "memory_max_mhz:2619,memory_bus_bits:5120,ecc_enabled:false,ecc_enabled_by_default:true,"
		     "repair_pending:true,sram_threshold_exceeded:true,inforom_corrupt:true,recovery_action:reboot,"
		     "nvlinks:5,nvlinks_down:1,nvlink_errors:444,fabric:failed}");
}

static void older_cards_and_drivers_tell_it_another_way(void **state)
{
	open_nvidia("mig_mode=1 inforom=0 drain_required=1 fabric_state=2 retirement_pending=1 "
		    "pages_retired_corrected=3 pages_retired_uncorrected=4");
	assert_state("{remap_pending:true,access:sliced,pages_retired:7,pages_retired_limit:60,inforom_corrupt:false,"
		     "recovery_action:drain_and_reset,fabric:waiting}");
	write_files("cards/1", "virtualization=2 inforom=!4 reset_required=1 fabric_state=0 retirement_pending=0 "
			       "pages_retired_corrected=!3");
	assert_state("{access:virtual,recovery_action:reset}");
}

static void cool_card_with_a_negative_margin_has_no_known_limit(void **state)
{
	open_nvidia("core_celsius=62 margin_celsius=-5");
	assert_reading("{core_celsius:62}");
}

static void amdgpu_tells_deferred_errors_bad_pages_and_slices(void **state)
{
	write_file(SYSFS "/ras/aca_umc", "ue: 1\nce: 2\nde: 3\n");
	write_file(SYSFS "/ras/aca_gfx", "ue: 10\nce: 20\nde: 30\n");
	card_open(&card, &(struct device){ .pci = PCI }, ".");
	assert_reading("{ecc_corrected:22,ecc_uncorrected:11,ecc_deferred:33}");

	write_files(SYSFS, "current_compute_partition=SPX");
	write_file("proc/sys/kernel/osrelease", "6.8.0-45-generic\n");
	write_file(SYSFS "/ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : F\n");
	assert_state("{remap_pending:false,remap_failed:false,pages_retired:0,pages_uncertain:1}");
	write_file("proc/sys/kernel/osrelease", "6.12.1\n");
	assert_state("{remap_pending:false,remap_failed:true,pages_retired:0,pages_uncertain:0}");
	write_files(SYSFS, "current_compute_partition=CPX");
	write_file(SYSFS "/ras/gpu_vram_bad_pages", "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : P\n");
	assert_state("{remap_pending:true,remap_failed:false,access:sliced,pages_retired:1,pages_uncertain:0}");
}

static void write_amd_metrics(uint8_t content, uint64_t throttle)
{
	uint8_t table[120] = { 120, 0, 1, content };
	memcpy(table + 112, &throttle, sizeof throttle);
	FILE *file = fopen(SYSFS "/gpu_metrics", "we");
	assert_non_null(file);
	fwrite(table, sizeof table, 1, file);
	fclose(file);
}

static void amdgpu_tells_all(void **state)
{
	write_files("sys/bus/pci/devices/0000:01:00.0/hwmon/hwmon0", "name=amdgpu temp1_input=99000");
	write_files(SYSFS "/hwmon/hwmon7",
		    "name=amdgpu temp1_label=edge temp1_input=50000 temp1_crit=100000 temp2_label=junction "
		    "temp2_input=71600 temp2_crit=110000 temp3_label=mem temp3_input=64000 temp3_crit=105000 "
		    "power1_average=212000000 power1_cap=300000000 freq1_label=sclk freq1_input=2100000000 "
		    "freq2_label=mclk freq2_input=1000000000");
	write_files(SYSFS, "mem_info_vram_used=4096 pcie_replay_count=2 unique_id=a1b2 vbios_version=113-D41");
	write_file(SYSFS "/ras/umc_err_count", "ue: 1\nce: 20\n");
	write_file(SYSFS "/ras/gfx_err_count", "ue: 2\nce: 0\n");
	write_amd_metrics(3, UINT64_C(1) << 36 | UINT64_C(1) << 16);
	card_open(&card, &(struct device){ .pci = PCI }, ".");
	assert_reading("{core_celsius:72,core_limit_celsius:110,memory_celsius:64,memory_limit_celsius:105,"
		       "power_watts:212.0,power_limit_watts:300.0,core_mhz:2100,memory_mhz:1000,"
		       "throttle:[thermal,current],memory_used_bytes:4096,ecc_corrected:20,ecc_uncorrected:3,"
		       "pcie_replays:2}");
	const struct identity identity = card_identity(&card);
	assert_string_equal(identity.serial, "a1b2");
	assert_string_equal(identity.vbios, "113-D41");

	write_amd_metrics(4, 1);
	write_file(SYSFS "/ras/umc_err_count", "Query currently inaccessible\n");
	write_files(SYSFS "/hwmon/hwmon7", "temp2_input=-5000 temp3_input=511000 power1_input=9000000");
	assert_reading("{core_celsius:50,core_limit_celsius:100,memory_limit_celsius:105,power_watts:9.0,"
		       "power_limit_watts:300.0,core_mhz:2100,memory_mhz:1000,memory_used_bytes:4096,pcie_replays:2}");
}

static void i915_is_read_also_when_integrated(void **state)
{
	write_files(SYSFS "/hwmon/hwmon1", "name=i915_gt0 energy1_input=5");
	write_files(SYSFS "/hwmon/hwmon2", "name=i915 temp1_input=55000 power1_max=0");
	write_files(SYSFS "/drm/card1", "gt_act_freq_mhz=1300 gt/gt0/throttle_reason_status=1 "
					"gt/gt0/throttle_reason_pl1=1 gt/gt0/throttle_reason_thermal=0");
	write_files(SYSFS, "mem_info_vram_total=100");
	card_open(&card, &(struct device){ .pci = PCI, .in_host_memory = true }, ".");
	assert_reading("{core_celsius:55,core_mhz:1300,throttle:[power]}");
	write_files(SYSFS, "mem_info_vram_used=1");
	assert_false(card_free_memory(&card).known);
}

static void xe_is_read(void **state)
{
	write_files(SYSFS "/hwmon/hwmon2", "name=xe temp2_label=pkg temp2_input=58000 temp3_label=vram "
					   "temp3_input=62000 power2_max=190000000");
	write_files(SYSFS "/tile0/gt0/freq0", "act_freq=2850 throttle/reason_pl2=0 throttle/reason_prochot=1");
	card_open(&card, &(struct device){ .pci = PCI }, ".");
	assert_reading("{core_celsius:58,memory_celsius:62,power_limit_watts:190.0,core_mhz:2850,throttle:[thermal]}");
}

static struct maybe power_at(struct energy_meter *meter, uint64_t now, const char *energy)
{
	struct reading reading = { 0 };
	write_files(SYSFS "/hwmon/hwmon2", energy);
	hwmon_read_power(SYSFS, meter, now, &reading);
	return reading.of[SENSOR_POWER_MILLIWATTS];
}

static void power_is_derived_from_energy(void **state)
{
	struct energy_meter meter = { 0 };
	assert_false(power_at(&meter, SECOND, "energy1_input=1000000000").known);
	assert_int_equal(power_at(&meter, 1500 * MSEC, "energy1_input=1075000000").value, 150000);
	assert_int_equal(power_at(&meter, 1501 * MSEC, "energy1_input=1085000000").value, 150000);
	assert_int_equal(power_at(&meter, 2500 * MSEC, "energy1_input=1175000000").value, 100000);
	assert_false(power_at(&meter, 3 * SECOND, "energy1_input=7").known);
}

static void process_counts_each_client_of_its_card_once(void **state)
{
	struct reading reading = { 0 };
	process_read("7", PCI, &reading);
	assert_json(reading, "{}");

	const char *shared = "drm-client-id:\t5\ndrm-pdev:\t" PCI "\ndrm-total-vram:\t2 MiB\ndrm-memory-vram:\t9 KiB\n";
	write_file("7/status", "Name:\tworker\nVmHWM:\t 900 kB\nVmRSS:\t     300 kB\n");
	write_file("7/task/7/schedstat", "5000000 1000000 3\n");
	write_file("7/task/8/schedstat", "2000000 3000000 3\n");
	write_file("7/fdinfo/0", "pos:\t0\n");
	write_file("7/fdinfo/5", shared);
	write_file("7/fdinfo/6", shared);
	write_file("7/fdinfo/7", "drm-pdev:\t" PCI "\ndrm-client-id:\t6\ndrm-memory-vram:\t1 KiB\n");
	write_file("7/fdinfo/8", "drm-pdev:\t" PCI "\ndrm-client-id:\t7\ndrm-total-local0:\t3\n");
	write_file("7/fdinfo/9", "drm-pdev:\t0000:01:00.0\ndrm-client-id:\t8\ndrm-total-vram0:\t64 MiB\n");
	process_read("7", PCI, &reading);
	assert_json(reading, "{worker_resident_bytes:307200,worker_device_bytes:2098179,worker_descriptors:6,"
			     "worker_running_usec:7000,worker_queued_usec:4000}");
}

static void malformed_json_is_unknown(void **state)
{
	json_auto_t *object = json_pack("{sisssisf}", "core_celsius", -1, "ecc_corrected", "3", "remap_failed", 1,
					"power_watts", -2.0);
	assert_json(reading_from_json(object), "{}");
}

/* Once loaded by its path, it is what the product finds by name. */
static int load_stand_in(void **state)
{
	char self[PATH_MAX];
	char path[PATH_MAX];
	if (!realpath("/proc/self/exe", self))
		return -1;
	TEXT_FORMAT(path, "%s/../nvml/libnvidia-ml.so.1", dirname(self));
	return dlopen(path, RTLD_NOW) ? setenv("NVML_CARDS", "cards", true) : -1;
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(nvml_tells_all),
					    scratch_test(what_nvml_lacks_is_absent_or_had_another_way),
					    scratch_test(card_is_matched_by_uuid_or_address),
					    scratch_test(nvml_tells_one_process_from_another),
					    scratch_test(nvml_tells_the_standing_state),
					    scratch_test(older_cards_and_drivers_tell_it_another_way),
					    scratch_test(cool_card_with_a_negative_margin_has_no_known_limit),
					    scratch_test(amdgpu_tells_deferred_errors_bad_pages_and_slices),
					    scratch_test(amdgpu_tells_all),
					    scratch_test(i915_is_read_also_when_integrated),
					    scratch_test(xe_is_read),
					    scratch_test(power_is_derived_from_energy),
					    scratch_test(process_counts_each_client_of_its_card_once),
					    cmocka_unit_test(malformed_json_is_unknown) };
	return cmocka_run_group_tests(tests, load_stand_in, NULL);
}
