#include "worker/memory_setup.h"

#include <errno.h>

#include "base/units.h"
#include "worker/channel.h"
#include "worker/workload_selection.h"

/* Runs the action in a round of the chunk's owner, which is credited with the bytes and blamed for any fault. */
static int on_chunk(struct worker *worker, struct chunk *chunk, int (*action)(struct round *, struct chunk *))
{
	struct round round = chunk_begin_round(&worker->state, &worker->queues, chunk);
	const int r = action(&round, chunk);
	stats_add_round(&worker->stats, &round, r, NULL);
	round_end(&round);
	return r == -EBADMSG ? 0 : r;
}

static int add_chunk(struct worker *worker, const struct memory_kind *kind, const struct memory_kind *stand_in,
		     uint64_t size)
{
	struct resident_set *resident = worker->state.resident;
	device_state_rest(&worker->state, worker->queues.activity);
	if (!device_state_has_room(&worker->state, worker->queues.activity, size + worker->state.pool.size))
		return -ENOMEM;
	struct chunk *chunk = &resident->chunks[resident->count];
	*chunk = (struct chunk){ .block = { .kind = stand_in ? stand_in : kind, .size = size },
				 .moves_to = stand_in ? kind : NULL,
				 .number = resident->count,
				 .owner = workload_selection_chunk_owner(worker, stand_in ? stand_in : kind)->name,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .last_round = worker->assignment.first_round };
	const int r = on_chunk(worker, chunk, chunk_add);
	return resident->count > chunk->number ? on_chunk(worker, chunk, chunk_invert) : r;
}

/* Each kind gets a chunk before any gets its second, so that a refusal on the way leaves none out. */
static int grow_each_kind(struct memory_setup *setup, bool *grew)
{
	*grew = false;
	for (size_t k = 0; k < setup->request.resident_kind_count && !setup->worker->state.stopping; k++) {
		uint64_t *left = &setup->budget.resident[k];
		const uint64_t size = smaller(*left, setup->budget.chunk_size);
		const int r = size ? add_chunk(setup->worker, setup->request.resident_kinds[k],
					       k == 0 ? setup->stand_in : NULL, size)
				   : 0;
		if (r == -EIO)
			return r;
		setup->was_refused |= r < 0;
		*left = r < 0 ? 0 : *left - size;
		*grew |= size > 0;
	}
	return 0;
}

/* The driver has nothing left, so the pool's share has to come out of the resident set. */
static int make_room_for_pool(struct memory_setup *setup)
{
	struct resident_set *resident = &setup->resident;
	const uint64_t keep = subtract_or_zero(resident->bytes, setup->worker->state.pool.size);
	while (resident->bytes > keep && resident->count > setup->request.resident_kind_count) {
		if (on_chunk(setup->worker, &resident->chunks[resident->count - 1], chunk_lend) < 0)
			return -EIO;
		resident_shrink(resident);
	}
	return 0;
}

/* `auto` accepts less than it wanted, but below three quarters of that the run is incomplete. */
static void tell_what_is_missing(const struct memory_setup *setup)
{
	const struct budget *budget = &setup->budget;
	const uint64_t had =
		subtract_or_zero(setup->resident.bytes, budget->beside_card) + budget->pool + budget->overhead;
	const bool is_auto = memory_request_is_auto(setup->worker->assignment.plan.memory);
	/* Without a resident set nothing covers the budget, so `auto` has no amount to fall short of. */
	if (had + CHUNK_GRAIN >= budget->wanted || (is_auto && setup->request.resident_kind_count == 0))
		return;
	channel_send_sentence(is_auto && had >= budget->wanted / 4 * 3 ? MESSAGE_NOTE : MESSAGE_HOST_TROUBLE,
			      "%s of memory was asked for, and only %s was to be had", units_size(budget->wanted).text,
			      units_size(had).text);
}

