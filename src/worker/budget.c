#include "worker/budget.h"

#include <errno.h>

#include "base/units.h"
#include "harness/resident.h"

#define MIN_BUDGET MIB
#define MAX_HOST_CHUNK_BYTES (128 * MIB) /* so that a pass on a CPU ends soon */
#define AMPLE_SHARE (256 * MIB)          /* enough for the sample of a kind, or for the pool of a small budget */

/* We leave the host at least half of what it has available, unless told to take more. */
static uint64_t host_can_spare(const struct budget_request *request)
{
	return request->host_share / 2;
}

static uint64_t amount_wanted(const struct budget_request *request)
{
	const struct device *device = &request->target->device;
	if (request->memory.bytes)
		return request->memory.bytes;
	if (request->memory.percent_hundredths)
		return device->memory_bytes / (100 * PERCENT) * request->memory.percent_hundredths;
	const uint64_t most_of_device = device->memory_bytes / 10 * 9;
	return device->in_host_memory ? smaller(most_of_device, host_can_spare(request)) : most_of_device;
}

static uint64_t amount_free(const struct budget_request *request)
{
	const struct device *device = &request->target->device;
	if (device->in_host_memory)
		return smaller(device->memory_bytes, request->host_share / 10 * 9);
	const uint64_t on_card = request->card_free.known ? subtract_or_zero(request->card_free.value, CARD_HEADROOM)
							  : device->memory_bytes;
	return subtract_or_zero(smaller(device->memory_bytes, on_card), request->guests * PEER_CONTEXT_BYTES);
}

/* A kind in the host's RAM covers nothing of a card, so it leaves the card's budget to a kind that does, if there is
 * one. */
static bool lies_beside_card(const struct budget_request *request, const struct memory_kind *kind)
{
	bool card_is_covered = false;
	for (size_t i = 0; i < request->resident_kind_count; i++)
		card_is_covered |= !memory_kind_can(request->resident_kinds[i], LIVES_ON_HOST);
	return card_is_covered && !request->target->device.in_host_memory && memory_kind_can(kind, LIVES_ON_HOST);
}

/*
 * The first kind holds the bulk and each other one a sample. A card's SVM may take as much host memory again, so it
 * stops at `svm_room`, and a kind that the host cannot point at covers the rest.
 */
static void divide_resident(const struct budget_request *request, struct budget *budget, uint64_t left,
			    uint64_t svm_room)
{
	const uint64_t sample =
		smaller(smaller(left, svm_room) / larger(16, 2 * request->resident_kind_count), AMPLE_SHARE);
	for (size_t pass = 0; pass < 2; pass++)
		for (size_t i = 0; i < request->resident_kind_count; i++) {
			const bool is_svm = memory_kind_can(request->resident_kinds[i], CAN_BE_POINTED_AT);
			const bool is_beside = lies_beside_card(request, request->resident_kinds[i]);
			const uint64_t wish = pass == 0 ? larger(sample, CHUNK_GRAIN) : is_beside ? 0 : left;
			const uint64_t share =
				round_down(smaller(wish, is_svm ? smaller(left, svm_room) : left), CHUNK_GRAIN);
			budget->resident[i] += share;
			budget->beside_card += is_beside ? share : 0;
			left -= is_beside ? 0 : share;
			svm_room -= is_svm ? share : 0;
		}
}

int budget_divide(const struct budget_request *request, struct budget *budget, struct error *error)
{
	const struct target *target = request->target;
	*budget = (struct budget){ .wanted = amount_wanted(request) };
	const uint64_t free_bytes = amount_free(request);
	const uint64_t total = smaller(budget->wanted, free_bytes);
	if (total < MIN_BUDGET || (total < budget->wanted && !memory_request_is_auto(request->memory)))
		return error_set(error, -ENOMEM, "%s of memory was asked for, and only %s is to be had",
				 units_size(larger(budget->wanted, MIN_BUDGET)).text, units_size(total).text);

	budget->overhead = smaller(request->overhead, total / 2);
	const uint64_t usable = total - budget->overhead;
	const uint64_t host_room = target->device.in_host_memory ? usable : host_can_spare(request);
	const uint64_t svm_room = smaller(usable, host_room);
	if (request->needs_pool && svm_room < MIN_BUDGET / 2)
		return error_set(error, -ENOMEM, "the host can spare only %s to back SVM with",
				 units_size(svm_room).text);
	if (request->needs_pool && request->resident_kind_count == 0)
		budget->pool = svm_room;
	else if (request->needs_pool)
		budget->pool = smaller(larger(total / 64, smaller(total / 5, AMPLE_SHARE)), svm_room / 2);

	const uint64_t resident = usable - budget->pool;
	divide_resident(request, budget, resident, host_room - budget->pool);
	const uint64_t largest_chunk =
		smaller(target->max_allocation, target->device.in_host_memory ? MAX_HOST_CHUNK_BYTES : MAX_CHUNK_BYTES);
	budget->chunk_size = larger(
		CHUNK_GRAIN, smaller(round_up(resident / 8, CHUNK_GRAIN), round_down(largest_chunk, CHUNK_GRAIN)));

	budget->total = budget->overhead + budget->pool;
	for (size_t i = 0; i < request->resident_kind_count; i++)
		budget->total += budget->resident[i];
	budget->total -= budget->beside_card;
	/* What rounding leaves over still counts, so that a plan which names this total is divided in just this way. */
	if (total - budget->total < CHUNK_GRAIN)
		budget->total = total;
	return 0;
}
