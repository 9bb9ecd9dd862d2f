#include "supervisor/device_selection.h"

#include "base/json_util.h"
#include "base/text.h"

static bool any_matches(const json_t *devices, const char *selector)
{
	FOR_EACH(listed, devices) {
		struct device device;
		device_from_json(&device, listed);
		if (device_matches(&device, selector))
			return true;
	}
	return false;
}

static const char *resolve(const json_t *devices, const char *selector)
{
	if (strcmp(selector, "auto") != 0)
		return selector;
	return any_matches(devices, "gpu") ? "gpu" : "cpu";
}

static void explain_no_match(struct run *run, const json_t *inventory, const char *selector)
{
	const json_t *devices = json_object_get(inventory, "devices");
	char text[SENTENCE_SIZE];
	if (strcmp(selector, "gpu") == 0)
		TEXT_COPY(text, "no GPU was found; ");
	else
		TEXT_FORMAT(text, "no device matches '%s'; ", selector);

	if (!*member_text(inventory, "platforms"))
		TEXT_APPEND(text, "OpenCL lists no platform");
	else if (json_array_size(devices) == 0)
		TEXT_APPEND(text, "OpenCL lists no device on %s", member_text(inventory, "platforms"));
	FOR_EACH(listed, devices) {
		struct device device;
		device_from_json(&device, listed);
		TEXT_APPEND(text, "%s %s (%s)", listed_index ? "," : "OpenCL lists", device_title(&device).text,
			    device.name);
	}
	if (strcmp(selector, "gpu") == 0 && any_matches(devices, "cpu"))
		TEXT_APPEND(text, "; a CPU device is tested only when asked for, as with --devices cpu");
	sentences_add(run->incomplete_reasons, text);
	json_array_extend(run->incomplete_reasons, json_object_get(inventory, "advice"));
	if (json_array_size(json_object_get(inventory, "advice")) > 0)
		run->incomplete_action = ACTION_FIX_HOST;
}

static bool is_selected(const struct run *run, const json_t *devices, const struct device *device)
{
	for (size_t i = 0; i < run->device_count; i++)
		if (device_is_same_card(&run->devices[i].device, device))
			return false;
	for (uint32_t i = 0; i < run->plan.devices.count; i++)
		if (device_matches(device, resolve(devices, run->plan.devices.names[i])))
			return true;
	return false;
}

void device_selection_apply(struct run *run, const json_t *inventory)
{
	const json_t *devices = json_object_get(inventory, "devices");
	FOR_EACH(listed, devices) {
		struct device device;
		device_from_json(&device, listed);
		if (!is_selected(run, devices, &device))
			continue;
		struct run_device *added =
			run_add_device(run, &device, run->is_check ? NULL : json_object_get(listed, "workloads"));
		if (!run->is_check && plan_has_background_load(&run->plan, &device))
			run_device_add_background(added);
	}

	bool by_type = false;
	for (uint32_t i = 0; i < run->plan.devices.count; i++) {
		const char *selector = run->plan.devices.names[i];
		by_type |=
			strcmp(selector, "all") == 0 || strcmp(selector, "auto") == 0 || strcmp(selector, "gpu") == 0;
		if (!any_matches(devices, resolve(devices, selector)))
			explain_no_match(run, inventory, selector);
	}
	/* The platform that would not answer may have a card that was meant. */
	if (*member_text(inventory, "problem") && (by_type || json_array_size(run->incomplete_reasons) > 0))
		sentences_add(run->incomplete_reasons, member_text(inventory, "problem"));
}
