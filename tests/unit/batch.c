#include "workloads/transfer/batch.h"

#include "unit.h"

static struct plan plan;
static struct device_state device_state = { .plan = &plan };
static struct round some_round = { .state = &device_state };
static struct batch batch;

static void assert_legal_layout(const struct batch_request *request)
{
	assert_true(batch.size <= request->room);
	assert_true(batch.image.overlay_count > 0);
	uint64_t end = 0;
	for (uint32_t i = 0; i < batch.image.overlay_count; i++) {
		const struct overlay *range = &batch.overlays[i];
		assert_true(range->length > 0 && (plan.max_size == 0 || range->length <= plan.max_size));
		assert_true(range->span.begin % range->span.period == 0 && range->length % range->span.period == 0);
		assert_true(i == 0 || range->span.begin > end);
		end = range->span.begin + range->length;
		assert_true(batch.image.canary_offset < range->span.begin || batch.image.canary_offset >= end);
	}
	assert_true(end <= batch.size && batch.image.canary_offset < batch.size);
}

static void layouts_are_legal_whatever_the_limits(void **state)
{
	struct rng *rng = &some_round.rng;
	for (uint64_t number = 0; number < 4000; number++) {
		plan.max_size = rng_one_in(rng, 2) ? 0 : rng_size(rng, GIB);
		some_round.number = number;
		const struct batch_request request = { batch_size_class(&some_round),
						       32 * KIB + rng_size(rng, 16 * GIB), rng_one_in(rng, 2) ? 1 : 128,
						       false };
		batch_lay_out(&batch, &some_round, &request);
		assert_legal_layout(&request);
	}
}

static void layouts_reach_the_edges(void **state)
{
	static const uint64_t edges[] = { 1,           63,          65,           4095,
					  4096,        4097,        64 * KIB - 1, 64 * KIB + 1,
					  2 * MIB - 1, 2 * MIB + 1, 16 * MIB - 1, 16 * MIB + 1,
					  256 * MIB };
	bool seen[COUNT_OF(edges)] = { false };
	bool first_byte = false;
	bool last_byte = false;
	plan.max_size = 0;
	for (uint64_t number = 0; number < 20000; number++) {
		some_round.number = number;
		const enum size_class size_class = number < 1000 ? batch_size_class(&some_round) : ONE_LARGE_COMMAND;
		batch_lay_out(&batch, &some_round, &(struct batch_request){ size_class, GIB, 1, false });
		for (const struct overlay *range = batch.overlays; range < batch.overlays + batch.image.overlay_count;
		     range++) {
			for (size_t i = 0; i < COUNT_OF(edges); i++)
				seen[i] |= range->length == edges[i];
			first_byte |= range->span.begin == 0;
			last_byte |= range->span.begin + range->length == batch.size;
		}
	}
	assert_null(memchr(seen, false, sizeof seen));
	assert_true(first_byte && last_byte);
}

static void image_is_what_plain_fills_and_copies_leave(void **state)
{
	uint8_t memory[64];
	uint8_t source[64];
	for (size_t i = 0; i < sizeof memory; i++) {
		memory[i] = (uint8_t)(stream_word(1, i / 8) >> i % 8 * 8);
		source[i] = (uint8_t)(stream_word(2, i / 8) >> i % 8 * 8);
	}
	for (size_t i = 2; i < 6; i += 2)
		memcpy(memory + i, source, 2);
	memcpy(memory + 7, source + 1, 30);

	const struct span spans[] = { { 0, 1, 0, 0 },  { 2, 2, 0, 2 },       { 6, 1, 0, 0 }, { 7, 2, (uint64_t)-6, 0 },
				      { 37, 1, 0, 0 }, { ALL_ONES, 0, 0, 0 } };
	for (uint64_t offset = 0; offset < sizeof memory; offset += 8) {
		uint32_t cursor = span_search(spans, COUNT_OF(spans) - 1, offset);
		const uint64_t word = image_word(spans, &cursor, offset);
		assert_memory_equal(&word, memory + offset, sizeof word);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(layouts_are_legal_whatever_the_limits),
					    cmocka_unit_test(layouts_reach_the_edges),
					    cmocka_unit_test(image_is_what_plain_fills_and_copies_leave) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
