#include "workloads/sync/host_atomics.h"

#include <assert.h>
#include <sched.h>

#include "base/clock.h"

#define MAX_WAIT_FOR_DEVICE (50 * MSEC)

static_assert(ATOMIC_INT_LOCK_FREE == 2 && ATOMIC_LLONG_LOCK_FREE == 2, "a device cannot share a lock");

/* The loop for min and max is bounded: it repeats only when another party has done one of its finitely many steps. */
#define DEFINE_OPERATE(type)                                                                                           \
	static uint64_t operate_##type(struct race race, void *place, type operand, type comparand)                    \
	{                                                                                                              \
		_Atomic(type) *word = place;                                                                           \
		switch (race.operation) {                                                                              \
		case RACE_ADD:                                                                                         \
			return atomic_fetch_add(word, operand);                                                        \
		case RACE_SUB:                                                                                         \
			return atomic_fetch_sub(word, operand);                                                        \
		case RACE_XOR:                                                                                         \
			return atomic_fetch_xor(word, operand);                                                        \
		case RACE_EXCHANGE:                                                                                    \
			return atomic_exchange(word, operand);                                                         \
		case RACE_COMPARE_EXCHANGE:                                                                            \
			atomic_compare_exchange_strong(word, &comparand, operand);                                     \
			return comparand;                                                                              \
		case RACE_AND:                                                                                         \
			return atomic_fetch_and(word, operand);                                                        \
		case RACE_OR:                                                                                          \
			return atomic_fetch_or(word, operand);                                                         \
		default:                                                                                               \
			comparand = atomic_load(word);                                                                 \
			while (!atomic_compare_exchange_strong(word, &comparand,                                       \
							       (type)race_apply(race, comparand, operand, 0)))         \
				continue;                                                                              \
			return comparand;                                                                              \
		}                                                                                                      \
	}

DEFINE_OPERATE(u32)
DEFINE_OPERATE(u64)

struct host_party {
	struct race race;
	uint8_t *data;
	uint32_t first_stride;
	uint32_t end_stride;
	bool watches_device;
	uint32_t half; /* of those, if two threads race the device */
	uint64_t overlaps;
};

static uint64_t take_step(const struct host_party *party, uint32_t word, uint32_t step, uint64_t returned_before)
{
	const struct race race = party->race;
	void *place = party->data + race_word_offset(race, word);
	const uint64_t operand = race_operand(race, word, step);
	const uint64_t comparand = race_comparand(race, word, step, returned_before);
	return race.bits == 32 ? operate_u32(race, place, (u32)operand, (u32)comparand)
			       : operate_u64(race, place, operand, comparand);
}

/* The device adds one between the two steps of each of its strides. */
static uint32_t device_heartbeat(const struct host_party *party)
{
	return party->watches_device ? atomic_load((_Atomic uint32_t *)party->data) : 0;
}

/* Nothing promises that a kernel runs while the host waits for it. */
static void await_heartbeats(const struct host_party *party, uint32_t count, uint64_t deadline)
{
	while (party->watches_device && device_heartbeat(party) < count && clock_usec() < deadline)
		sched_yield();
}

static void *take_strides(void *argument)
{
	struct host_party *party = argument;
	const struct race race = party->race;
	const bool shares_words = race.host_share != RACE_HOST_WORDS;
	const uint64_t deadline = clock_usec() + MAX_WAIT_FOR_DEVICE;
	uint32_t taken = 0;
	uint32_t last_heartbeat = 0;
	for (uint32_t stride = party->first_stride; stride < party->end_stride; stride++)
		for (uint32_t word = 0; word < race.words; word++) {
			const bool is_hosts = race_stride_is_hosts(race, word, stride);
			if (!is_hosts && !shares_words && stride % 2 == party->half)
				race_watch(race, party->data, word, stride);
			if (!is_hosts || (party->watches_device && taken++ % 2 != party->half))
				continue;
			/* Across a link the device is far slower, so the host spreads its steps over half of the
			 * device's. */
			if (taken <= 2 || !shares_words)
				await_heartbeats(party, 1 + (taken - 1) / 2, deadline);
			uint64_t *returned =
				(uint64_t *)(party->data + race_returned_offset(race, word)) + (size_t)stride * 2;
			returned[0] = take_step(party, word, 2 * stride, 0);
			/* A heartbeat that has moved shows that the device ran between two of our steps. */
			const uint32_t heartbeat = device_heartbeat(party);
			party->overlaps += taken > 2 && heartbeat != last_heartbeat;
			last_heartbeat = heartbeat;
			returned[1] = take_step(party, word, 2 * stride + 1, returned[0]);
		}
	return NULL;
}

void host_take_first_turn(struct race race, uint8_t *data)
{
	take_strides(&(struct host_party){ .race = race, .data = data, .end_stride = 1 });
}

void host_take_last_turn(struct race race, uint8_t *data)
{
	take_strides(
		&(struct host_party){ .race = race, .data = data, .first_stride = 1, .end_stride = race.steps / 2 });
}

void host_prepare_race(struct race race, uint8_t *data)
{
	memset(data, 0, RACE_HEAD_BYTES);
	for (uint32_t word = 0U - RACE_GUARD_WORDS; word != race.words + RACE_GUARD_WORDS; word++) {
		const uint64_t initial = race_canary_initial(race, word);
		memcpy(data + race_word_offset(race, word), &initial, race.bits / 8);
	}
}

uint64_t host_race(struct race race, uint8_t *data)
{
	struct host_party first = { .race = race, .data = data, .end_stride = race.steps / 2, .watches_device = true };
	struct host_party second = first;
	second.half = 1;

	pthread_t helper;
	const bool has_helper = pthread_create(&helper, NULL, take_strides, &second) == 0;
	take_strides(&first);
	if (has_helper)
		pthread_join(helper, NULL);
	else
		take_strides(&second);
	return first.overlaps + second.overlaps;
}
