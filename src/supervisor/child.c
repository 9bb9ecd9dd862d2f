#include "supervisor/child.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"
#include "supervisor/hang_detector.h"
#include "supervisor/host_trouble.h"
#include "supervisor/spawn.h"
#include "supervisor/worker_output.h"

#define POLL_INTERVAL (200 * MSEC)
#define STOP_TIMEOUT (5 * SECOND)
#define EXIT_TIMEOUT (3 * SECOND)
#define DEATH_TIMEOUT (30 * SECOND) /* the kernel takes its time over tens of GiB of pinned memory */
#define MAX_MESSAGE (4 * MIB)
#define READ_SIZE (64 * KIB)

struct child {
	sd_event *loop;
	const struct child_listener *listener;
	void *owner;
	struct spawned process;
	sd_event_source *on_readable;
	sd_event_source *on_output;
	sd_event_source *on_exit;
	sd_event_source *timer;

	char *input;
	size_t input_length;
	struct worker_output output;
	uint64_t oom_kills_at_start;
	bool has_host_trouble;
	bool device_was_found;

	struct hang_detector detector;
	uint64_t hang_timeout_usec;
	uint64_t last_poll;
	struct process_usage usage; /* at the last poll */
	bool is_soaking;
	bool stopping;
	uint64_t stopping_since;
	bool ended;
	bool ended_clean; /* it has verified everything, but the driver can still crash or hang at exit */
	uint64_t usec_since_end;
};

static void kill_process(const struct child *child)
{
	kill(-child->process.pid, SIGKILL);
}

static void release(struct child *child)
{
	sd_event_source_disable_unref(child->on_readable);
	sd_event_source_disable_unref(child->on_output);
	sd_event_source_disable_unref(child->timer);
	sd_event_source_unref(child->on_exit);
	spawned_release(&child->process);
	free(child->input);
	free(child);
}

void child_discard(struct child *child)
{
	if (!child)
		return;
	kill_process(child);
	/* The loop still reaps it, whenever it dies. */
	sd_event_source_set_userdata(child->on_exit, NULL);
	sd_event_source_set_floating(child->on_exit, true);
	release(child);
}

static void tell_gone(struct child *child, void (*free_child)(struct child *child))
{
	const struct child_listener *listener = child->listener;
	void *owner = child->owner;
	if (!listener->gone)
		sd_event_exit(child->loop, 0);
	free_child(child);
	if (listener->gone)
		listener->gone(owner);
}

static int on_output(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct child *child = userdata;
	return worker_output_read(&child->output, fd) ? 0 : sd_event_source_set_enabled(source, SD_EVENT_OFF);
}

static bool is_host_trouble(struct child *child, struct failure *failure, bool got_sigkill)
{
	worker_output_read(&child->output, child->process.output);
	const struct host_evidence evidence = {
		.recent_output = worker_output_recent(&child->output),
		.heartbeat = child->process.heartbeat,
		.address_space = child->usage.address_space,
		.got_sigkill = got_sigkill,
		.device_was_found = child->device_was_found,
		.oom_kills_at_start = child->oom_kills_at_start,
		.cpu_seconds = spawned_usage(&child->process).cpu_ticks / (uint64_t)sysconf(_SC_CLK_TCK),
	};
	/* The fresh context that follows a failed call meets the same limit. */
	if (child->has_host_trouble && strcmp(failure->check, "device.fresh_context") == 0)
		return true;
	const bool is_explained = host_trouble_explain(&evidence, failure);
	child->has_host_trouble |= is_explained;
	return is_explained;
}

static void end(struct child *child, struct child_ending *ending)
{
	child->ended = true;
	child->ended_clean = ending->end.clean;
	sd_event_source_set_enabled(child->on_readable, SD_EVENT_OFF);
	ending->highest_round = hang_detector_highest_round(&child->detector);
	child->listener->ended(child->owner, ending);
}