static struct budget_request describe_needs(const struct worker *worker, struct card *card)
{
	struct budget_request request = {
		.memory = worker->assignment.plan.memory,
		.target = worker->context.target,
		.card_free = card_free_memory(card),
		.host_share = worker->assignment.host_share,
		.guests = json_array_size(worker->assignment.peers), /* each has as many peers as it is one of */
		.overhead = (worker->assignment.plan.threads + 1) * QUEUES_DEVICE_BYTES,
	};
	for (size_t k = 0; k < worker->state.kind_count; k++) {
		const struct memory_kind *kind = worker->state.kinds[k];
		if (workload_selection_chunk_owner(worker, kind))
			request.resident_kinds[request.resident_kind_count++] = kind;
		for (const struct workload *const *workload = workloads; *workload; workload++)
			request.needs_pool |=
				!(*workload)->covers_resident && workload_selection_includes(worker, *workload, kind);
	}
	return request;
}

static struct maybe read_room(void *card)
{
	const struct maybe free_now = card_free_memory(card);
	return (struct maybe){ free_now.known, subtract_or_zero(free_now.value, CARD_HEADROOM / 2) };
}

static bool read_whether_at_power_limit(void *card)
{
	const struct card_power power = card_power(card);
	return power.milliwatts.known && power.limit_milliwatts.known &&
	       power.milliwatts.value >= power.limit_milliwatts.value / 100 * 99;
}

int memory_setup_plan(struct memory_setup *setup, struct worker *worker)
{
	setup->worker = worker;
	worker->state.resident = &setup->resident;
	activity_enter_call(worker->queues.activity, "the card's sensors");
	card_open(&setup->card, &worker->context.target->device, "");
	worker->state.card_sensors = (struct card_sensors){ &setup->card, read_room, read_whether_at_power_limit };
	setup->request = describe_needs(worker, &setup->card);
	activity_leave_call(worker->queues.activity);
	if (!setup->request.card_free.known && !worker->context.target->device.in_host_memory)
		channel_send_sentence(
			MESSAGE_NOTE,
			"neither NVML nor sysfs tells the card's free memory, so it is taken block by block");

	struct error error;
	if (budget_divide(&setup->request, &setup->budget, &error) < 0) {
		channel_send_sentence(MESSAGE_HOST_TROUBLE, "%s", error.message);
		return -ENOMEM;
	}
	const uint64_t resident_bytes =
		setup->budget.total + setup->budget.beside_card - setup->budget.pool - setup->budget.overhead;
	resident_init(&setup->resident, resident_bytes / setup->budget.chunk_size + setup->request.resident_kind_count);
	pool_init(&worker->state.pool, setup->budget.pool);
	stats_set_resources(&worker->stats, worker->assignment.plan.threads, setup->budget.total);
	return 0;
}

int memory_setup_first_chunks(struct memory_setup *setup)
{
	bool grew = false;
	return grow_each_kind(setup, &grew);
}

/* Both kinds must have a chunk already, so that each keeps one whether the move never begins or goes to its end. */
static const struct memory_kind *find_stand_in(const struct memory_setup *setup)
{
	if (setup->request.resident_kind_count < 2 || setup->request.target->device.in_host_memory)
		return NULL;
	const struct memory_kind *bulk = setup->request.resident_kinds[0];
	const struct memory_kind *last = setup->request.resident_kinds[setup->request.resident_kind_count - 1];
	const bool fits = memory_kind_is(last, FAMILY_BUFFER) && !memory_kind_can(bulk, LIVES_ON_HOST);
	return fits && resident_count_chunks(&setup->resident, bulk) && resident_count_chunks(&setup->resident, last)
		       ? last
		       : NULL;
}

