#include "cli/replay_peers.h"

#include <errno.h>

#include "base/json_util.h"

static int take_peer(struct replay_peers *taken, const char *id, const struct device *own, const json_t *inventory,
		     struct error *error)
{
	json_auto_t *listed = elements_with(json_object_get(inventory, "devices"), "id", id);
	if (json_array_size(listed) == 0)
		return error_set(error, -ENODEV, "it is not here");
	struct device *device = &taken->peers.devices[taken->peers.count];
	device_from_json(device, json_array_get(listed, 0));
	if (!peers_can_share_context(own, device))
		return error_set(error, -ENODEV, "it is no second device of the platform of %s",
				 device_title(own).text);
	const int r =
		device_is_cpu(device) ? 0 : device_lock(device, inventory, &taken->locks[taken->peers.count], error);
	taken->peers.count += r == 0;
	return r;
}

void replay_peers_take(struct replay_peers *taken, const json_t *records, const struct device *own,
		       const json_t *inventory, json_t *reasons)
{
	const json_t *ids = NULL;
	FOR_EACH(record, records)
		ids = ids ? ids : json_object_get(record, "peers");
	for (size_t i = 0; i < smaller(json_array_size(ids), MAX_PEERS); i++) {
		struct error error;
		if (take_peer(taken, element_text(ids, i), own, inventory, &error) == 0)
			continue;
		json_array_append_new(reasons, json_sprintf("the rounds of peer need the device %s too, but %s",
							    element_text(ids, i), error.message));
		replay_peers_release(taken);
		return;
	}
	taken->ids = ids ? peers_ids(&taken->peers) : NULL;
}

void replay_peers_name_in(const struct replay_peers *taken, const struct device *own, json_t *records)
{
	FOR_EACH(record, records) {
		struct failure failure;
		if (!member_is(record, "workload", PEER_WORKLOAD) || failure_from_json(&failure, record) < 0)
			continue;
		peers_name_in(&taken->peers, own, &failure);
		member_set_text(record, "message", failure.message);
		json_object_set(record, "peers", taken->ids);
	}
}

void replay_peers_release(struct replay_peers *taken)
{
	for (size_t i = 0; i < taken->peers.count; i++)
		device_unlock(&taken->locks[i]);
	json_decref(taken->ids);
	*taken = (struct replay_peers){ 0 };
}
