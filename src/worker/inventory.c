#include "worker/inventory.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "opencl/target_list.h"
#include "sensors/files.h"
#include "sensors/host_memory.h"
#include "sensors/missing_cards.h"
#include "sensors/serials.h"
#include "workloads/list.h"

static json_t *describe_kind(const struct kind_summary *kind)
{
	json_t *object = json_pack("{ssss}", "name", kind->name, "summary", kind->summary);
	if (!kind->member_suffix)
		return object;
	json_t *members = json_array();
	for (uint32_t type = 0; type < MAX_UNIFIED_TYPES; type++)
		json_array_append_new(members, json_sprintf("unified-%u%s", type, kind->member_suffix));
	json_object_set_new(object, "members", members);
	return object;
}

json_t *inventory_catalog(void)
{
	json_t *all_workloads = json_array();
	for (const struct workload *const *workload = workloads; *workload; workload++) {
		json_t *kinds = json_array();
		for (const struct kind_summary *kind = kind_summaries; kind->name; kind++)
			if (!workload_unmet_need(*workload, kind->capabilities))
				json_array_append_new(kinds, json_string(kind->name));
		json_array_append_new(all_workloads, json_pack("{ssssso}", "name", (*workload)->name, "summary",
							       (*workload)->summary, "kinds", kinds));
	}
	json_t *all_kinds = json_array();
	for (const struct kind_summary *kind = kind_summaries; kind->name; kind++)
		json_array_append_new(all_kinds, describe_kind(kind));
	return json_pack("{soso}", "workloads", all_workloads, "kinds", all_kinds);
}

static json_t *describe_offer(const struct target *target, const struct workload *workload,
			      const struct memory_kind *kind)
{
	const char *skip_reason =
		*target->device.unusable ? "the device is unusable" : workload_skip_reason(workload, target, kind);
	json_t *offer = json_pack("{ssssss}", "name", workload->name, "kind", kind->name, "state",
				  skip_reason ? "skipped" : "ready");
	member_set_text(offer, "reason", skip_reason);
	if (!skip_reason && (memory_kind_can(kind, CAN_HOST_WATCH) ||
			     (workload->host_role != HOST_APART && can_race_host(kind, target))))
		member_set_text(offer, "mode", "concurrent");
	else if (!skip_reason && workload->host_role == HOST_RACES_OR_RELAYS)
		member_set_text(offer, "mode", "relay");
	return offer;
}

static json_t *describe_target(const struct target *target)
{
	struct kind_list list;
	kind_list_find(&list, target);
	json_t *offers = json_array();
	for (const struct workload *const *workload = workloads; *workload; workload++)
		for (size_t k = 0; k < list.count; k++)
			json_array_append_new(offers, describe_offer(target, *workload, &list.kinds[k]));

	json_t *object = device_to_json(&target->device);
	member_set_count(object, "max_allocation_bytes", target->max_allocation);
	json_object_set_new(object, "workloads", offers);
	return object;
}

static void advise_on_device_nodes(json_t *advice)
{
	glob_t nodes;
	if (glob("/dev/{dri/renderD*,kfd,nvidiactl,nvidia-uvm}", GLOB_BRACE, NULL, &nodes) != 0)
		return;
	for (size_t i = 0; i < nodes.gl_pathc; i++)
		if (access(nodes.gl_pathv[i], R_OK | W_OK) < 0) {
			json_array_append_new(
				advice,
				json_sprintf("this user may not open %s: add it to the group that owns that file",
					     nodes.gl_pathv[i]));
			break;
		}
	globfree(&nodes);
}

/* Returns whether a variable selects no card at all. NVIDIA's platform is then gone, as if it had no .icd file. */
static bool advise_on_selection(json_t *advice)
{
	bool hides_all = false;
	for (const char *const *variable = card_selecting_variables; *variable; variable++) {
		const char *value = card_selection(*variable);
		if (!value)
			continue;
		char shown[NAME_SIZE];
		TEXT_COPY(shown, value);
		json_array_append_new(
			advice,
			json_sprintf("%s is set to '%s', which can hide cards: unset it, or name a card that is here",
				     *variable, shown));
		hides_all |= !*value || strcmp(value, "-1") == 0 || strcmp(value, "none") == 0 ||
			     strcmp(value, "NoDevFiles") == 0;
	}
	return hides_all;
}

static void advise_on_missing_gpu(const struct target_list *list, json_t *advice)
{
	const bool all_hidden = advise_on_selection(advice);
	const size_t advice_before = json_array_size(advice);
	struct rlimit address_space;
	if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY)
		sentences_add(advice, "the host limits the address space (ulimit -v), and a driver that cannot reserve "
				      "enough of it does not load");
	if (!all_hidden && !strstr(list->platforms, "NVIDIA") &&
	    dlopen("libnvidia-opencl.so.1", RTLD_LAZY | RTLD_LOCAL))
		sentences_add(
			advice,
			"NVIDIA's OpenCL driver is installed but not loaded. If no .icd file names it, run: "
			"mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 >/etc/OpenCL/vendors/nvidia.icd "
			"(or put that file in any folder, and name the folder in OCL_ICD_VENDORS)");
	advise_on_device_nodes(advice);
	if (!all_hidden && json_array_size(advice) == advice_before)
		sentences_add(
			advice,
			"to test a GPU, install its vendor's OpenCL driver and see that an .icd file in "
			"/etc/OpenCL/vendors names it; "
			"containers often lack NVIDIA's: a file nvidia.icd that holds the line libnvidia-opencl.so.1");
	if (getenv("OCL_ICD_VENDORS"))
		sentences_add(advice,
			      "OCL_ICD_VENDORS is set, so the loader looks there and not in /etc/OpenCL/vendors");
}

json_t *inventory_devices(struct activity *activity)
{
	struct target_list list;
	target_list_find(&list, activity);

	json_t *devices = json_array();
	bool has_gpu = false;
	for (size_t i = 0; i < list.count; i++) {
		json_array_append_new(devices, describe_target(&list.targets[i]));
		has_gpu |= device_matches(&list.targets[i].device, "gpu");
	}
	serials_add(devices, activity);
	json_t *advice = json_array();
	if (!has_gpu)
		advise_on_missing_gpu(&list, advice);

	json_t *inventory = json_pack("{soso}", "devices", devices, "advice", advice);
	json_object_set_new(inventory, "missing_cards", missing_cards_find(host_root(), devices));
	member_set_text(inventory, "platforms", list.platforms);
	member_set_text(inventory, "problem", list.problem);
	member_set_count(inventory, "host_available_bytes", host_memory_available(""));
	target_list_free(&list);
	return inventory;
}
