#include "model/peers.h"

#include <string.h>

#include "base/text.h"

bool plan_asks_for_driver_workload(const struct plan *plan, const char *workload)
{
	return plan->profile == PROFILE_DRIVER ? name_list_selects(&plan->workloads, workload)
					       : name_list_has(&plan->workloads, workload);
}

bool peers_can_share_context(const struct device *first, const struct device *second)
{
	return strcmp(first->id, second->id) != 0 && strcmp(first->platform, second->platform) == 0 && first->has_svm &&
	       second->has_svm;
}

json_t *peers_ids(const struct peers *peers)
{
	json_t *ids = json_array();
	for (size_t i = 0; i < peers->count; i++)
		json_array_append_new(ids, json_string(peers->devices[i].id));
	return ids;
}

void peers_name_in(const struct peers *peers, const struct device *own, struct failure *failure)
{
	if (strcmp(failure->workload, PEER_WORKLOAD) != 0 || peers->count == 0)
		return;
	char message[SENTENCE_SIZE];
	TEXT_FORMAT(message, "with %s", device_title(own).text);
	for (size_t i = 0; i < peers->count; i++) {
		TEXT_COPY(failure->peers[i], peers->devices[i].id);
		TEXT_APPEND(message, "%s%s", i + 1 == peers->count ? " and " : ", ",
			    device_title(&peers->devices[i]).text);
	}
	TEXT_APPEND(message, " in one context, %s", failure->message);
	TEXT_COPY(failure->message, message);
}
