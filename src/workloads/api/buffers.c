/*
 * Every buffer command, on a buffer that lies over SVM or on a sub-buffer of that. Each waits, on a queue of its own,
 * for a slow kernel that uses the SVM by its pointer, and another such kernel waits for its event.
 */
#include <errno.h>

#include "base/text.h"
#include "harness/verify/conformance.h"
#include "harness/verify/launch_form.h"
#include "harness/verify/svm_buffer.h"
#include "harness/workload.h"

enum {
	MAX_BYTES = 64 * 1024,
	MIN_BYTES = 4096,
	PIXEL_BYTES = 4,
};

enum role {
	SUBJECT, /* the command is on this */
	OTHER,   /* the other end of a copy, and the witness of what the subject held before it is overwritten */
	COVERED_COUNT,
	HOST = COVERED_COUNT, /* the other end of a read or write */
	ROLE_COUNT,
};

/* What a command is given of a block. */
struct operand {
	struct shadow_buffer buffer;
	struct range range;
};

struct trial {
	struct round *round;
	struct shadow_buffer *blocks;
	struct operand operands[ROLE_COUNT];
	bool blocking;
	struct check_label label;
};

/* Rows of bytes, laid out differently at each end. */
struct rectangle {
	size_t region[3];
	struct layout {
		size_t origin[3];
		size_t row_pitch;
		size_t slice_pitch;
	} to, from;
};

static int run_kernel(struct trial *trial)
{
	struct operand *subject = &trial->operands[SUBJECT];
	const struct operand *other = &trial->operands[OTHER];
	const struct transform job = { subject->range.offset, other->range.offset, .length = subject->range.length };
	return launch_form_transform(trial->round, (struct launch_form){ .object = OBJECT_NEW }, &subject->buffer,
				     &other->buffer, job, NULL);
}

static int copy_between(struct trial *trial, enum role to, enum role from)
{
	return shadow_copy(trial->round, &trial->operands[to].buffer, trial->operands[to].range,
			   &trial->operands[from].buffer, trial->operands[from].range.offset, trial->blocking);
}

static int run_read(struct trial *trial)
{
	return copy_between(trial, HOST, SUBJECT);
}

static int run_write(struct trial *trial)
{
	return copy_between(trial, SUBJECT, HOST);
}

static int run_copy(struct trial *trial)
{
	return copy_between(trial, OTHER, SUBJECT);
}

static int run_fill(struct trial *trial)
{
	struct operand *subject = &trial->operands[SUBJECT];
	const uint32_t pattern_size = rng_narrow_for_fill(&trial->round->rng, &subject->range);
	return shadow_fill(trial->round, &subject->buffer, subject->range, pattern_size);
}

/* Each row has `room` bytes of the range, and its pitch is at most that. */
static struct layout choose_layout(struct rng *rng, struct range range, const size_t region[3], uint64_t room)
{
	const size_t row_pitch = region[0] + rng_below(rng, room - region[0] + 1);
	const size_t slice_pitch = row_pitch * region[1];
	const size_t in_slice = range.offset % slice_pitch;
	return (struct layout){ { in_slice % row_pitch, in_slice / row_pitch, range.offset / slice_pitch },
				row_pitch,
				slice_pitch };
}

static uint64_t row_offset(const struct layout *layout, size_t row, size_t slice)
{
	return layout->origin[0] + (layout->origin[1] + row) * layout->row_pitch +
	       (layout->origin[2] + slice) * layout->slice_pitch;
}

/* Chooses one, and copies it between the shadows. */
static struct rectangle choose_rectangle(struct trial *trial, const struct operand *to, const struct operand *from)
{
	struct rng *rng = &trial->round->rng;
	const uint64_t slices = rng_size(rng, smaller(to->range.length, 4));
	const uint64_t rows = rng_size(rng, smaller(to->range.length / slices, 16));
	const uint64_t room = to->range.length / slices / rows;
	struct rectangle rectangle = { .region = { rng_size(rng, room), rows, slices } };
	rectangle.to = choose_layout(rng, to->range, rectangle.region, room);
	rectangle.from = choose_layout(rng, from->range, rectangle.region, room);
	for (size_t slice = 0; slice < slices; slice++)
		for (size_t row = 0; row < rows; row++)
			memcpy(to->buffer.shadow + row_offset(&rectangle.to, row, slice),
			       from->buffer.shadow + row_offset(&rectangle.from, row, slice), rectangle.region[0]);
	trial->round->tally.operations++;
	trial->round->tally.bytes_moved += 2 * rectangle.region[0] * rows * slices;
	return rectangle;
}

