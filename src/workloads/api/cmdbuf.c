#include <errno.h>

#include "base/text.h"
#include "harness/verify/shadow_buffer.h"
#include "harness/workload.h"

enum {
	SHARED_BUFFERS = 2,
	BUFFER_COUNT, /* the last is only an end of copies */
	MAX_COMMANDS = 12,
	MAX_RUNS = 4,
};

static const char header_text[] = {
#include "kernels/transform.h.inc"
	0
};

static const char body_text[] = {
#include "kernels/cmdbuf.cl.inc"
	0
};

static const struct program_source program = { .header = header_text, .body = body_text };
static const struct kernel_source recorded_kernel = { &program, "recorded_transform", sizeof(struct transform),
						      .gives_no_receipt = true };
static const struct kernel_source *const kernels[] = { &recorded_kernel, NULL };

enum recorded_action {
	RECORDED_KERNEL,
	RECORDED_FILL,
	RECORDED_COPY,
	RECORDED_ACTION_COUNT,
};

struct recorded_command {
	enum recorded_action action;
	struct shadow_buffer *to;
	struct range range;
	const struct shadow_buffer *from;
	uint64_t from_offset;
	uint64_t key;
	uint32_t pattern_size;
};

/* What makes each command wait for the one before. */
enum recorded_order {
	BY_SYNC_POINTS,
	BY_BARRIERS,
	BY_QUEUE,
	RECORDED_ORDER_COUNT,
};

struct recording {
	struct round *round;
	const struct command_buffer_functions *functions;
	struct shadow_buffer buffers[BUFFER_COUNT]; /* all of one size */
	struct recorded_command commands[MAX_COMMANDS];
	uint32_t count;
	enum recorded_order order;
	enum queue queue;
	struct command_buffer *handle;
	cl_uint earlier_point;
	cl_uint wait_count;
	cl_uint point;
};

#define RECORD(test, function, ...)                                                                                    \
	QUEUES_CALL_VIA((test)->round->queues, (test)->functions, function, (test)->handle, NULL, NULL, ##__VA_ARGS__, \
			(test)->wait_count, (test)->wait_count ? &(test)->earlier_point : NULL,                        \
			(test)->order == BY_SYNC_POINTS ? &(test)->point : NULL, NULL)

static struct recorded_command choose_command(struct recording *test)
{
	struct rng *rng = &test->round->rng;
	struct recorded_command command = { .action = rng_below(rng, RECORDED_ACTION_COUNT) };
	const uint64_t to = rng_below(rng, command.action == RECORDED_COPY ? BUFFER_COUNT : SHARED_BUFFERS);
	command.to = &test->buffers[to];
	command.from = &test->buffers[(to + 1 + rng_below(rng, BUFFER_COUNT - 1)) % BUFFER_COUNT];
	command.range = rng_range(rng, shadow_whole(command.to));
	if (command.action == RECORDED_FILL)
		command.pattern_size = rng_narrow_for_fill(rng, &command.range);
	command.from_offset = rng_below(rng, command.from->block.size - command.range.length + 1);
	command.key = rng_next(rng);
	return command;
}

static uint8_t pattern_byte(const struct recorded_command *command, uint64_t index)
{
	return (uint8_t)stream_word(command->key, index & (command->pattern_size - 1));
}

/* One kernel object serves every command, so each must keep the arguments that it was recorded with. */
static int record_kernel(struct recording *test, const struct recorded_command *command)
{
	struct queues *queues = test->round->queues;
	const struct transform job = { .length = command->range.length, .key = (uint32_t)command->key };
	const struct launch launch = { .groups = kernel_tiles(job.length, TRANSFORM_TILE_BYTES) };
	const size_t group = kernel_group_size(queues, &recorded_kernel);
	const size_t grid = group * launch.groups;
	cl_kernel kernel = NULL;
	if (kernel_object(queues, &recorded_kernel, &command->to->block, &kernel) < 0 ||
	    block_bind(queues, (struct place){ &command->to->block, command->range.offset }, kernel, 0) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 1, sizeof(cl_mem), NULL) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 2, sizeof(cl_mem), NULL) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 3, sizeof launch, &launch) < 0 ||
	    QUEUES_CALL(queues, clSetKernelArg, kernel, 4, sizeof job, &job) < 0)
		return -EIO;
	const int r = RECORD(test, clCommandNDRangeKernelKHR, kernel, 1, NULL, &grid, &group);
	context_unlock_arguments();
	return r;
}

static int record_command(struct recording *test, const struct recorded_command *command)
{
	uint8_t *to = command->to->block.pointer + command->range.offset;
	if (command->action == RECORDED_KERNEL)
		return record_kernel(test, command);
	if (command->action == RECORDED_COPY)
		return RECORD(test, clCommandSVMMemcpyKHR, to, command->from->block.pointer + command->from_offset,
			      command->range.length);
	_Alignas(WIDEST_ALIGNMENT) uint8_t pattern[WIDEST_ALIGNMENT];
	for (uint32_t i = 0; i < command->pattern_size; i++)
		pattern[i] = pattern_byte(command, i);
	const int r = RECORD(test, clCommandSVMMemFillKHR, to, pattern, command->pattern_size, command->range.length);
	/* A driver that reads the pattern late must find something else. */
	explicit_bzero(pattern, sizeof pattern);
	return r;
}