/* Beside the background load the rounds are fewer, and a short run may have none that fills the pool. */
static int cover_pool(struct memory_setup *setup)
{
	struct worker *worker = setup->worker;
	const uint32_t count = setup->resident.count;
	const uint64_t size = round_down(smaller(worker->state.pool.size, setup->budget.chunk_size), CHUNK_GRAIN);
	const int r = size ? add_chunk(worker, setup->stand_in, NULL, size) : 0;
	if (r == -EIO || setup->resident.count == count)
		return r == -EIO ? r : 0;
	struct chunk *chunk = &setup->resident.chunks[count];
	if (on_chunk(worker, chunk, chunk_lend) < 0)
		return -EIO;
	resident_shrink(&setup->resident);
	if (chunk->verified_once)
		stats_set_coverage(&worker->stats, setup->resident.covered_bytes, size);
	return 0;
}

int memory_setup_other_chunks(struct memory_setup *setup, bool may_stand_in)
{
	setup->stand_in = may_stand_in ? find_stand_in(setup) : NULL;
	stats_set_phase(&setup->worker->stats, PHASE_ALLOCATING);
	for (bool grew = true; grew;)
		if (grow_each_kind(setup, &grew) < 0)
			return -EIO;
	if (setup->was_refused && make_room_for_pool(setup) < 0)
		return -EIO;
	if (setup->worker->state.stopping)
		return 0;
	tell_what_is_missing(setup);
	return setup->stand_in && !setup->was_refused ? cover_pool(setup) : 0;
}

/* The buffer is verified before it goes, and the SVM at both polarities when it has come. */
static int move_chunk(struct memory_setup *setup, struct schedule *schedule, struct chunk *chunk)
{
	struct worker *worker = setup->worker;
	if (on_chunk(worker, chunk, chunk_lend) < 0)
		return -EIO;
	chunk_change_kind(&setup->resident, chunk, chunk->moves_to);
	schedule_move_chunk(schedule, setup->stand_in, chunk->moves_to);
	chunk->owner = workload_selection_chunk_owner(worker, chunk->moves_to)->name;
	chunk->moves_to = NULL;
	const int r = on_chunk(worker, chunk, chunk_take_back);
	if (r == -ENOMEM)
		channel_send_sentence(MESSAGE_INCOMPLETE,
				      "%s on %s memory was refused an allocation of %s again and again", chunk->owner,
				      chunk->block.kind->name, units_size(chunk->block.size).text);
	return r < 0 ? r : on_chunk(worker, chunk, chunk_invert);
}

int memory_setup_move_to_svm(struct memory_setup *setup, struct schedule *schedule)
{
	struct worker *worker = setup->worker;
	uint64_t left = 0;
	int r = 0;
	for (struct chunk *chunk = setup->resident.chunks; chunk < setup->resident.chunks + setup->resident.count;
	     chunk++) {
		if (r == 0)
			device_state_rest(&worker->state, worker->queues.activity);
		if (r == 0 && chunk->moves_to && !worker->state.stopping &&
		    stats_read_clock(&worker->stats) < schedule->setup_share)
			r = move_chunk(setup, schedule, chunk);
		left += chunk->moves_to ? chunk->block.size : 0;
	}
	if (left && r == 0)
		channel_send_sentence(MESSAGE_NOTE,
				      "%s were tested as plain buffers only: a longer run moves them to SVM too",
				      units_size(left).text);
	return r == -EIO ? r : 0;
}

bool memory_setup_leaves_room(const struct memory_setup *setup)
{
	const uint64_t card_bytes = setup->request.target->device.memory_bytes;
	const struct maybe card_free = setup->request.card_free;
	return setup->budget.total + card_bytes / 16 <= (card_free.known ? card_free.value : card_bytes);
}

int memory_setup_verify_resident(struct memory_setup *setup)
{
	int r = 0;
	for (uint32_t i = 0; i < setup->resident.count && r == 0; i++)
		r = on_chunk(setup->worker, &setup->resident.chunks[i], chunk_verify);
	return r;
}

int memory_setup_release_resident(struct memory_setup *setup)
{
	int r = 0;
	for (uint32_t i = setup->resident.count; i > 0 && r == 0; i--)
		r = on_chunk(setup->worker, &setup->resident.chunks[i - 1], chunk_release);
	resident_clear(&setup->resident);
	return r;
}