static int run_read_rectangle(struct trial *trial)
{
	const struct operand *subject = &trial->operands[SUBJECT];
	const struct operand *host = &trial->operands[HOST];
	const struct rectangle it = choose_rectangle(trial, host, subject);
	return QUEUES_ENQUEUE(trial->round->queues, CL_COMMAND_READ_BUFFER_RECT, clEnqueueReadBufferRect,
			      subject->buffer.block.buffer, trial->blocking, it.from.origin, it.to.origin, it.region,
			      it.from.row_pitch, it.from.slice_pitch, it.to.row_pitch, it.to.slice_pitch,
			      host->buffer.block.pointer);
}

static int run_write_rectangle(struct trial *trial)
{
	const struct operand *subject = &trial->operands[SUBJECT];
	const struct operand *host = &trial->operands[HOST];
	const struct rectangle it = choose_rectangle(trial, subject, host);
	return QUEUES_ENQUEUE(trial->round->queues, CL_COMMAND_WRITE_BUFFER_RECT, clEnqueueWriteBufferRect,
			      subject->buffer.block.buffer, trial->blocking, it.to.origin, it.from.origin, it.region,
			      it.to.row_pitch, it.to.slice_pitch, it.from.row_pitch, it.from.slice_pitch,
			      host->buffer.block.pointer);
}

static int run_copy_rectangle(struct trial *trial)
{
	const struct operand *subject = &trial->operands[SUBJECT];
	const struct operand *other = &trial->operands[OTHER];
	const struct rectangle it = choose_rectangle(trial, other, subject);
	return QUEUES_ENQUEUE(trial->round->queues, CL_COMMAND_COPY_BUFFER_RECT, clEnqueueCopyBufferRect,
			      subject->buffer.block.buffer, other->buffer.block.buffer, it.from.origin, it.to.origin,
			      it.region, it.from.row_pitch, it.from.slice_pitch, it.to.row_pitch, it.to.slice_pitch);
}

/* Where a byte of a buffer over the subject is in the SVM. */
static uint8_t *address_in_subject(const struct trial *trial, uint64_t offset)
{
	const struct shadow_buffer *svm = &trial->blocks[SUBJECT];
	return svm->block.pointer + (trial->operands[SUBJECT].buffer.shadow - svm->shadow) + offset;
}

static int run_map(struct trial *trial)
{
	struct round *round = trial->round;
	struct queues *queues = round->queues;
	struct operand *subject = &trial->operands[SUBJECT];
	uint8_t *bytes = NULL;
	if (buffer_map(queues, (struct place){ &subject->buffer.block, subject->range.offset }, subject->range.length,
		       trial->blocking, &bytes) < 0)
		return -EIO;
	conformance_rule(round, "host_pointer", bytes == address_in_subject(trial, subject->range.offset),
			 "a map of a buffer over SVM is not at the address of that SVM");
	if (!trial->blocking && queues_await(queues, queues_last(queues)) < 0)
		return -EIO;
	shadow_compare(round, &subject->buffer, subject->range, bytes, trial->label);
	shadow_write(round, &subject->buffer, subject->range, bytes);
	return queues_select(queues, QUEUE_SECOND) < 0
		       ? -EIO
		       : QUEUES_ENQUEUE(queues, CL_COMMAND_UNMAP_MEM_OBJECT, clEnqueueUnmapMemObject,
					subject->buffer.block.buffer, bytes);
}

static int run_migration(struct trial *trial)
{
	const cl_mem buffers[] = { trial->operands[SUBJECT].buffer.block.buffer,
				   trial->operands[OTHER].buffer.block.buffer };
	const cl_mem_migration_flags flags = rng_one_in(&trial->round->rng, 2) ? CL_MIGRATE_MEM_OBJECT_HOST : 0;
	trial->round->tally.operations++;
	return QUEUES_ENQUEUE(trial->round->queues, CL_COMMAND_MIGRATE_MEM_OBJECTS, clEnqueueMigrateMemObjects,
			      COUNT_OF(buffers), buffers, flags);
}

