#include "workloads/sync/litmus_host.h"

#include <sched.h>

#include "base/clock.h"
#include "base/text.h"
#include "opencl/trace/trace.h"

#define MAX_WAIT_FOR_DEVICE (50 * MSEC)

enum {
	HOST_MAX_SPINS = 1 << 20,
	INTERLEAVINGS = 6,
	WORDS_IN_OUTCOME = 6, /* what the four accesses saw, and what x and y ended as */
	NO_WRITER = 7,
};

enum outcome_class {
	SEQUENTIAL,
	INTERLEAVED,
	WEAK,
	FORBIDDEN,
	CORRUPT,
};

/* Who wrote each word of an outcome. */
struct outcome {
	uint8_t writers[WORDS_IN_OUTCOME];
};

static uint32_t count_instances(struct litmus test)
{
	return test.runs * test.steps;
}

uint64_t litmus_size(struct litmus test)
{
	return sizeof(struct litmus_head) +
	       count_instances(test) * (sizeof(struct litmus_record) + 2 * sizeof(uint32_t) * test.spread);
}

void litmus_prepare(struct litmus test, uint8_t *shadow)
{
	memset(shadow, 0, sizeof(struct litmus_head));
	for (uint32_t instance = 0; instance < count_instances(test); instance++) {
		*litmus_record(shadow, instance) =
			(struct litmus_record){ .met = { NO_WRITER, NO_WRITER },
						.loaded = { NO_WRITER, NO_WRITER, NO_WRITER, NO_WRITER } };
		*litmus_word(shadow, test, instance, 0) = litmus_value(test, instance, 0);
		*litmus_word(shadow, test, instance, LITMUS_ON_Y) = litmus_value(test, instance, 0);
	}
}

void litmus_race_device(const struct litmus_trial *trial, uint8_t *data)
{
	struct litmus test = trial->test;
	const uint64_t deadline = clock_usec() + MAX_WAIT_FOR_DEVICE;
	while (litmus_load(((struct litmus_head *)data)->tickets, 0) == 0 && clock_usec() < deadline)
		sched_yield();
	test.max_spins = HOST_MAX_SPINS;
	test.max_delay = trial->host_max_delay;
	for (uint32_t instance = 0, max_spins = test.max_spins; instance < count_instances(test); instance++)
		max_spins = litmus_take_part(data, test, instance, test.host_party, max_spins);
}

/* The first two run one party after the other. */
static void interleave(const struct litmus_rule *rule, struct outcome outcomes[INTERLEAVINGS])
{
	static const uint8_t orders[INTERLEAVINGS][4] = { { 0, 1, 2, 3 }, { 2, 3, 0, 1 }, { 0, 2, 1, 3 },
							  { 0, 2, 3, 1 }, { 2, 0, 1, 3 }, { 2, 0, 3, 1 } };
	for (size_t i = 0; i < INTERLEAVINGS; i++) {
		outcomes[i] = (struct outcome){ 0 };
		for (size_t place = 0; place < 4; place++) {
			const uint8_t number = orders[i][place];
			uint8_t *word = &outcomes[i].writers[rule->accesses[number] & LITMUS_ON_Y ? 5 : 4];
			*word = rule->accesses[number] & LITMUS_STORE ? number + 1 : *word;
			outcomes[i].writers[number] = *word;
		}
	}
}

static bool could_have_written(const struct litmus_rule *rule, uint32_t writer, uint32_t access)
{
	return writer == 0 || (writer <= 4 && (rule->accesses[writer - 1] & LITMUS_STORE) &&
			       !((rule->accesses[writer - 1] ^ access) & LITMUS_ON_Y));
}

static enum outcome_class classify(const struct litmus_trial *trial, const struct outcome *allowed, uint8_t *data,
				   uint32_t instance, struct outcome *outcome)
{
	const struct litmus_rule *rule = trial->rule;
	const struct litmus_record *record = litmus_record(data, instance);
	bool is_sound = record->arrivals[0] + record->arrivals[1] == 2 &&
			record->arrivals[1] == trial->test.no_shared_atomics && record->met[0] <= 1 &&
			record->met[1] <= 1;
	for (uint32_t i = 0; i < WORDS_IN_OUTCOME; i++) {
		const uint32_t access = i < 4 ? rule->accesses[i] : (i - 4) * LITMUS_ON_Y;
		const uint32_t value = i < 4 ? record->loaded[i] : *litmus_word(data, trial->test, instance, access);
		outcome->writers[i] = value % 8;
		is_sound &= could_have_written(rule, value % 8, access) &&
			    value == litmus_value(trial->test, instance, value % 8);
	}
	if (!is_sound)
		return CORRUPT;
	bool ends_rightly = false;
	for (size_t i = 0; i < INTERLEAVINGS; i++) {
		if (memcmp(outcome, &allowed[i], sizeof *outcome) == 0)
			return i < 2 ? SEQUENTIAL : INTERLEAVED;
		ends_rightly |= memcmp(&outcome->writers[4], &allowed[i].writers[4], 2) == 0;
	}
	return rule->is_strict || !ends_rightly ? FORBIDDEN : WEAK;
}

