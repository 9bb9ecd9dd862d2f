#include "cli/repro/trace_links.h"

#include <stdlib.h>

#include "base/heap.h"

struct object_state {
	uint32_t barrier;     /* of a queue: the last command that all later ones follow */
	struct numbers since; /* and its commands after that one */
	bool is_set;          /* of a user event */
	bool is_tainted;
};

struct linker {
	struct trace *trace;
	struct object_state *states;
	struct numbers unset; /* user events */
};

static void link_to_queue(const struct linker *linker, uint32_t number)
{
	struct trace_step *step = &linker->trace->steps[number];
	struct object_state *queue = &linker->states[step->queue];
	const bool follows_all = step->role != ROLE_COMMAND && step->waits.count == 0;
	if (queue->barrier)
		numbers_add(&step->follows, queue->barrier);
	for (uint32_t i = 0; follows_all && i < queue->since.count; i++)
		numbers_add(&step->follows, queue->since.items[i]);
	if (step_is_refused(step))
		return;
	if (follows_all)
		queue->since.count = 0;
	if (step->role == ROLE_FINISH)
		return;
	if (step->role == ROLE_BARRIER || !linker->trace->objects[step->queue].is_unordered)
		queue->barrier = number;
	if (queue->barrier != number || (step->waits.count && linker->trace->objects[step->queue].is_unordered))
		numbers_add(&queue->since, number);
}

/* Without its gate a command would run before the host's steps that come between, so it needs the gate. */
static void inherit_gates(const struct linker *linker, struct trace_step *step)
{
	FOR_NUMBERS(earlier, step->follows)
		FOR_NUMBERS(gate, linker->trace->steps[earlier].gates)
			if (!linker->states[gate].is_set && !numbers_have(&step->gates, gate)) {
				numbers_add(&step->gates, gate);
				numbers_add(&step->uses, gate);
			}
}

static bool writes_memory(const struct trace *trace, const struct trace_step *step)
{
	for (uint32_t i = 0; i < step->access_count; i++)
		if (access_writes(&step->accesses[i]) && trace->objects[step->accesses[i].object].bytes)
			return true;
	return false;
}

static void link_user_events(struct linker *linker, uint32_t number)
{
	struct trace *trace = linker->trace;
	struct trace_step *step = &trace->steps[number];
	uint32_t still_unset = 0;
	FOR_NUMBERS(gate, linker->unset) {
		const bool sets = numbers_have(&step->ends, gate);
		if (sets && step->role == ROLE_CALLBACK)
			FOR_NUMBERS(earlier, step->follows)
				numbers_add(&trace->steps[trace->objects[gate].maker].follows, earlier);
		linker->states[gate].is_set = sets;
		if (!sets)
			linker->unset.items[still_unset++] = gate;
		if (step->thread == trace->steps[trace->objects[gate].maker].thread && writes_memory(trace, step) &&
		    linker->states[gate].since.count && !numbers_have(&step->gates, gate)) {
			step->runs_before_gated = true;
			numbers_add(&trace->objects[gate].companions, number);
		}
	}
	linker->unset.count = still_unset;
	FOR_NUMBERS(gate, step->gates)
		numbers_add(&linker->states[gate].since, number);
	if (step->role == ROLE_USER_EVENT) {
		numbers_add(&linker->unset, step->event);
		numbers_add(&step->gates, step->event);
	}
}

static void spread_taint(const struct linker *linker, struct trace_step *step)
{
	step->is_tainted = step->is_impossible || step->is_invalid;
	FOR_NUMBERS(object, step->uses)
		step->is_tainted |= linker->trace->steps[linker->trace->objects[object].maker].is_tainted;
	for (uint32_t i = 0; i < step->access_count; i++)
		step->is_tainted |=
			!access_writes(&step->accesses[i]) && linker->states[step->accesses[i].object].is_tainted;
	for (uint32_t i = 0; i < step->access_count && step->is_tainted && !step_is_refused(step); i++)
		linker->states[step->accesses[i].object].is_tainted |= access_writes(&step->accesses[i]);
}

static void link_step(struct linker *linker, uint32_t number)
{
	struct trace *trace = linker->trace;
	struct trace_step *step = &trace->steps[number];
	FOR_NUMBERS(event, step->waits)
		numbers_add(&step->follows, trace->objects[event].maker);
	if (step_is_command(step) || step->role == ROLE_FINISH)
		link_to_queue(linker, number);
	if (step_is_command(step))
		inherit_gates(linker, step);
	/* With an empty list, a marker would wait for its whole queue. */
	if ((step->role == ROLE_MARKER || step->role == ROLE_BARRIER) && step->waits.count)
		numbers_add(&step->uses, step->waits.items[0]);
	if (step->role == ROLE_AWAIT)
		FOR_NUMBERS(callback, step->uses)
			numbers_add(&trace->objects[callback].companions, number);
	link_user_events(linker, number);
	spread_taint(linker, step);
}

void trace_link(struct trace *trace)
{
	struct linker linker = { trace, .states = heap_zeroed(trace->object_count + 1, sizeof *linker.states) };
	trace->objects[0].maker = 0;
	for (uint32_t number = 1; number <= trace->step_count; number++)
		link_step(&linker, number);
	for (uint32_t i = 0; i <= trace->object_count; i++)
		free(linker.states[i].since.items);
	free(linker.states);
	free(linker.unset.items);
}
