#include "sensors/pci.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "sensors/files.h"

enum {
	MAX_LANES = 32
};

/* Zero stands for unknown. */
struct link {
	uint64_t generation;
	uint64_t width;
	uint64_t max_generation;
	uint64_t max_width;
};

struct folder {
	char path[512];
};

static struct folder folder_of(const char *root, const char *address)
{
	struct folder folder;
	TEXT_FORMAT(folder.path, "%s/sys/bus/pci/devices/%s", root, address);
	return folder;
}

/* A device's real folder lies within that of the port above it. */
struct pci_path pci_path_find(const char *root, const char *address)
{
	struct pci_path path = { .count = *address != '\0' };
	TEXT_COPY(path.addresses[0], address);
	char real[PATH_MAX];
	if (!*address || !realpath(folder_of(root, address).path, real))
		return path;
	while (path.count < MAX_PCI_DEPTH) {
		*strrchr(real, '/') = '\0';
		if (fnmatch("[0-9a-f]*:??:??.?", basename(real), 0) != 0)
			break;
		text_copy(path.addresses[path.count++], PCI_ADDRESS_SIZE, basename(real));
	}
	return path;
}

/* From such as "16.0 GT/s PCIe". */
static uint64_t read_generation(const char *folder, const char *name)
{
	static const uint64_t whole_gigatransfers[] = { 2, 5, 8, 16, 32, 64, 128 };
	const uint64_t speed = read_number(folder, name, "").value;
	for (size_t i = 0; i < COUNT_OF(whole_gigatransfers); i++)
		if (speed == whole_gigatransfers[i])
			return i + 1;
	return 0;
}

static struct link read_link_end(const char *folder)
{
	return (struct link){ read_generation(folder, "current_link_speed"),
			      read_number(folder, "current_link_width", "").value,
			      read_generation(folder, "max_link_speed"),
			      read_number(folder, "max_link_width", "").value };
}

static bool is_known(const struct link *link)
{
	return link->generation && link->width && link->max_generation && link->max_width &&
	       link->max_width <= MAX_LANES;
}

/* Each generation carries about twice what the one before did. */
static double share_of_capacity(const struct link *link)
{
	return (double)(link->width << smaller(link->generation, 16)) /
	       (double)(link->max_width << smaller(link->max_generation, 16));
}

/* A switch has two ports on the path, with no link between them. So the links are the path taken two at a time. */
static void read_links(const char *root, const struct pci_path *path, struct maybe *of)
{
	const struct link by_driver = { of[SENSOR_PCIE_GENERATION].value, of[SENSOR_PCIE_WIDTH].value,
					of[SENSOR_PCIE_MAX_GENERATION].value, of[SENSOR_PCIE_MAX_WIDTH].value };
	struct link worst = by_driver;
	for (size_t i = 0; i + 1 < path->count; i += 2) {
		const bool is_by_driver = i == 0 && is_known(&by_driver);
		struct link link = is_by_driver ? by_driver : read_link_end(folder_of(root, path->addresses[i]).path);
		const struct link port = read_link_end(folder_of(root, path->addresses[i + 1]).path);
		link.max_generation = smaller(link.max_generation, port.max_generation);
		link.max_width = smaller(link.max_width, port.max_width);
		if (is_known(&link) &&
		    (i == 0 || !is_known(&worst) || share_of_capacity(&link) < share_of_capacity(&worst)))
			worst = link;
	}
	if (!is_known(&worst))
		return;
	of[SENSOR_PCIE_GENERATION] = known(worst.generation);
	of[SENSOR_PCIE_WIDTH] = known(worst.width);
	of[SENSOR_PCIE_MAX_GENERATION] = known(worst.max_generation);
	of[SENSOR_PCIE_MAX_WIDTH] = known(worst.max_width);
}

/* Each device counts only what it has seen itself. A root port's other counts would include its other devices. */
static struct maybe sum_errors(const char *root, const struct pci_path *path, const char *name, const char *key)
{
	struct maybe sum = { 0 };
	for (size_t i = 0; i < path->count; i++) {
		const struct maybe count = read_number(folder_of(root, path->addresses[i]).path, name, key);
		sum = (struct maybe){ sum.known || count.known, sum.value + count.value };
		/* The card has been removed. Without its part, the sum would seem to have started anew. */
		if (i == 0 && !count.known &&
		    !read_number(folder_of(root, path->addresses[0]).path, "vendor", "").known)
			break;
	}
	return sum;
}

void pci_read(const char *root, const struct pci_path *path, struct reading *reading)
{
	read_links(root, path, reading->of);
	reading->of[SENSOR_PCIE_CORRECTED] = sum_errors(root, path, "aer_dev_correctable", "TOTAL_ERR_COR");
	reading->of[SENSOR_PCIE_NONFATAL] = sum_errors(root, path, "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL");
	reading->of[SENSOR_PCIE_FATAL] = sum_errors(root, path, "aer_dev_fatal", "TOTAL_ERR_FATAL");
}
