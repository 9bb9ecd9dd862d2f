#include "harness/repro/script.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"

uint32_t script_add_block(struct script *script, const struct memory_kind *kind, uint64_t size)
{
	script->blocks = heap_resize(script->blocks, script->block_count + 1, sizeof *script->blocks);
	script->blocks[script->block_count] = (struct block){ .kind = kind, .size = size };
	return script->block_count++;
}

static bool has_source(const struct step *step)
{
	return step->action == STEP_COPY || step->action == STEP_KERNEL;
}

void script_add_step(struct script *script, struct step step)
{
	if ((script->step_count & (script->step_count - 1)) == 0)
		script->steps = heap_resize(script->steps, larger(1, 2 * (uint64_t)script->step_count), sizeof step);
	step.from = has_source(&step) ? step.from : step.to;
	script->steps[script->step_count++] = step;
}

/* `numbers` has each block's number in the new script, plus 1, once it is there. */
static void copy_step(const struct script *script, struct step step, struct script *chosen, uint32_t *numbers)
{
	uint32_t *const ends[] = { &step.to, &step.from };
	for (size_t end = 0; end < COUNT_OF(ends); end++) {
		const uint32_t old = *ends[end];
		if (!numbers[old])
			numbers[old] = 1 + script_add_block(chosen, script->blocks[old].kind, script->blocks[old].size);
		*ends[end] = numbers[old] - 1;
		chosen->tape = old == script->tape ? *ends[end] : chosen->tape;
	}
	script_add_step(chosen, step);
}

void script_select(struct script *script, const char *keep)
{
	struct script chosen = { .is_in_order = script->is_in_order, .tape = NO_BLOCK };
	uint32_t *numbers = heap_zeroed(script->block_count, sizeof *numbers);
	const struct step *dropped_check = NULL;
	for (uint32_t i = 0; i < script->step_count && keep[i]; i++) {
		const struct step *step = &script->steps[i];
		/* Only a check orders two writes to the same bytes of the tape, so one between them has to stay. */
		if (keep[i] == '1' && step->to == script->tape) {
			if (dropped_check && step->action != STEP_CHECK)
				copy_step(script, *dropped_check, &chosen, numbers);
			dropped_check = NULL;
		}
		if (keep[i] == '1')
			copy_step(script, *step, &chosen, numbers);
		else if (step->action == STEP_CHECK && chosen.tape != NO_BLOCK)
			dropped_check = step;
	}
	free(numbers);
	script_clear(script);
	*script = chosen;
}

void script_clear(struct script *script)
{
	free(script->blocks);
	free(script->steps);
	*script = (struct script){ .tape = NO_BLOCK };
}

static bool ends_all_waiting(const struct step *step)
{
	return step->action == STEP_CHECK || step->action == STEP_REPLACE;
}

uint32_t script_dependencies(const struct script *script, uint32_t step, uint32_t *earlier)
{
	const struct step *later = &script->steps[step];
	/* Going back, a block is settled once its last writer has been found. */
	bool to_is_settled = later->to == script->tape;
	bool from_is_settled = later->from == later->to;
	uint32_t count = 0;
	for (uint32_t i = step; i-- > 0 && !script->is_in_order && !ends_all_waiting(&script->steps[i]);) {
		const struct step *other = &script->steps[i];
		if ((!to_is_settled && (other->to == later->to || other->from == later->to)) ||
		    (!from_is_settled && other->to == later->from))
			earlier[count++] = i;
		to_is_settled |= other->to == later->to;
		from_is_settled |= other->to == later->from;
	}
	return count;
}

bool script_host_waits(const struct script *script, const struct step *step)
{
	if (step->action == STEP_HOST_ACCESS)
		return !step->maps;
	/* USM's copy call does not know SVM, and may take it for plain host memory. */
	if (step->action == STEP_COPY && step->to != script->tape &&
	    memory_kind_is(script->blocks[step->to].kind, FAMILY_USM) !=
		    memory_kind_is(script->blocks[step->from].kind, FAMILY_USM))
		return true;
	return (step->to != script->tape && script->blocks[step->to].kind == &host_memory) ||
	       script->blocks[step->from].kind == &host_memory;
}

void script_describe_step(const struct script *script, const struct step *step, char *text)
{
	static const char *const verbs[] = {
		"fill", "copy", "run a kernel on", "touch from the host", "migrate", "free and replace", "check"
	};
	text_format(text, SENTENCE_SIZE, "%s", verbs[step->action]);
	if (!ends_all_waiting(step))
		text_append(text, SENTENCE_SIZE, " %" PRIu64 " byte%s %s 0x%" PRIx64 " of", step->range.length,
			    text_plural(step->range.length), step->action == STEP_COPY ? "to" : "at",
			    step->range.offset);
	text_append(text, SENTENCE_SIZE, " block %u (%s)", step->to, script->blocks[step->to].kind->name);
	if (has_source(step))
		text_append(text, SENTENCE_SIZE, " from 0x%" PRIx64 " of block %u (%s)", step->from_offset, step->from,
			    script->blocks[step->from].kind->name);
	if (step->action == STEP_FILL)
		text_append(text, SENTENCE_SIZE, " with a pattern of %u", step->pattern_size);
	if (step->has_form) {
		text_append(text, SENTENCE_SIZE, ", launched ");
		launch_form_describe(step->form, text, SENTENCE_SIZE);
	}
	if (step->through_buffers)
		text_append(text, SENTENCE_SIZE, ", through sub-buffers");
	if (step->behind_marker)
		text_append(text, SENTENCE_SIZE, ", behind a marker");
	if (step->blocking)
		text_append(text, SENTENCE_SIZE, ", blocking");
	if (!script->is_in_order && step->action != STEP_CHECK)
		text_append(text, SENTENCE_SIZE, ", on queue %u", step->queue);
}
