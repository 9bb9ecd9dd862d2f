#include "cli/repro/slice.h"

#include <stdlib.h>

#include "base/heap.h"

/* Bytes whose last writer is still to be found, going backwards. */
struct need {
	struct byte_range range;
	uint32_t older_writers; /* how many are wanted beyond that one */
};

struct needs {
	struct need *items;
	uint32_t count;
};

struct slicer {
	struct slice *slice;
	struct needs *needs; /* for each object */
	uint32_t older_writers;
	bool ignores_data;
	uint32_t position;
	bool has_added_later_step;
};

static const struct byte_range all_bytes = { 0, UINT64_MAX };

static bool covers(struct need outer, struct need inner)
{
	return outer.range.begin <= inner.range.begin && inner.range.end <= outer.range.end &&
	       outer.older_writers >= inner.older_writers;
}

static void add_need(struct needs *needs, struct need need)
{
	if (need.range.begin >= need.range.end)
		return;
	for (uint32_t i = needs->count; i-- > 0;) {
		if (covers(needs->items[i], need))
			return;
		if (covers(need, needs->items[i]))
			needs->items[i] = needs->items[--needs->count];
	}
	needs->items = heap_resize(needs->items, needs->count + 1, sizeof need);
	needs->items[needs->count++] = need;
}

static void choose_step(struct slicer *slicer, uint32_t number)
{
	if (number == 0 || number > slicer->slice->last || slicer->slice->has_step[number])
		return;
	slicer->slice->has_step[number] = true;
	slicer->has_added_later_step |= number > slicer->position;
}

static void choose_objects(struct slicer *slicer, const struct numbers *objects)
{
	struct slice *slice = slicer->slice;
	FOR_NUMBERS(number, *objects) {
		const struct trace_object *object = &slice->trace->objects[number];
		if (slice->has_object[number])
			continue;
		slice->has_object[number] = true;
		choose_step(slicer, object->maker);
		FOR_NUMBERS(companion, object->companions)
			if (!step_is_refused(&slice->trace->steps[companion]))
				choose_step(slicer, companion);
		/* These are contexts, queues and functions, which name nothing in turn. */
		FOR_NUMBERS(named, object->uses) {
			slice->has_object[named] = true;
			choose_step(slicer, slice->trace->objects[named].maker);
		}
	}
}

/* Moves the needs that the access meets to `met`, counted from its start. */
static void meet_needs(struct needs *needs, const struct trace_access *access, bool replaces, struct needs *met)
{
	const uint64_t end = access->offset + access->length;
	struct needs rest = { 0 };
	for (uint32_t i = needs->count; i-- > 0;) {
		const struct need need = needs->items[i];
		const struct byte_range both = { larger(need.range.begin, access->offset),
						 smaller(need.range.end, end) };
		if (both.begin >= both.end)
			continue;
		add_need(met, (struct need){ { both.begin - access->offset, both.end - access->offset },
					     need.older_writers });
		if (!replaces)
			continue;
		needs->items[i] = needs->items[--needs->count];
		add_need(&rest, (struct need){ { need.range.begin, both.begin }, need.older_writers });
		add_need(&rest, (struct need){ { both.end, need.range.end }, need.older_writers });
		if (need.older_writers)
			add_need(&rest, (struct need){ both, need.older_writers - 1 });
	}
	for (uint32_t i = 0; i < rest.count; i++)
		add_need(needs, rest.items[i]);
	free(rest.items);
}

static void need_inputs(const struct slicer *slicer, const struct trace_step *step, const struct needs *met)
{
	for (const struct trace_access *access = step->accesses; access < step->accesses + step->access_count;
	     access++) {
		struct needs *needs = &slicer->needs[access->object];
		const uint64_t end = access->offset + access->length;
		if (access->token == TOKEN_READS)
			add_need(needs,
				 (struct need){ { access->offset, end }, step->is_check ? slicer->older_writers : 0 });
		for (uint32_t i = 0; i < met->count && access->token == TOKEN_MAPS; i++) {
			const struct need need = met->items[i];
			add_need(needs, (struct need){ { access->offset + need.range.begin,
							 access->offset + smaller(need.range.end, access->length) },
						       need.older_writers });
		}
	}
}

