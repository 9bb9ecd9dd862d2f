#include "sensors/slot.h"

#include <string.h>

#include "base/text.h"
#include "sensors/files.h"

/* A slot's address lacks the function, as in 0000:3b:00. */
static void find_slot_of(const glob_t *slots, const char *address, char name[NAME_SIZE])
{
	for (size_t i = 0; i < slots->gl_pathc && !*name; i++) {
		char found[PCI_ADDRESS_SIZE];
		read_text(slots->gl_pathv[i], "address", found, sizeof found);
		if (strlen(found) == strcspn(address, ".") && strncmp(found, address, strlen(found)) == 0)
			text_copy(name, NAME_SIZE, basename(slots->gl_pathv[i]));
	}
}

/* A card with a switch of its own lies a few ports below its slot. */
void slot_read_name(const char *root, const struct pci_path *path, char name[NAME_SIZE])
{
	*name = '\0';
	glob_t slots = find_paths(root, "sys/bus/pci/slots/*");
	for (size_t i = 0; i < path->count; i++)
		find_slot_of(&slots, path->addresses[i], name);
	globfree(&slots);
}

static bool is_placeholder(const char *serial)
{
	static const char *const placeholders[] = {
		"Not Specified", "To Be Filled By O.E.M.", "Default string",      "None", "N/A",
		"0123456789",    "Chassis Serial Number",  "System Serial Number"
	};
	for (size_t i = 0; i < COUNT_OF(placeholders); i++)
		if (strcasecmp(serial, placeholders[i]) == 0)
			return true;
	return strspn(serial, "0.") == strlen(serial);
}

void slot_read_chassis_serial(const char *root, char serial[NAME_SIZE])
{
	static const char *const files[] = { "sys/class/dmi/id/chassis_serial", "sys/class/dmi/id/product_serial" };
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		read_text(root, files[i], serial, NAME_SIZE);
		if (!is_placeholder(serial))
			return;
	}
	*serial = '\0';
}