static bool is_sent_from_outside(int signal)
{
	return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

/* `signal` is the one that it died of, or 0. */
static void end_with_failure(struct child *child, enum child_fate fate, int slot, int signal, struct failure failure)
{
	struct child_ending ending = { .fate = fate,
				       .failure = failure,
				       .killed_from_outside = is_sent_from_outside(signal) };
	ending.is_host_trouble = is_host_trouble(child, &failure, signal == SIGKILL);
	if (signal == SIGKILL)
		TEXT_APPEND(ending.failure.message, ", perhaps for want of host memory");
	hang_detector_describe(&child->detector, slot, &ending.failure);
	/* Where the threads were says nothing of a limit, and would make each death's reason a new one. */
	if (ending.is_host_trouble)
		TEXT_COPY(ending.failure.message, failure.message);
	kill_process(child);
	worker_output_lines(&child->output, ending.failure.standard_error, sizeof ending.failure.standard_error);
	end(child, &ending);
}

static void end_for_bad_message(struct child *child)
{
	end_with_failure(child, CHILD_FAILED, hang_detector_find_culprit(&child->detector), 0,
			 failure_make("worker.protocol", "the worker sent something that is not a message"));
}

static void take_line(struct child *child, const char *line, size_t length)
{
	struct message message;
	if (message_decode(&message, json_loadb(line, length, JSON_REJECT_DUPLICATES, NULL)) < 0)
		end_for_bad_message(child);
	else if (message.type == MESSAGE_END)
		end(child, &(struct child_ending){ .fate = CHILD_FINISHED, .end = message.end });
	else if (child->listener->message && message.type == MESSAGE_FAILURE &&
		 is_host_trouble(child, &message.failure, false))
		child->listener->message(child->owner,
					 &(struct message){ MESSAGE_HOST_TROUBLE, .text = message.failure.message });
	else if (child->listener->message)
		child->listener->message(child->owner, &message);
	message_clear(&message);
}

/* Returns whether there may be more. */
static bool read_some(struct child *child)
{
	child->input = heap_resize(child->input, child->input_length + READ_SIZE, 1);
	const ssize_t count = recv(child->process.socket, child->input + child->input_length, READ_SIZE, MSG_DONTWAIT);
	if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
		sd_event_source_set_enabled(child->on_readable, SD_EVENT_OFF);
	if (count <= 0)
		return false;

	const char *line = child->input;
	const char *limit = child->input + child->input_length + count;
	for (const char *newline; !child->ended && (newline = memchr(line, '\n', (size_t)(limit - line)));
	     line = newline + 1)
		take_line(child, line, (size_t)(newline - line));
	child->input_length = (size_t)(limit - line);
	memmove(child->input, line, child->input_length);
	if (!child->ended && child->input_length > MAX_MESSAGE)
		end_for_bad_message(child);
	return !child->ended;
}

static void read_what_is_left(struct child *child)
{
	while (!child->ended && read_some(child))
		continue;
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	read_some(userdata);
	return 0;
}

static void end_for_exit(struct child *child, const siginfo_t *info)
{
	const bool exited = info->si_code == CLD_EXITED;
	const int signal = exited ? 0 : info->si_status;
	/* Batch systems end a job by signalling all of its processes at once. */
	const bool stopped_with_us = child->stopping && signal != SIGKILL && is_sent_from_outside(signal);
	end_with_failure(
		child, stopped_with_us ? CHILD_ABANDONED : CHILD_FAILED, hang_detector_find_culprit(&child->detector),
		signal,
		exited ? failure_make("worker.exit", "the worker exited unasked, with status %d", info->si_status)
		       : failure_make("worker.signal", "the worker was killed by signal %d (%s)", signal,
				      strsignal(signal)));
}

static int on_exited(sd_event_source *source, const siginfo_t *info, void *userdata)
{
	struct child *child = userdata;
	if (!child) {
		sd_event_source_set_floating(source, false);
		return 0;
	}
	/* Kill any compiler that it left running. It is not reaped yet, so its group id cannot have been reused. */
	kill_process(child);
	read_what_is_left(child);
	worker_output_read(&child->output, child->process.output);
	const bool faulted = info->si_code != CLD_EXITED && !is_sent_from_outside(info->si_status);
	if (!child->ended || (child->ended_clean && faulted))
		end_for_exit(child, info);
	tell_gone(child, release);
	return 0;
}

static void end_for_hang(struct child *child, int slot)
{
	end_with_failure(child, CHILD_FAILED, slot, 0,
			 failure_make("worker.progress", "a thread made no progress within the hang_timeout of %s",
				      units_exact_duration(child->hang_timeout_usec).text));
}

static void check_for_hang(struct child *child, uint64_t elapsed)
{
	const struct process_usage before = child->usage;
	child->usage = spawned_usage(&child->process);
	child->usage.address_space = child->usage.address_space ? child->usage.address_space : before.address_space;
	const bool is_compiling = hang_detector_sees_compiler(&child->detector) && !child->stopping &&
				  child->usage.cpu_ticks != before.cpu_ticks;
	hang_detector_poll(&child->detector, elapsed, child->hang_timeout_usec, is_compiling);

	const int hung = hang_detector_find_hung(&child->detector, child->hang_timeout_usec);
	const bool stop_is_overdue = child->stopping && clock_usec() >= child->stopping_since + STOP_TIMEOUT;
	const int slow = stop_is_overdue ? hang_detector_find_hung(&child->detector, STOP_TIMEOUT) : NO_SLOT;
	if (hung == NO_SLOT && slow == NO_SLOT)
		return;
	read_what_is_left(child);
	if (child->ended)
		return;
	if (hung != NO_SLOT)
		end_for_hang(child, hung);
	else
		end_with_failure(child, CHILD_ABANDONED, slow, 0,
				 failure_make("worker.stop",
					      "the worker was killed, as it made no progress for %s when told to stop",
					      units_exact_duration(STOP_TIMEOUT).text));
}

static uint64_t timeout_after_end(const struct child *child)
{
	if (child->stopping || !child->is_soaking)
		return EXIT_TIMEOUT;
	return child->ended_clean ? larger(child->hang_timeout_usec, EXIT_TIMEOUT) : DEATH_TIMEOUT;
}

static int on_timer(sd_event_source *source, uint64_t now, void *userdata)
{
	/* If we were suspended, the worker may have been too, so a long gap between two polls counts as a short one. */
	struct child *child = userdata;
	const uint64_t gap = clock_usec() - child->last_poll;
	const uint64_t elapsed = smaller(gap, 2 * POLL_INTERVAL);
	child->last_poll += gap;
	child->process.heartbeat->supervisor_seen_usec = child->last_poll;
	if (child->process.heartbeat->is_frozen)
		kill(child->process.pid, SIGCONT);

	if (child->ended)
		child->usec_since_end += elapsed;
	else
		check_for_hang(child, elapsed);
	if (child->ended_clean && !child->stopping && child->usec_since_end >= timeout_after_end(child))
		end_for_hang(child, 0);
	if (child->usec_since_end < timeout_after_end(child))
		loop_after(child->loop, &child->timer, POLL_INTERVAL, on_timer, child);
	else
		tell_gone(child, child_discard);
	return 0;
}

int child_start(sd_event *loop, const char *mode, uint64_t hang_timeout_usec, const struct child_listener *listener,
		void *owner, struct child **result, struct error *error)
{
	struct spawned process;
	const int r = spawn_worker(mode, &process, error);
	if (r < 0)
		return r;

	struct child *child = heap_zeroed(1, sizeof *child);
	*child = (struct child){
		.loop = loop,
		.listener = listener,
		.owner = owner,
		.process = process,
		.detector = { .heartbeat = process.heartbeat },
		.hang_timeout_usec = hang_timeout_usec,
		.last_poll = clock_usec(),
		.oom_kills_at_start = host_oom_kills(),
		.is_soaking = strcmp(mode, "soak") == 0,
	};
	loop_require(sd_event_add_io(loop, &child->on_readable, process.socket, EPOLLIN, on_readable, child));
	loop_require(sd_event_add_io(loop, &child->on_output, process.output, EPOLLIN, on_output, child));
	loop_require(sd_event_add_child(loop, &child->on_exit, process.pid, WEXITED, on_exited, child));
	loop_after(loop, &child->timer, POLL_INTERVAL, on_timer, child);
	*result = child;
	return 0;
}

int child_run(const char *mode, uint64_t hang_timeout_usec, const struct message *first,
	      const struct child_listener *listener, void *owner, struct error *error)
{
	sd_event *loop = NULL;
	struct child *child = NULL;
	int r = loop_open(&loop, error);
	if (r == 0)
		r = child_start(loop, mode, hang_timeout_usec, listener, owner, &child, error);
	if (r == 0 && first)
		child_send(child, first);
	if (r == 0)
		loop_require(sd_event_loop(loop));
	sd_event_unref(loop);
	return r;
}

/* Our messages are few and fit the socket's buffer. A send fails only if the worker is dead, which on_exited() sees. */
void child_send(const struct child *child, const struct message *message)
{
	message_send(child->process.socket, message, MSG_DONTWAIT);
}

void child_expect_device(struct child *child)
{
	child->device_was_found = true;
}

pid_t child_pid(const struct child *child)
{
	return child->process.pid;
}

uint64_t child_highest_round(const struct child *child)
{
	return hang_detector_highest_round(&child->detector);
}

bool child_is_stalled(const struct child *child)
{
	return hang_detector_find_hung(&child->detector, STOP_TIMEOUT) != NO_SLOT;
}

void child_stop(struct child *child)
{
	if (child->stopping)
		return;
	child_send(child, &(struct message){ .type = MESSAGE_STOP });
	child->stopping = true;
	child->stopping_since = clock_usec();
}