/* Through an image that lies over the whole buffer. Every device with images has this format and this width. */
static int transfer_pixels(struct trial *trial, bool writes)
{
	struct queues *queues = trial->round->queues;
	const struct operand *subject = &trial->operands[SUBJECT];
	const struct operand *host = &trial->operands[HOST];
	const cl_image_format format = { CL_RGBA, CL_UNSIGNED_INT8 };
	const cl_image_desc description = { .image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
					    .image_width = subject->buffer.block.size / PIXEL_BYTES,
					    .buffer = subject->buffer.block.buffer };
	const size_t length = larger(subject->range.length / PIXEL_BYTES, 1);
	const size_t origin[3] = { smaller(subject->range.offset / PIXEL_BYTES, description.image_width - length) };
	const size_t region[3] = { length, 1, 1 };
	uint8_t *pixels = subject->buffer.shadow + origin[0] * PIXEL_BYTES;
	memcpy(writes ? pixels : host->buffer.shadow, writes ? host->buffer.shadow : pixels, length * PIXEL_BYTES);
	trial->round->tally.operations++;
	trial->round->tally.bytes_moved += 2 * length * PIXEL_BYTES;

	cl_mem image = NULL;
	if (QUEUES_CREATE(queues, image, clCreateImage, queues->context->handle, 0, &format, &description, NULL) < 0)
		return -EIO;
	/* PoCL passes these on as commands on the buffer, so the type of their events is not judged. */
	const int r = writes ? QUEUES_ENQUEUE(queues, 0, clEnqueueWriteImage, image, trial->blocking, origin, region, 0,
					      0, host->buffer.block.pointer)
			     : QUEUES_ENQUEUE(queues, 0, clEnqueueReadImage, image, trial->blocking, origin, region, 0,
					      0, host->buffer.block.pointer);
	return r < 0 ? r : QUEUES_CALL(queues, clReleaseMemObject, image);
}

static int run_read_image(struct trial *trial)
{
	return transfer_pixels(trial, false);
}

static int run_write_image(struct trial *trial)
{
	return transfer_pixels(trial, true);
}

static const struct command {
	const char *check;
	const char *call;
	int (*run)(struct trial *trial);
	cl_mem_flags narrowest_flags; /* that a sub-buffer may have for it */
	bool overwrites;              /* the subject, whatever it held */
	bool needs_image;
} commands[] = {
	{ "kernel", "a kernel", run_kernel, CL_MEM_HOST_NO_ACCESS, false, false },
	{ "read", "clEnqueueReadBuffer", run_read, CL_MEM_HOST_READ_ONLY, false, false },
	{ "write", "clEnqueueWriteBuffer", run_write, CL_MEM_HOST_WRITE_ONLY, true, false },
	{ "copy", "clEnqueueCopyBuffer", run_copy, CL_MEM_READ_ONLY, false, false },
	{ "fill", "clEnqueueFillBuffer", run_fill, CL_MEM_WRITE_ONLY, true, false },
	{ "rectangle", "clEnqueueReadBufferRect", run_read_rectangle, CL_MEM_HOST_READ_ONLY, false, false },
	{ "rectangle", "clEnqueueWriteBufferRect", run_write_rectangle, CL_MEM_HOST_WRITE_ONLY, true, false },
	{ "rectangle", "clEnqueueCopyBufferRect", run_copy_rectangle, CL_MEM_READ_ONLY, false, false },
	{ "map", "clEnqueueMapBuffer", run_map, CL_MEM_READ_WRITE, false, false },
	{ "migration", "clEnqueueMigrateMemObjects", run_migration, CL_MEM_READ_WRITE, false, false },
	{ "image", "clEnqueueReadImage", run_read_image, 0, false, true },
	{ "image", "clEnqueueWriteImage", run_write_image, 0, true, true },
};

static int ask_about_part(const struct trial *trial)
{
	struct round *round = trial->round;
	cl_mem part = trial->operands[SUBJECT].buffer.block.buffer;
	cl_bool uses_svm = CL_FALSE;
	void *pointer = NULL;
	if (QUEUES_CALL(round->queues, clGetMemObjectInfo, part, CL_MEM_USES_SVM_POINTER, sizeof uses_svm, &uses_svm,
			NULL) < 0)
		return -EIO;
	conformance_value(round, "uses_svm", CL_TRUE, uses_svm, "CL_MEM_USES_SVM_POINTER of a sub-buffer over SVM");
	if (QUEUES_CALL(round->queues, clGetMemObjectInfo, part, CL_MEM_HOST_PTR, sizeof pointer, &pointer, NULL) < 0)
		return -EIO;
	conformance_value(round, "host_pointer", (uintptr_t)address_in_subject(trial, 0), (uintptr_t)pointer,
			  "CL_MEM_HOST_PTR of a sub-buffer over SVM");
	return 0;
}

static int choose_operands(struct trial *trial, const struct command *command, const struct shadow_buffer *covers,
			   bool in_parts)
{
	struct rng *rng = &trial->round->rng;
	const uint64_t size = covers->block.size;
	const struct range range = rng_range(rng, (struct range){ 0, size });
	int r = 0;
	for (enum role role = 0; role < ROLE_COUNT && r == 0; role++) {
		struct operand *operand = &trial->operands[role];
		operand->range = range;
		if (role != SUBJECT)
			operand->range.offset = rng_below(rng, size - range.length + 1);
		const cl_mem_flags flags = role == SUBJECT && rng_one_in(rng, 2) ? command->narrowest_flags : 0;
		if (role != HOST && in_parts)
			r = svm_buffer_create_part(trial->round, &covers[role], &operand->range, flags,
						   &operand->buffer);
		else
			operand->buffer = role == HOST ? trial->blocks[HOST] : covers[role];
	}
	return r == 0 && in_parts ? ask_about_part(trial) : r;
}