static void visit(struct slicer *slicer, uint32_t number)
{
	struct slice *slice = slicer->slice;
	const struct trace_step *step = &slice->trace->steps[number];
	const bool succeeds = slice_step_succeeds(slice, number);
	struct needs met = { 0 };
	/* What is held back writes later than its place says, so until then the older data counts. */
	for (uint32_t i = 0; i < step->access_count && succeeds; i++)
		if (access_writes(&step->accesses[i]))
			meet_needs(&slicer->needs[step->accesses[i].object], &step->accesses[i],
				   step->accesses[i].token == TOKEN_OVERWRITES && step->gates.count == 0, &met);
	if (step->runs_before_gated && slice->has_step[number])
		add_need(&met, (struct need){ all_bytes, 0 });
	struct byte_range *data = &slice->data[number];
	for (uint32_t i = 0; i < met.count; i++)
		*data = (struct byte_range){ data->end ? smaller(data->begin, met.items[i].range.begin)
						       : met.items[i].range.begin,
					     larger(data->end, met.items[i].range.end) };
	slice->has_step[number] |= met.count > 0;
	if (slice->has_step[number]) {
		if (number != slice->last || !slicer->ignores_data)
			need_inputs(slicer, step, &met);
		choose_objects(slicer, &step->uses);
		if (succeeds)
			choose_objects(slicer, &step->makes);
	}
	/* Nothing tells what such a command writes, so whatever comes later may rest on it. */
	if (step->is_impossible && (slice->has_step[number] || (step_is_command(step) && succeeds)))
		slice->impossible = number;
	free(met.items);
}

bool slice_can_suspect(const struct trace *trace, uint32_t number)
{
	const struct trace_step *step = &trace->steps[number];
	const bool only_waits = step->role == ROLE_FLUSH || step->role == ROLE_FINISH || step->role == ROLE_WAIT ||
				step->role == ROLE_AWAIT;
	return !only_waits && !step->is_tainted && !step->is_check &&
	       (step->status == 0 || step->makes.count + step->ends.count == 0);
}

struct slice slice_make(const struct trace *trace, const struct slice_request *request)
{
	struct slice slice = { trace,
			       request->last,
			       request->symptom,
			       heap_zeroed(request->last + 1, sizeof(bool)),
			       heap_zeroed(trace->object_count + 1, sizeof(bool)),
			       .data = heap_zeroed(request->last + 1, sizeof(struct byte_range)) };
	struct slicer slicer = { &slice, heap_zeroed(trace->object_count + 1, sizeof(struct needs)),
				 .older_writers = request->keeps_old_data, .ignores_data = request->ignores_data };
	FOR_NUMBERS(suspect, request->suspects) {
		choose_step(&slicer, suspect);
		slice.data[suspect] = all_bytes;
	}
	if (request->symptom) {
		choose_step(&slicer, request->symptom->step);
		choose_objects(&slicer, &trace->steps[request->symptom->step].waits);
	}
	do {
		slicer.has_added_later_step = false;
		for (uint32_t i = 0; i <= trace->object_count; i++)
			slicer.needs[i].count = 0;
		for (slicer.position = request->last; slicer.position > 0; slicer.position--)
			visit(&slicer, slicer.position);
	} while (slicer.has_added_later_step);
	for (uint32_t i = 0; i <= trace->object_count; i++)
		free(slicer.needs[i].items);
	free(slicer.needs);
	return slice;
}

void slice_clear(struct slice *slice)
{
	free(slice->has_step);
	free(slice->has_object);
	free(slice->data);
}
