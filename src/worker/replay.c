#include "worker/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "harness/borrow.h"
#include "harness/repro/script.h"
#include "model/run.h"
#include "opencl/trace/trace.h"
#include "worker/channel.h"
#include "worker/crash_marker.h"
#include "worker/workload_selection.h"

void replay_begin(const struct worker *worker)
{
	const char *path = worker->assignment.trace_path;
	if (*path && trace_open(path) < 0)
		channel_send_sentence(MESSAGE_INCOMPLETE, "cannot write %s: %m", path);
	trace_enter_thread(0);
}

bool replay_needs_stand_ins(const struct worker *worker)
{
	const struct assignment *assignment = &worker->assignment;
	for (size_t i = 0; i < assignment->replay_count; i++)
		if (strcmp(assignment->replay[i].kind, plain_buffer.name) == 0)
			return plan_has_background_load(&assignment->plan, &worker->context.target->device);
	return false;
}

/* Of a whole round, which may have tens of thousands of steps, only their number is of use. */
static void send_script(const struct round *round, const struct script *script, const struct replay_round *entry)
{
	if (!entry->keep[0]) {
		channel_send(&(struct message){ MESSAGE_SCRIPT, .script.step_count = script->step_count });
		return;
	}
	char text[SENTENCE_SIZE];
	json_auto_t *steps = json_array();
	for (uint32_t i = 0; i < script->step_count; i++) {
		script_describe_step(script, &script->steps[i], text);
		json_array_append_new(steps, json_string(text));
	}
	TEXT_FORMAT(text, "round %" PRIu64 " of svmsoak's workload %s on %s memory, with the seed 0x%" PRIx64,
		    round->number, round->workload, round->kind->name, round->state->plan->seed.value);
	char *program = script_as_c(script, round->queues->context->target, text);
	channel_send(&(struct message){ MESSAGE_SCRIPT, .script = { script->step_count, steps, program } });
	free(program);
}

static int run_as_script(struct round *round, const struct workload *workload, const struct replay_round *entry)
{
	struct script script = { .tape = NO_BLOCK };
	workload->write_script(round, &script);
	if (*entry->keep)
		script_select(&script, entry->keep);
	int r = 0;
	if (entry->describe) {
		send_script(round, &script, entry);
	} else {
		r = kernel_prepare(round->queues, shadow_kernels[0]);
		for (uint32_t i = 0; i < script.block_count; i++)
			round->queues->activity->bulk_bytes += script.blocks[i].size;
		if (r == 0)
			r = script_run(round, &script);
	}
	script_clear(&script);
	return r;
}

static int run_part(struct worker *worker, const struct workload *workload, struct round round,
		    const struct replay_round *entry)
{
	round_begin(&round);
	const int r = entry->as_script ? run_as_script(&round, workload, entry) : workload->run(&round);
	round_end(&round);
	if (r == -ENOMEM)
		channel_send_sentence(MESSAGE_INCOMPLETE, "%s on %s memory was refused an allocation", round.workload,
				      round.kind->name);
	return r == -EIO ? r : 0;
}

struct repetition {
	struct worker *worker;
	const struct workload *workload;
	const struct memory_kind *kind;
	const struct replay_round *entry;
	uint64_t failures_before;
	uint64_t deadline;
	sem_t finished;
};

struct repeating_thread {
	struct repetition *repetition;
	pthread_t thread;
	uint32_t number;
	struct queues queues;
};

static bool has_failed_again(const struct repetition *repetition)
{
	return repetition->worker->stats.failure_count != repetition->failures_before;
}

static int run_entry(const struct repetition *repetition, const struct memory_kind *kind, uint64_t number,
		     struct queues *queues)
{
	struct worker *worker = repetition->worker;
	const struct workload *workload = repetition->workload;
	const struct replay_round *entry = repetition->entry;
	trace_begin_round();
	/* In a turn of its own, `heat` steers its arithmetic as it did in the run. */
	struct round round = { .state = &worker->state,
			       .queues = queues,
			       .workload = workload->name,
			       .kind = kind,
			       .number = number,
			       .own_turn = 1 };
	if (!workload->covers_resident)
		return run_part(worker, workload, round, entry);
	/* The whole round, since this time the faulty memory may lie in another block. */
	int r = 0;
	for (; round.part < resident_count_chunks(worker->state.resident, kind) && r == 0; round.part++)
		r = run_part(worker, workload, round, entry);
	return r;
}

static int repeat_once(const struct repetition *repetition, uint64_t count, struct queues *queues)
{
	const struct worker *worker = repetition->worker;
	const size_t kinds = worker->state.kind_count;
	const struct memory_kind *other = worker->state.kinds[count % kinds];
	/* What an earlier round has left in a queue or a kernel object may spoil only a round on another kind. */
	if (repetition->entry->among_kinds && workload_selection_includes(worker, repetition->workload, other) &&
	    run_entry(repetition, other, count / kinds, queues) < 0)
		return -EIO;
	/* A steered round has other operands than it had in the run anyway, so new ones are the better chance. */
	const uint64_t number = repetition->entry->round + (repetition->workload->is_steered ? count : 0);
	return run_entry(repetition, repetition->kind, number, queues);
}