/* A command that comes early spoils what the slow kernel reads, or misses what it writes. */
static int run_between_kernels(struct trial *trial, const struct command *command)
{
	struct round *round = trial->round;
	struct queues *queues = round->queues;
	struct shadow_buffer *subject = &trial->blocks[SUBJECT];
	struct shadow_buffer *other = &trial->blocks[OTHER];
	const struct transform slow = { .length = subject->block.size, .delay = SLOW_KERNEL_DELAY };
	if (shadow_transform(round, command->overwrites ? other : subject, command->overwrites ? subject : other,
			     slow) < 0 ||
	    queues_select(queues, QUEUE_SECOND) < 0 || queues_follow(queues, queues_last(queues)) < 0)
		return -EIO;
	/* As in `random`: a migration that ignores its wait list would let the second kernel spoil the data. */
	if (command->run == run_migration && context_avoids(queues->context, "migration-ignores-wait-list") &&
	    queues_await(queues, queues_last(queues)) < 0)
		return -EIO;
	if (command->run(trial) < 0 || queues_select(queues, QUEUE_THIRD) < 0 ||
	    queues_follow(queues, queues_last(queues)) < 0)
		return -EIO;
	return shadow_transform(round, subject, other, (struct transform){ .length = subject->block.size });
}

static int try_command(struct round *round, const struct command *command, struct shadow_buffer *blocks,
		       const struct shadow_buffer *covers)
{
	const bool would_crash = command->run == run_copy_rectangle &&
				 context_avoids(round->queues->context, "sub-buffer-rectangle-crashes");
	const bool in_parts = round->number % 4 != 3 && !command->needs_image && !would_crash;
	char occasion[128];
	TEXT_FORMAT(occasion, "after %s on a %s over SVM", command->call, in_parts ? "sub-buffer" : "buffer");
	struct trial trial = { .round = round,
			       .blocks = blocks,
			       .blocking = rng_one_in(&round->rng, 3),
			       .label = { command->check, occasion } };
	int r = choose_operands(&trial, command, covers, in_parts);
	if (r == 0)
		r = run_between_kernels(&trial, command);
	for (enum role role = 0; role < COVERED_COUNT && in_parts; role++)
		r = svm_buffer_release(round, &trial.operands[role].buffer) < 0 ? -EIO : r;
	return r < 0 ? r : shadow_end_trial(round, blocks, ROLE_COUNT, trial.label);
}

static int buffers_round(struct round *round)
{
	struct rng *rng = &round->rng;
	const uint64_t largest = shadow_reserve(round, ROLE_COUNT, MAX_BYTES);
	const uint64_t size = MIN_BYTES - 1 + rng_size(rng, largest - MIN_BYTES + 1);
	const uint64_t covered = rng_one_in(rng, 4) ? size - rng_size(rng, size / 2) : size;
	const bool host_end_is_svm = memory_kind_can(round->kind, CAN_HOST_TOUCH) && rng_one_in(rng, 2);
	struct shadow_buffer blocks[ROLE_COUNT] = { 0 };
	struct shadow_buffer covers[COVERED_COUNT] = { 0 };
	const struct context *context = round->queues->context;
	const bool uses_images = context->target->has_images && !context_avoids(context, "image-over-svm-refused");
	int r = 0;
	for (enum role role = 0; role < ROLE_COUNT && r == 0; role++)
		r = shadow_create(round, &blocks[role], role != HOST || host_end_is_svm ? round->kind : &host_memory,
				  size);
	for (enum role role = 0; role < COVERED_COUNT && r == 0; role++)
		r = svm_buffer_create(round, &blocks[role], covered, &covers[role]);
	for (const struct command *command = commands; command < commands + COUNT_OF(commands) && r == 0; command++)
		if (!command->needs_image || uses_images)
			r = try_command(round, command, blocks, covers);
	for (enum role role = 0; role < COVERED_COUNT; role++)
		r = svm_buffer_release(round, &covers[role]) < 0 ? -EIO : r;
	return shadow_finish_all(round, blocks, ROLE_COUNT, r);
}

const struct workload workload_buffers = {
	.name = "buffers",
	.summary = "Use SVM through buffers, sub-buffers and images that lie over it, with every buffer command",
	.needs = CAN_BE_SHARED | CAN_BACK_BUFFERS,
	.min_pool = SHADOW_MIN_POOL,
	.kernels = { shadow_kernels, launch_form_kernels },
	.run = buffers_round,
};
