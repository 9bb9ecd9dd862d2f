#include "cli/repro/waits.h"

#include <stdlib.h>

#include "base/heap.h"

struct waits waits_begin(const struct slice *slice)
{
	const size_t count = slice->trace->step_count + 1;
	return (struct waits){ slice, heap_zeroed(count, sizeof(bool)), heap_zeroed(count, sizeof(bool)),
			       .visits = heap_zeroed(count, sizeof(uint32_t)) };
}

void waits_end(struct waits *waits)
{
	free(waits->is_over);
	free(waits->was_listed);
	free(waits->visits);
	free(waits->stack.items);
	free(waits->list.items);
}

static bool has_event(const struct slice *slice, uint32_t step)
{
	return step <= slice->last && slice->has_step[step] && slice_step_succeeds(slice, step);
}

static void push_followed(struct waits *waits, uint32_t step)
{
	const struct numbers *follows = &waits->slice->trace->steps[step].follows;
	for (uint32_t i = follows->count; i-- > 0;)
		numbers_add(&waits->stack, follows->items[i]);
}

static bool is_listed(const struct trace *trace, const struct trace_step *step, uint32_t earlier)
{
	return numbers_have(&step->waits, trace->steps[earlier].event);
}

/* What the step lists itself mostly stays listed, even if it should be over: on a faulty driver it may not be. */
static void list_nearest(struct waits *waits, uint32_t number, bool keeps_all_listed)
{
	const struct slice *slice = waits->slice;
	const struct trace_step *step = &slice->trace->steps[number];
	waits->list.count = 0;
	waits->visit++;
	push_followed(waits, number);
	while (waits->stack.count) {
		const uint32_t earlier = waits->stack.items[--waits->stack.count];
		if (waits->visits[earlier] == waits->visit)
			continue;
		waits->visits[earlier] = waits->visit;
		const struct trace_step *command = &slice->trace->steps[earlier];
		const bool stays = keeps_all_listed || (!waits->was_listed[earlier] &&
							(!command->blocks || slice->has_object[command->event]));
		if (!has_event(slice, earlier) && !waits->is_over[earlier])
			push_followed(waits, earlier);
		else if (has_event(slice, earlier) &&
			 (!waits->is_over[earlier] || (stays && is_listed(slice->trace, step, earlier))))
			numbers_add(&waits->list, earlier);
	}
}

/* A driver's fault may depend on the length of a list, or on an event's place in it. */
static void restore_repeats(struct waits *waits, const struct trace_step *step)
{
	const struct trace *trace = waits->slice->trace;
	struct numbers list = { 0 };
	FOR_NUMBERS(event, step->waits)
		if (numbers_have(&waits->list, trace->objects[event].maker))
			numbers_add(&list, trace->objects[event].maker);
	FOR_NUMBERS(earlier, waits->list)
		if (!numbers_have(&list, earlier))
			numbers_add(&list, earlier);
	free(waits->list.items);
	waits->list = list;
}

void waits_list_for_command(struct waits *waits, uint32_t number)
{
	const struct trace *trace = waits->slice->trace;
	const struct trace_step *step = &trace->steps[number];
	list_nearest(waits, number, true);
	bool follows_whole_queue = step->role != ROLE_COMMAND && step->waits.count == 0;
	FOR_NUMBERS(earlier, waits->list)
		follows_whole_queue &= trace->steps[earlier].queue == step->queue;
	uint32_t kept = 0;
	FOR_NUMBERS(earlier, waits->list) {
		const bool is_implied = trace->steps[earlier].queue == step->queue &&
					(follows_whole_queue || !trace->objects[step->queue].is_unordered ||
					 trace->steps[earlier].role == ROLE_BARRIER);
		if (!is_implied || is_listed(trace, step, earlier))
			waits->list.items[kept++] = earlier;
	}
	waits->list.count = kept;
	restore_repeats(waits, step);
}

void waits_list_for_host(struct waits *waits, uint32_t step)
{
	list_nearest(waits, step, false);
	FOR_NUMBERS(earlier, waits->list)
		waits->was_listed[earlier] |= waits->slice->trace->steps[step].role == ROLE_WAIT;
}

void waits_note_over(struct waits *waits, uint32_t step)
{
	numbers_add(&waits->stack, step);
	while (waits->stack.count) {
		const uint32_t earlier = waits->stack.items[--waits->stack.count];
		if (!waits->is_over[earlier])
			push_followed(waits, earlier);
		waits->is_over[earlier] = true;
	}
}
