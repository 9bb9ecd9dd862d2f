/* An imitation of sysfs, with a card behind a switch. */
#include "sensors/pci.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "sensors/missing_cards.h"
#include "unit.h"

#define ROOT "0000:38:01.1"
#define UPSTREAM "0000:39:00.0"
#define PORT "0000:3a:08.0"
#define CARD "0000:3b:00.0"
#define OTHER "0000:c5:00.0"

static void set(const char *address, const char *name, const char *text)
{
	char path[256];
	TEXT_FORMAT(path, "sys/bus/pci/devices/%s/%s", address, name);
	write_file(path, text);
}

static void set_link(const char *address, const char *prefix, const char *speed, const char *width)
{
	char name[NAME_SIZE];
	TEXT_FORMAT(name, "%s_link_speed", prefix);
	set(address, name, speed);
	TEXT_FORMAT(name, "%s_link_width", prefix);
	set(address, name, width);
}

static void plug(const char *place)
{
	char path[256];
	char link[256];
	TEXT_FORMAT(path, "sys/devices/pci0000:38/%s/vendor", place);
	write_file(path, "0x10de\n");
	write_file("sys/bus/pci/devices/.keep", "");
	TEXT_FORMAT(path, "../../../devices/pci0000:38/%s", place);
	TEXT_FORMAT(link, "sys/bus/pci/devices/%s", basename(place));
	assert_int_equal(symlink(path, link), 0);
	set_link(basename(place), "current", "32.0 GT/s PCIe", "16");
	set_link(basename(place), "max", "32.0 GT/s PCIe", "16");
	set(basename(place), "aer_dev_correctable", "RxErr 1\nTOTAL_ERR_COR 1\n");
	set(basename(place), "device", "0x2330\n");
	set(basename(place), "class", strstr(place, CARD) || strstr(place, OTHER) ? "0x030200\n" : "0x060400\n");
}

static struct pci_path build_machine(void)
{
	plug(ROOT);
	plug(ROOT "/" UPSTREAM);
	plug(ROOT "/" UPSTREAM "/" PORT);
	plug(ROOT "/" UPSTREAM "/" PORT "/" CARD);
	set(ROOT, "vendor", "0x1022\n");
	set(UPSTREAM, "vendor", "0x1000\n");
	set(PORT, "vendor", "0x1000\n");
	return pci_path_find(".", CARD);
}

static void assert_link(const struct pci_path *path, struct reading reading, const char *expected)
{
	pci_read(".", path, &reading);
	char text[NAME_SIZE];
	TEXT_FORMAT(text, "Gen%d x%d of Gen%d x%d", (int)reading.of[SENSOR_PCIE_GENERATION].value,
		    (int)reading.of[SENSOR_PCIE_WIDTH].value, (int)reading.of[SENSOR_PCIE_MAX_GENERATION].value,
		    (int)reading.of[SENSOR_PCIE_MAX_WIDTH].value);
	assert_string_equal(text, expected);
}

static void each_link_is_held_to_both_of_its_ends(void **state)
{
	const struct pci_path path = build_machine();
	const struct reading nothing = { 0 };
	assert_int_equal(path.count, 4);
	assert_link(&path, nothing, "Gen5 x16 of Gen5 x16");
	set_link(PORT, "max", "16.0 GT/s PCIe", "8");
	set_link(CARD, "current", "16.0 GT/s PCIe", "8");
	assert_link(&path, nothing, "Gen4 x8 of Gen4 x8");
	set_link(UPSTREAM, "current", "2.5 GT/s PCIe", "16");
	assert_link(&path, nothing, "Gen1 x16 of Gen5 x16");
	set_link(UPSTREAM, "current", "Unknown", "63");
	assert_link(&path, nothing, "Gen4 x8 of Gen4 x8");

	const struct reading by_driver = { .of = { [SENSOR_PCIE_GENERATION] = known(3),
						   [SENSOR_PCIE_WIDTH] = known(8),
						   [SENSOR_PCIE_MAX_GENERATION] = known(5),
						   [SENSOR_PCIE_MAX_WIDTH] = known(16) } };
	assert_link(&path, by_driver, "Gen3 x8 of Gen4 x8");
	const struct pci_path without_ports = pci_path_find(".", "0000:00:06.0");
	assert_link(&without_ports, by_driver, "Gen3 x8 of Gen5 x16");
	assert_link(&without_ports, nothing, "Gen0 x0 of Gen0 x0");
}

static void errors_are_summed_over_the_path_alone(void **state)
{
	const struct pci_path path = build_machine();
	plug(ROOT "/" UPSTREAM "/" OTHER);
	struct reading reading = { 0 };
	pci_read(".", &path, &reading);
	assert_int_equal(reading.of[SENSOR_PCIE_CORRECTED].value, 4);
	assert_false(reading.of[SENSOR_PCIE_FATAL].known);
	assert_int_equal(unlink("sys/bus/pci/devices/" CARD), 0);
	pci_read(".", &path, &reading);
	assert_false(reading.of[SENSOR_PCIE_CORRECTED].known);
}

static bool misses_other(const char *listed)
{
	json_auto_t *devices = json_pack("[{ssss}{ssss}]", "type", "gpu", "pci", CARD, "type", "gpu", "pci", listed);
	json_auto_t *missing = missing_cards_find(".", devices);
	assert_in_range(json_array_size(missing), 0, 1);
	return strcmp(element_text(missing, 0), OTHER) == 0;
}

static void card_is_missing_unless_it_is_unlike_or_kept_from_us(void **state)
{
	unsetenv("CUDA_VISIBLE_DEVICES");
	unsetenv("NVIDIA_VISIBLE_DEVICES");
	build_machine();
	plug(OTHER);
	assert_true(misses_other(CARD));
	assert_false(misses_other(OTHER));
	assert_false(misses_other(""));

	setenv("CUDA_VISIBLE_DEVICES", "0", true);
	assert_false(misses_other(CARD));
	unsetenv("CUDA_VISIBLE_DEVICES");
	write_file("proc/driver/nvidia/gpus/" OTHER "/information", "Model: \t H100\nDevice Minor: \t 9999\n");
	assert_false(misses_other(CARD));
	write_file("proc/driver/nvidia/gpus/" OTHER "/information", "");

	set(OTHER, "device", "0x128b\n");
	assert_true(misses_other(CARD));
	json_auto_t *none_listed = missing_cards_find(".", NULL);
	assert_int_equal(json_array_size(none_listed), 2);
	set(OTHER, "class", "0x030000\n");
	assert_false(misses_other(CARD));
	set(OTHER, "class", "0x068000\n");
	assert_false(misses_other(CARD));
	set(OTHER, "device", "0x2330\n");
	set(OTHER, "class", "0x030000\n");
	assert_true(misses_other(CARD));
	assert_int_equal(symlink("../../../bus/pci/drivers/vfio-pci", "sys/bus/pci/devices/" OTHER "/driver"), 0);
	assert_false(misses_other(CARD));
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(each_link_is_held_to_both_of_its_ends),
					    scratch_test(errors_are_summed_over_the_path_alone),
					    scratch_test(card_is_missing_unless_it_is_unlike_or_kept_from_us) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