static void trace_outcome(struct litmus test, uint8_t *data, uint32_t instance, bool is_corrupt)
{
	const struct litmus_record *record = litmus_record(data, instance);
	const struct trace_span outcome[] = { is_corrupt ? (struct trace_span){ record, sizeof *record }
							 : (struct trace_span){ record->loaded, sizeof record->loaded },
					      { litmus_word(data, test, instance, 0), sizeof(uint32_t) },
					      { litmus_word(data, test, instance, LITMUS_ON_Y), sizeof(uint32_t) } };
	trace_forbid(outcome, COUNT_OF(outcome));
}

static void report(struct round *round, const struct shadow_buffer *buffer, const struct litmus_trial *trial,
		   uint32_t instance, struct outcome outcome, bool is_corrupt)
{
	struct failure failure = is_corrupt ? round_finding(round, "value") : round_finding(round, "outcome");
	failure.address = known((uintptr_t)buffer->block.pointer);
	failure.offset = known((uint8_t *)litmus_word(buffer->shadow, trial->test, instance, 0) - buffer->shadow);
	TEXT_FORMAT(failure.message, "%s between %s %s:", trial->rule->name,
		    trial->test.host_party == LITMUS_NO_HOST ? "work-groups" : "host and device",
		    is_corrupt ? "left a word that no party wrote" : "had a forbidden outcome");
	for (uint32_t i = 0; i < 4; i++) {
		const uint32_t access = trial->rule->accesses[i];
		TEXT_APPEND(failure.message, "%s %s %c=%u",
			    i == 0   ? " one"
			    : i == 2 ? "; the other"
				     : ", then",
			    access & LITMUS_STORE ? "stored" : "loaded", access & LITMUS_ON_Y ? 'y' : 'x',
			    outcome.writers[i]);
	}
	TEXT_APPEND(failure.message, "; in the end x=%u and y=%u", outcome.writers[4], outcome.writers[5]);
	round_report_once(round, &failure);
}

/* Every work-item took a ticket, and every party and every step of stress added one to some word. */
static void judge_head(struct round *round, struct shadow_buffer *buffer, const struct litmus_trial *trial,
		       const uint8_t *data)
{
	const uint32_t group_size = round->queues->context->target->group_size;
	const uint32_t racers = trial->test.runs * (trial->test.host_party == LITMUS_NO_HOST ? 2 : 1);
	struct litmus_head *expected = (struct litmus_head *)buffer->shadow;
	for (uint32_t item = 0; item < group_size; item++)
		expected->tickets[item] = trial->tiles;
	memcpy(expected->stress, ((const struct litmus_head *)data)->stress, sizeof expected->stress);
	uint64_t sum = 0;
	for (size_t i = 0; i < LITMUS_STRESS_WORDS; i++)
		sum += expected->stress[i];

	const uint64_t due = 2 * (uint64_t)count_instances(trial->test) +
			     (uint64_t)(trial->tiles * group_size - racers) * LITMUS_STRESS_STEPS;
	if (sum == due)
		return;
	struct failure failure = round_finding(round, "stress");
	failure.expected = known(due);
	failure.actual = known(sum);
	TEXT_FORMAT(failure.message, "the increments that stress memory during %s do not add up", trial->rule->name);
	round_report_once(round, &failure);
}

void litmus_judge(struct round *round, struct shadow_buffer *buffer, const struct litmus_trial *trial, uint8_t *data)
{
	const struct litmus test = trial->test;
	struct outcome allowed[INTERLEAVINGS];
	interleave(trial->rule, allowed);
	uint64_t counts[CORRUPT + 1] = { 0 };
	uint64_t meetings = 0;
	for (uint32_t instance = 0; instance < count_instances(test); instance++) {
		struct outcome outcome;
		const enum outcome_class verdict = classify(trial, allowed, data, instance, &outcome);
		if (verdict >= FORBIDDEN && !round->has_reported) {
			trace_outcome(test, data, instance, verdict == CORRUPT);
			report(round, buffer, trial, instance, outcome, verdict == CORRUPT);
		}
		counts[verdict]++;
		const struct litmus_record *record = litmus_record(data, instance);
		meetings += record->met[0] == 1 || record->met[1] == 1;
		*litmus_record(buffer->shadow, instance) = *record;
		for (uint32_t access = 0; access <= LITMUS_ON_Y; access += LITMUS_ON_Y)
			*litmus_word(buffer->shadow, test, instance, access) =
				*litmus_word(data, test, instance, access);
	}
	judge_head(round, buffer, trial, data);

	/* The stress and the words in between are verified either way, but without a meeting there was no race. */
	shadow_compare(round, buffer, (struct range){ 0, litmus_size(test) }, data,
		       (struct check_label){ .check = "guard", "beside the words of a litmus test" });
	struct counters *tally = &round->tally;
	tally->inconclusive += meetings == 0;
	if (meetings == 0)
		return;
	tally->operations += count_instances(test);
	tally->overlaps += test.host_party == LITMUS_NO_HOST ? 0 : meetings;
	tally->sequential_outcomes += counts[SEQUENTIAL];
	tally->interleaved_outcomes += counts[INTERLEAVED];
	tally->weak_outcomes += counts[WEAK];
}