static void *repeat_until_deadline(void *argument)
{
	struct repeating_thread *self = argument;
	struct repetition *repetition = self->repetition;
	struct worker *worker = repetition->worker;
	struct activity *activity = &worker->heartbeat->slots[self->number];
	crash_marker_enter_thread(activity);
	trace_enter_thread(self->number);
	activity_set_state(activity, ACTIVITY_BUSY);
	int r = queues_open(&self->queues, &worker->context, activity);
	self->queues.number = self->number;
	uint64_t count = 0;
	while (r == 0 && !has_failed_again(repetition) && clock_usec() < repetition->deadline &&
	       !worker->state.stopping && !trace_is_full())
		r = repeat_once(repetition, count++, &self->queues);
	if (r == 0)
		queues_close(&self->queues);
	trace_leave_thread();
	activity_set_state(activity, ACTIVITY_IDLE);
	sem_post(&repetition->finished);
	return NULL;
}

/* After a broken context other threads may still be in the driver, so what they use is then never freed. */
static int repeat_on_threads(struct repetition shared)
{
	struct worker *worker = shared.worker;
	const uint32_t wanted = shared.workload->runs_alone ? 1 : (uint32_t)shared.entry->threads;
	static struct repetition repetition;
	static struct repeating_thread *threads;
	repetition = shared;
	repetition.deadline = clock_usec() + shared.entry->usec;
	sem_init(&repetition.finished, 0, 0);
	threads = heap_zeroed(wanted, sizeof *threads);
	uint32_t started = 0;
	for (; started < wanted; started++) {
		threads[started].repetition = &repetition;
		threads[started].number = started + 1;
		if (pthread_create(&threads[started].thread, NULL, repeat_until_deadline, &threads[started]) != 0)
			break;
	}
	if (started < wanted)
		channel_send_sentence(MESSAGE_HOST_TROUBLE, "the host would start only %u of the %u threads", started,
				      wanted);

	activity_set_state(worker->queues.activity, ACTIVITY_IDLE);
	for (uint32_t ended = 0; ended < started && !worker->context.broken;)
		ended += sem_wait(&repetition.finished) == 0;
	activity_set_state(worker->queues.activity, ACTIVITY_BUSY);
	if (worker->context.broken)
		return -EIO;
	for (uint32_t i = 0; i < started; i++)
		pthread_join(threads[i].thread, NULL);
	free(threads);
	return 0;
}

static const char *find_skip_reason(const struct worker *worker, const struct workload *workload,
				    const struct memory_kind *kind, const struct replay_round *entry)
{
	if (strcmp(entry->workload, BACKGROUND_WORKLOAD) == 0)
		return "the length of its kernels follows the card; run the workload compute instead";
	if (!workload || !kind || !workload_selection_includes(worker, workload, kind))
		return "this device or this build of svmsoak does not offer it";
	if (entry->as_script && !workload->write_script)
		return "only rounds of fill, copy and random are lists of commands";
	if (workload->covers_resident && resident_count_chunks(worker->state.resident, kind) == 0)
		return "there is no memory of that kind";
	return workload_selection_budget_skip_reason(worker, workload,
						     borrow_limit(worker->state.resident, worker->context.target));
}

static int replay_entry(struct worker *worker, const struct replay_round *entry)
{
	const struct workload *const *workload = workloads;
	while (*workload && strcmp(entry->workload, (*workload)->name) != 0)
		workload++;
	const struct memory_kind *kind = NULL;
	for (size_t k = 0; k < worker->state.kind_count; k++)
		kind = strcmp(entry->kind, worker->state.kinds[k]->name) == 0 ? worker->state.kinds[k] : kind;
	const char *skip_reason = find_skip_reason(worker, *workload, kind, entry);
	if (skip_reason || !kind) {
		channel_send_sentence(MESSAGE_INCOMPLETE, "%s on %s memory cannot be repeated: %s", entry->workload,
				      entry->kind, skip_reason);
		return 0;
	}

	const struct repetition repetition = { worker, *workload, kind, entry,
					       .failures_before = worker->stats.failure_count };
	int r = entry->threads ? repeat_on_threads(repetition) : 0;
	for (uint64_t try = 0; try < entry->tries && r == 0 && !has_failed_again(&repetition); try++)
		r = run_entry(&repetition, kind, entry->round, &worker->queues);
	if (r == 0 && (*workload)->is_steered && !has_failed_again(&repetition))
		channel_send_sentence(MESSAGE_INCOMPLETE, "a round of %s alone does not heat the card as the run did",
				      (*workload)->name);
	return r;
}

int replay_run(struct worker *worker)
{
	int r = 0;
	for (size_t i = 0; i < worker->assignment.replay_count && r == 0 && !worker->state.stopping; i++)
		r = replay_entry(worker, &worker->assignment.replay[i]);
	return r;
}