static int record(struct recording *test)
{
	struct queues *queues = test->round->queues;
	if (queues_select(queues, test->queue) < 0 || queues_select(queues, QUEUE_MAIN) < 0)
		return -EIO;
	cl_int status = CL_SUCCESS;
	activity_enter_call(queues->activity, "clCreateCommandBufferKHR");
	test->handle = test->functions->clCreateCommandBufferKHR(1, &queues->handles[test->queue], NULL, &status);
	int r = context_check(queues->context, queues->activity, status);
	for (uint32_t i = 0; i < test->count && r == 0; i++) {
		test->commands[i] = choose_command(test);
		r = record_command(test, &test->commands[i]);
		if (r == 0 && test->order == BY_BARRIERS)
			r = RECORD(test, clCommandBarrierWithWaitListKHR);
		test->earlier_point = test->point;
		test->wait_count = test->order == BY_SYNC_POINTS;
	}
	return r < 0 ? r : QUEUES_CALL_VIA(queues, test->functions, clFinalizeCommandBufferKHR, test->handle);
}

static void run_on_shadow(struct round *round, const struct recorded_command *command)
{
	uint8_t *bytes = command->to->shadow + command->range.offset;
	if (command->action == RECORDED_COPY)
		memcpy(bytes, command->from->shadow + command->from_offset, command->range.length);
	for (uint32_t i = 0; i < command->range.length && command->action != RECORDED_COPY; i++)
		bytes[i] = command->action == RECORDED_FILL ? pattern_byte(command, i)
							    : transform_byte(bytes[i], 0, (uint32_t)command->key, i);
	round->tally.operations++;
	round->tally.bytes_moved += command->range.length * (command->action == RECORDED_FILL ? 1 : 2);
}

/* Slow kernels on another queue change the blocks first, so that no run can pass on what the one before has left. */
static int enqueue(struct recording *test)
{
	struct round *round = test->round;
	struct queues *queues = round->queues;
	for (size_t i = 0; i < SHARED_BUFFERS; i++)
		if (shadow_transform_whole(round, &test->buffers[i], SLOW_KERNEL_DELAY) < 0)
			return -EIO;
	for (uint32_t i = 0; i < test->count; i++)
		run_on_shadow(round, &test->commands[i]);

	/* Another queue of the same sort may stand in for the one that it was recorded for. */
	const bool stands_in = test->queue == QUEUE_SECOND && rng_one_in(&round->rng, 3);
	const bool names_queue = stands_in || rng_one_in(&round->rng, 2);
	const command_id kernel = queues_last(queues);
	if (queues_select(queues, stands_in ? QUEUE_THIRD : test->queue) < 0 || queues_follow(queues, kernel) < 0)
		return -EIO;
	const char *call = "clEnqueueCommandBufferKHR";
	cl_event *event = queues_next_event(queues, call);
	return queues_track(queues, call, COMMAND_BUFFER_COMMAND_TYPE,
			    test->functions->clEnqueueCommandBufferKHR(
				    names_queue, names_queue ? &queues->handles[queues->next.queue] : NULL,
				    test->handle, queues->next.wait_count, queues->next.waits, event));
}

/* A run is over before the next begins: to have two under way is an optional feature. */
static int run_and_check(struct recording *test, uint32_t run)
{
	char occasion[SENTENCE_SIZE];
	TEXT_FORMAT(occasion, "after run %u of a command buffer with %u command%s", run + 1, test->count,
		    text_plural(test->count));
	int r = enqueue(test);
	for (const struct shadow_buffer *buffer = test->buffers; buffer < test->buffers + BUFFER_COUNT && r == 0;
	     buffer++)
		r = shadow_check(test->round, buffer, shadow_whole(buffer), (struct check_label){ "run", occasion });
	return r;
}

static int cmdbuf_round(struct round *round)
{
	struct queues *queues = round->queues;
	const struct command_buffer_support *support = &queues->context->target->command_buffers;
	struct recording test = { round, &support->functions, .order = round->number % RECORDED_ORDER_COUNT };
	const bool is_unordered =
		rng_one_in(&round->rng, 2) && test.order != BY_QUEUE && support->takes_unordered_queues;
	test.queue = is_unordered ? QUEUE_UNORDERED : QUEUE_SECOND;
	test.count = (uint32_t)rng_size(&round->rng, MAX_COMMANDS);
	const uint64_t size = rng_size(&round->rng, shadow_reserve(round, BUFFER_COUNT, 256 * KIB + 1));
	/* Unlike an enqueued copy, a recorded one may name plain host memory only on a device with system SVM. */
	const bool takes_host = queues->context->target->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
	int r = 0;
	for (size_t i = 0; i < BUFFER_COUNT && r == 0; i++)
		r = shadow_create(round, &test.buffers[i],
				  i == SHARED_BUFFERS && takes_host ? &host_memory : round->kind, size);
	if (r == 0)
		r = record(&test);
	const uint64_t runs = 2 + rng_below(&round->rng, MAX_RUNS - 1);
	for (uint32_t run = 0; run < runs && r == 0; run++)
		r = run_and_check(&test, run);

	/* It must go before the memory that its commands name. */
	if (test.handle && queues_wait(queues) == 0)
		QUEUES_CALL_VIA(queues, test.functions, clReleaseCommandBufferKHR, test.handle);
	for (size_t i = 0; i < BUFFER_COUNT; i++)
		shadow_free(round, &test.buffers[i]);
	return queues->context->broken ? -EIO : r;
}

static const char *device_skip_reason(const struct target *target)
{
	return *target->command_buffers.skip_reason ? target->command_buffers.skip_reason : NULL;
}

const struct workload workload_cmdbuf = {
	.name = "cmdbuf",
	.summary = "Record kernels, fills and copies in a command buffer, and run it again and again",
	.needs = CAN_BE_SHARED | CAN_TAKE_SVM_COMMANDS,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { shadow_kernels, kernels },
	.is_for_drivers = true,
	.device_skip_reason = device_skip_reason,
	.run = cmdbuf_round,
};
