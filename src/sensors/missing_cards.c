#include "sensors/missing_cards.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "sensors/files.h"

struct pci_identity {
	char vendor[16];
	char model[16];
	char category[16];
};

static struct pci_identity identify(const char *root, const char *address)
{
	char folder[PATH_MAX];
	TEXT_FORMAT(folder, "%s/sys/bus/pci/devices/%s", root, address);
	struct pci_identity identity;
	read_text(folder, "vendor", identity.vendor, sizeof identity.vendor);
	read_text(folder, "device", identity.model, sizeof identity.model);
	read_text(folder, "class", identity.category, sizeof identity.category);
	return identity;
}

/* NVIDIA's 3D controllers and AMD's processing accelerators can only be there to compute. */
static bool is_compute_card(const struct pci_identity *identity)
{
	return (strcmp(identity->vendor, "0x10de") == 0 && strcmp(identity->category, "0x030200") == 0) ||
	       (strcmp(identity->vendor, "0x1002") == 0 && strcmp(identity->category, "0x120000") == 0);
}

static bool is_unlisted_card(const char *root, const char *address, const json_t *devices)
{
	const struct pci_identity identity = identify(root, address);
	bool should_be_listed = is_compute_card(&identity); /* another model may be there only for a screen */
	FOR_EACH(device, devices) {
		const char *listed_address = member_text(device, "pci");
		/* The slices of an AMD card differ in the function. A GPU without an address could be any card. */
		if (*listed_address ? strncmp(listed_address, address, strcspn(address, ".")) == 0
				    : member_is(device, "type", "gpu"))
			return false;
		const struct pci_identity listed = identify(root, listed_address);
		should_be_listed |= *listed.vendor && strcmp(listed.vendor, identity.vendor) == 0 &&
				    strcmp(listed.model, identity.model) == 0;
	}
	return should_be_listed;
}

const char *const card_selecting_variables[] = { "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES",
						 "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
						 "ZE_AFFINITY_MASK",     NULL };

const char *card_selection(const char *variable)
{
	const char *value = getenv(variable);
	return value && strcmp(value, "all") != 0 ? value : NULL;
}

static bool environment_selects_cards(void)
{
	for (const char *const *variable = card_selecting_variables; *variable; variable++)
		if (card_selection(*variable))
			return true;
	return false;
}

/* Whether the driver has made a device node for the card, which a container lacks or a cgroup forbids. */
static bool is_node_withheld(const char *root, const char *folder)
{
	char node[PATH_MAX] = "";
	char information[PATH_MAX];
	TEXT_FORMAT(information, "proc/driver/nvidia/gpus/%s/information", basename(folder));
	const struct maybe minor = read_number(root, information, "Device Minor:");
	glob_t render_nodes = find_paths(folder, "drm/renderD*");
	if (minor.known)
		TEXT_FORMAT(node, "/dev/nvidia%u", (uint32_t)minor.value);
	else if (render_nodes.gl_pathc > 0)
		TEXT_FORMAT(node, "/dev/dri/%s", basename(render_nodes.gl_pathv[0]));
	globfree(&render_nodes);
	return *node && access(node, R_OK | W_OK) < 0;
}

static bool is_for_virtual_machines(const char *folder)
{
	char link[PATH_MAX];
	char driver[PATH_MAX] = "";
	TEXT_FORMAT(link, "%s/driver", folder);
	const bool is_handed_over =
		readlink(link, driver, sizeof driver - 1) > 0 && (strstr(driver, "vfio") || strstr(driver, "pci-stub"));
	return is_handed_over || read_number(folder, "physfn/sriov_numvfs", "").known;
}

json_t *missing_cards_find(const char *root, const json_t *devices)
{
	json_t *missing = json_array();
	glob_t found = find_paths(root, "sys/bus/pci/devices/*");
	for (size_t i = 0; i < found.gl_pathc && !environment_selects_cards(); i++) {
		const char *folder = found.gl_pathv[i];
		if (is_unlisted_card(root, basename(folder), devices) && !is_for_virtual_machines(folder) &&
		    !is_node_withheld(root, folder))
			json_array_append_new(missing, json_string(basename(folder)));
	}
	globfree(&found);
	return missing;
}
