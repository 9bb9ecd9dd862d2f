#include "opencl/trace/kernel_state.h"

#include <inttypes.h>
#include <string.h>

#include "base/heap.h"
#include "opencl/trace/regions.h"
#include "opencl/trace/trace.h"

/* A kernel's settings count as its bytes: an argument at its index, and other settings at their names. */
#define ALL_SETTINGS UINT32_MAX

struct reach *reach_of(uint32_t object)
{
	static struct reach none;
	if (!object)
		return &none;
	if (!object_at(object)->reach)
		object_at(object)->reach = heap_zeroed(1, sizeof(struct reach));
	return object_at(object)->reach;
}

/* A list that ends with its page may have one behind it that cannot be read. */
static void write_list(const uint64_t *words, size_t size, struct step_text *step)
{
	buffer_add(&step->call, "before_fence(");
	write_value(&step->call, words, size);
	buffer_add(&step->call, ", %zu)", size);
}

static void set_exec_info(const struct call *call, struct reach *reach, struct step_text *step)
{
	const void *value = call_pointer(call, KIND_EXEC_INFO);
	const size_t size = call_number(call, KIND_VALUE_SIZE);
	reach->has_list = true;
	if (!value)
		buffer_add(&step->call, "NULL");
	else if (((uintptr_t)value + size) % 4096 == 0)
		write_list(value, size, step);
	else
		write_value(&step->call, value, size);
}

/* A kernel may go back from a pointer, so it reaches the whole block. */
static void set_pointer(uint64_t address, struct reach *reach, uint32_t index, struct step_text *step)
{
	const struct region *region = region_of_word(address);
	if (region) {
		region_write_pointer(&step->call, region, address);
		reach->arguments[index] = region_extent(region, region->address, region->size);
		reach->pointers[index] = region_extent(region, address, 0).offset;
		return;
	}
	buffer_add(&step->call, "NULL");
	if (address)
		step_token(step, TOKEN_IMPOSSIBLE, 0);
}

static void set_value(const void *value, size_t size, struct reach *reach, uint32_t index, struct step_text *step)
{
	uint64_t word = 0;
	if (value && size == sizeof word)
		memcpy(&word, value, size);
	const uint32_t buffer = region_of_word(word) ? 0 : handle_find(word);
	if (!value) {
		buffer_add(&step->call, "NULL");
	} else if (buffer) {
		buffer_add(&step->call, "&$%u", buffer);
		reach->arguments[index] = object_at(buffer)->storage;
		reach->pointers[index] = reach->arguments[index].offset;
	} else if (write_value(&step->call, value, size)) {
		reach->by_value |= 1U << index;
	}
}

void kernel_state_set(const struct call *call, enum kind kind, struct step_text *step)
{
	const uint32_t kernel = handle_find(call_number(call, KIND_KERNEL));
	struct reach *reach = reach_of(kernel);
	const uint64_t setting = call_number(call, kind == KIND_EXEC_INFO ? KIND_NAME : KIND_INDEX);
	step_access(step, TOKEN_OVERWRITES, (struct extent){ kernel, setting, 1 });
	if (kind == KIND_EXEC_INFO) {
		set_exec_info(call, reach, step);
		return;
	}
	const uint32_t index = (uint32_t)smaller(setting, MAX_ARGUMENTS - 1);
	reach->arguments[index] = (struct extent){ 0 };
	reach->by_value &= ~(1U << index);
	if (kind == KIND_POINTER_ARGUMENT)
		set_pointer(call_number(call, kind), reach, index, step);
	else
		set_value(call_pointer(call, kind), call_number(call, KIND_VALUE_SIZE), reach, index, step);
}

static void access_argument(struct step_text *step, struct extent extent)
{
	step_access(step, TOKEN_READS, extent);
	step_access(step, TOKEN_MODIFIES, extent);
}

void kernel_state_use(uint32_t kernel, bool runs, struct step_text *step)
{
	step_access(step, TOKEN_READS, (struct extent){ kernel, 0, ALL_SETTINGS });
	if (!runs)
		return;
	struct reach *reach = &trace_thread->launched;
	*reach = *reach_of(kernel);
	reach->has_list |= reach->by_value != 0;
	for (const struct extent *extent = reach->arguments; extent < reach->arguments + MAX_ARGUMENTS; extent++) {
		access_argument(step, *extent);
		reach->has_list |= object_at(extent->object)->holds_pointers;
		if (extent->object)
			regions_forget_views(extent->object);
	}
	if (reach->has_list)
		regions_access_pointed_at(step);
}

void kernel_state_clone(uint32_t from, uint32_t to)
{
	*reach_of(to) = *reach_of(from);
}

/* Each use is kept, since the same memory may be given twice and the step's accesses to it are replaced together. */
static _Thread_local struct {
	uint32_t launch;
	bool is_known[MAX_ARGUMENTS];
	enum trace_use uses[MAX_ARGUMENTS];
	struct extent extents[MAX_ARGUMENTS];
} narrowed;

static void access_narrowed(struct step_text *step, uint32_t argument)
{
	static const enum trace_token tokens[] = { [TRACE_READS] = TOKEN_READS,
						   [TRACE_OVERWRITES] = TOKEN_OVERWRITES,
						   [TRACE_READS_BYTEWISE] = TOKEN_MAPS,
						   [TRACE_CHANGES_BYTEWISE] = TOKEN_MAPS };
	const enum trace_use use = narrowed.uses[argument];
	if (!narrowed.is_known[argument])
		access_argument(step, trace_thread->launched.arguments[argument]);
	else if (use == TRACE_CHANGES)
		access_argument(step, narrowed.extents[argument]);
	else if (use != TRACE_UNUSED)
		step_access(step, tokens[use], narrowed.extents[argument]);
	if (narrowed.is_known[argument] && use == TRACE_CHANGES_BYTEWISE)
		step_access(step, TOKEN_OVERWRITES, narrowed.extents[argument]);
}

static void narrow(uint32_t argument, enum trace_use use, uint64_t offset, uint64_t length)
{
	const struct reach *reach = &trace_thread->launched;
	const struct extent whole = reach->arguments[argument];
	if (narrowed.launch != trace_thread->last_launch)
		memset(narrowed.is_known, 0, sizeof narrowed.is_known);
	narrowed.launch = trace_thread->last_launch;
	narrowed.is_known[argument] = true;
	narrowed.uses[argument] = use;
	offset += reach->pointers[argument];
	narrowed.extents[argument] =
		(struct extent){ whole.object, offset,
				 smaller(length, subtract_or_zero(whole.offset + whole.length, offset)) };

	struct step_text step = { 0 };
	step_token(&step, TOKEN_FORGETS, whole.object);
	for (uint32_t i = 0; i < MAX_ARGUMENTS; i++)
		if (reach->arguments[i].object == whole.object)
			access_narrowed(&step, i);
	if (reach->has_list)
		regions_access_pointed_at(&step);
	step_amend(narrowed.launch, &step);
}

void trace_launch_uses(uint32_t argument, enum trace_use use, uint64_t offset, uint64_t length)
{
	if (!recorder_enter())
		return;
	if (trace_thread->last_launch && trace_thread->launched.arguments[argument].object)
		narrow(argument, use, offset, length);
	recorder_leave();
}
