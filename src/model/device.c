#include "model/device.h"

#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"

#define TEXT_FIELD(field) #field, offsetof(struct device, field), sizeof((struct device *)NULL)->field

static const struct {
	const char *key;
	size_t offset;
	size_t size;
} text_fields[] = {
	{ TEXT_FIELD(id) },       { TEXT_FIELD(name) },        { TEXT_FIELD(type) },   { TEXT_FIELD(platform) },
	{ TEXT_FIELD(driver) },   { TEXT_FIELD(opencl) },      { TEXT_FIELD(uuid) },   { TEXT_FIELD(pci) },
	{ TEXT_FIELD(unusable) }, { TEXT_FIELD(unified_svm) }, { TEXT_FIELD(serial) },
};

json_t *device_to_json(const struct device *device)
{
	json_t *object = json_object();
	for (size_t i = 0; i < COUNT_OF(text_fields); i++)
		member_set_text(object, text_fields[i].key, (const char *)device + text_fields[i].offset);
	member_set_count(object, "index", device->index);
	member_set_count(object, "memory_bytes", device->memory_bytes);
	json_object_set_new(object, "in_host_memory", json_boolean(device->in_host_memory));
	json_object_set_new(object, "svm", json_boolean(device->has_svm));
	return object;
}

void device_from_json(struct device *device, const json_t *object)
{
	*device = (struct device){
		.index = (uint32_t)member_count(object, "index"),
		.memory_bytes = member_count(object, "memory_bytes"),
		.in_host_memory = member_flag(object, "in_host_memory"),
		.has_svm = member_flag(object, "svm"),
	};
	for (size_t i = 0; i < COUNT_OF(text_fields); i++)
		text_copy((char *)device + text_fields[i].offset, text_fields[i].size,
			  member_text(object, text_fields[i].key));
}

bool device_is_cpu(const struct device *device)
{
	return strcmp(device->type, "cpu") == 0;
}

/* lspci leaves the domain out, and nvidia-smi gives it eight digits. */
static bool pci_matches(const char *pci, const char *selector)
{
	char long_form[32];
	TEXT_FORMAT(long_form, "0000%s", pci);
	const char *short_form = strncmp(pci, "0000:", 5) == 0 ? pci + 5 : pci;
	return *pci && (strcasecmp(selector, pci) == 0 || strcasecmp(selector, short_form) == 0 ||
			strcasecmp(selector, long_form) == 0);
}

bool device_matches(const struct device *device, const char *selector)
{
	uint64_t index = 0;
	const bool is_number = units_parse_integer(selector, &index) == 0;
	if (*device->serial && strcasecmp(selector, device->serial) == 0 &&
	    (!is_number || strlen(selector) >= MIN_NAME_LENGTH))
		return true;
	if (is_number)
		return index == device->index;
	const bool nvidia_smi_uuid = strncasecmp(selector, "gpu-", 4) == 0 && strcasecmp(selector + 4, device->id) == 0;
	return strcasecmp(selector, "all") == 0 || strcasecmp(selector, device->type) == 0 ||
	       strcasecmp(selector, device->id) == 0 || nvidia_smi_uuid || pci_matches(device->pci, selector);
}

bool device_is_named_in(const struct device *device, const char *text)
{
	return text_find_word(text, device->pci, strcspn(device->pci, ".")) ||
	       text_find_word(text, device->uuid, strlen(device->uuid)) ||
	       (strlen(device->serial) >= MIN_NAME_LENGTH &&
		text_find_word(text, device->serial, strlen(device->serial)));
}

bool device_is_same_card(const struct device *first, const struct device *second)
{
	const bool same_slot = *first->pci && strcmp(first->pci, second->pci) == 0;
	const bool same_uuid = *first->uuid && strcmp(first->uuid, second->uuid) == 0;
	const bool same_driver = strcmp(first->platform, second->platform) == 0;
	return same_slot ? same_uuid || !same_driver : same_uuid && !same_driver;
}

struct device_title device_title(const struct device *device)
{
	struct device_title title;
	const char *noun = strcmp(device->type, "gpu") == 0 ? "GPU" : "device";
	TEXT_FORMAT(title.text, "%s %u", device_is_cpu(device) ? "CPU" : noun, device->index);
	return title;
}
