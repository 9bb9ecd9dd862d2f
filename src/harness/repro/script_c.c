/* A script as a C program for a driver team: plain OpenCL, one line a command, and only the parts that it needs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/heap.h"
#include "base/text.h"
#include "harness/repro/script.h"

enum {
	RACE_REPEATS = 500
};

static const char opening[] =
	"#define CL_TARGET_OPENCL_VERSION 300\n"
	"#include <CL/cl.h>\n"
	"#include <CL/cl_ext.h>\n"
	"#include <stdio.h>\n"
	"#include <stdlib.h>\n"
	"#include <string.h>\n"
	"#include <sys/mman.h>\n\n"
	"#define OK(call) do { cl_int r = (call); if (r) { printf(\"line %d: error %d\\n\", __LINE__, r); exit(1); } } "
	"while (0)\n"
	"#define MAPPED(b, use, size, work) do { OK(clEnqueueSVMMap(q0, CL_TRUE, use, b, size, 0, NULL, NULL)); work; "
	"\\\n"
	"\tOK(clEnqueueSVMUnmap(q0, b, 0, NULL, NULL)); OK(clFinish(q0)); } while (0)\n"
	"#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))\n"
	"typedef unsigned char byte;\n"
	"static cl_platform_id platform;\n"
	"static cl_device_id device;\n\n"
	"static void find_device(const char *wanted) {\n"
	"\tcl_platform_id platforms[16]; cl_device_id devices[64]; cl_uint np = 0, nd = 0; char name[256];\n"
	"\tclGetPlatformIDs(16, platforms, &np);\n"
	"\tfor (cl_uint p = 0; p < np && p < 16; p++)\n"
	"\t\tfor (cl_uint d = 0; !clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &nd) && d < nd; d++)\n"
	"\t\t\tif (!clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL) && strstr(name, wanted))\n"
	"\t\t\t\t{ platform = platforms[p]; device = devices[d]; return; }\n"
	"\tprintf(\"no device has '%s' in its name; give part of one as the argument\\n\", wanted);\n"
	"\texit(2);\n"
	"}\n\n"
	"static byte *need(void *memory) { return memory ? memory : (puts(\"no memory\"), exit(2), NULL); }\n\n"
	"static byte *noise(byte *to, size_t size) {\n"
	"\tfor (size_t i = 0; i < size; i++) to[i] = (byte)(rand() >> 7);\n"
	"\treturn to;\n"
	"}\n\n"
	"static int differs(int block, const byte *actual, const byte *expected, size_t begin, size_t end) {\n"
	"\tfor (size_t i = begin; i < end; i++)\n"
	"\t\tif (actual[i] != expected[i])\n"
	"\t\t\treturn printf(\"block %d, offset 0x%zx: 0x%02x, not 0x%02x\\n\", block, i, actual[i], expected[i]), 1;\n"
	"\treturn 0;\n"
	"}\n\n";

static const char kernel_text[] =
	"\tconst char *source = \"kernel void blend(global uchar *to, global uchar *from, uint delay) { uint x = 1;\"\n"
	"\t\t\"if (get_global_id(0) + 1 == get_global_size(0)) for (uint n = 0; n < delay; n++) x = x * x + 2 * n;\"\n"
	"\t\t\"to[get_global_id(0)] = to[get_global_id(0)] * 5 + from[get_global_id(0)] + (x != 0); }\";\n"
	"\tcl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);\n"
	"\tOK(clBuildProgram(program, 1, &device, \"\", NULL, NULL));\n"
	"\tcl_kernel kernel = clCreateKernel(program, \"blend\", NULL);\n"
	"\tif (!kernel) return puts(\"no kernel\"), 2;\n";

struct writer {
	FILE *out;
	const struct script *script;
	uint32_t *dependencies;
	bool maps_from_base;
};

static bool is_usm(const struct writer *writer, uint32_t block)
{
	return memory_kind_is(writer->script->blocks[block].kind, FAMILY_USM);
}

static const char *copy_call(const struct writer *writer, uint32_t to, uint32_t from)
{
	return is_usm(writer, to) || is_usm(writer, from) ? "EXTENSION(clEnqueueMemcpyINTEL)" : "clEnqueueSVMMemcpy";
}

static void write_allocation(FILE *out, const struct block *block)
{
	static const char *const usm_calls[] = { "EXTENSION(clDeviceMemAllocINTEL)(context, device,",
						 "EXTENSION(clHostMemAllocINTEL)(context,",
						 "EXTENSION(clSharedMemAllocINTEL)(context, device," };
	const uint64_t selector = block->kind->selector;
	if (memory_kind_is(block->kind, FAMILY_SVM))
		fprintf(out, "clSVMAlloc(context, CL_MEM_READ_WRITE%s%s, %" PRIu64 ", 0)",
			selector & CL_MEM_SVM_FINE_GRAIN_BUFFER ? " | CL_MEM_SVM_FINE_GRAIN_BUFFER" : "",
			selector & CL_MEM_SVM_ATOMICS ? " | CL_MEM_SVM_ATOMICS" : "", block->size);
	else if (memory_kind_is(block->kind, FAMILY_USM))
		fprintf(out, "%s NULL, %" PRIu64 ", 0, NULL)", usm_calls[selector], block->size);
	else if (memory_kind_is(block->kind, FAMILY_UNIFIED))
		fprintf(out,
			"((void *(*)(cl_context, const cl_ulong *, cl_uint, size_t, cl_int *))\n"
			"\t\tclGetExtensionFunctionAddressForPlatform(platform, \"clSVMAllocWithPropertiesKHR\"))\n"
			"\t\t(context, (cl_ulong[]){ 0x%x, (size_t)device, 0 }, %" PRIu64 ", %" PRIu64 ", NULL)",
			UNIFIED_ALLOC_DEVICE, selector, block->size);
	else
		fprintf(out, "aligned_alloc(4096, %" PRIu64 ")", round_up(block->size, 4096));
}

/* Block n is b<n>, and what it should hold is s<n>. */
static void write_transfer(const struct writer *writer, uint32_t n, bool writes)
{
	FILE *out = writer->out;
	const struct block *block = &writer->script->blocks[n];
	const uint64_t size = block->size;
	const enum access_path path =
		view_access_path(&(struct view){ block, .use = writes ? CL_MAP_WRITE : CL_MAP_READ });
	fputc('\t', out);
	if (path == ACCESS_BY_MAP)
		fprintf(out, "MAPPED(b%u, CL_MAP_%s, %" PRIu64 ", ", n, writes ? "WRITE" : "READ", size);
	if (writes && path == ACCESS_BY_COPY)
		fprintf(out, "OK(%s(q0, CL_TRUE, b%u, s%u, %" PRIu64 ", 0, NULL, NULL))", copy_call(writer, n, n), n, n,
			size);
	else if (writes)
		fprintf(out, "memcpy(b%u, s%u, %" PRIu64 ")", n, n, size);
	else if (path == ACCESS_BY_COPY)
		fprintf(out,
			"got = need(realloc(got, %" PRIu64 ")); OK(%s(q0, CL_TRUE, got, b%u, %" PRIu64
			", 0, NULL, NULL)); wrong |= differs(%u, got, s%u, 0, %" PRIu64 ")",
			size, copy_call(writer, n, n), n, size, n, n, size);
	else
		fprintf(out, "wrong |= differs(%u, b%u, s%u, 0, %" PRIu64 ")", n, n, n, size);
	fputs(path == ACCESS_BY_MAP ? ");\n" : ";\n", out);
}

static void write_creation(const struct writer *writer, uint32_t n, const char *declaration)
{
	const struct block *block = &writer->script->blocks[n];
	fprintf(writer->out, "\t%sb%u = need(", declaration, n);
	write_allocation(writer->out, block);
	fprintf(writer->out, "), %ss%u = noise(need(malloc(%" PRIu64 ")), %" PRIu64 "); /* %s */\n",
		*declaration ? "*" : "", n, block->size, block->size, block->kind->name);
	write_transfer(writer, n, true);
	if (block->kind == &host_pages)
		fprintf(writer->out, "\tmprotect(b%u, %" PRIu64 ", PROT_READ);\n", n, block->size);
}

static bool uses_queue(const struct script *script, enum queue queue)
{
	bool used = queue == QUEUE_MAIN;
	for (const struct step *step = script->steps; step < script->steps + script->step_count; step++)
		used |= step->queue == queue || (step->action == STEP_HOST_ACCESS && step->second_queue == queue);
	return used;
}

static void write_finish(const struct writer *writer)
{
	for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
		if (uses_queue(writer->script, queue))
			fprintf(writer->out, "%sOK(clFinish(q%u));", queue == QUEUE_MAIN ? "\t" : " ", queue);
	fputc('\n', writer->out);
}

/* Writes what the host waits for, and leaves the last three arguments of the step's command in `events`. */
static void write_waits(const struct writer *writer, uint32_t index, char *events, size_t room)
{
	const struct script *script = writer->script;
	char list[SENTENCE_SIZE] = "";
	uint32_t count = 0;
	for (uint32_t i = script_dependencies(script, index, writer->dependencies); i-- > 0;) {
		const struct step *earlier = &script->steps[writer->dependencies[i]];
		if (earlier->action != STEP_HOST_ACCESS || earlier->maps)
			TEXT_APPEND(list, "%se[%u]", count++ ? ", " : "", writer->dependencies[i]);
	}
	const bool host_waits = script_host_waits(script, &script->steps[index]);
	if (count && host_waits)
		fprintf(writer->out, "\tOK(clWaitForEvents(%u, (cl_event[]){ %s }));\n", count, list);
	if (count && !host_waits)
		text_format(events, room, "%u, ((cl_event[]){ %s }), ", count, list);
	else
		text_format(events, room, "0, NULL, ");
	if (script->steps[index].needs_no_event)
		text_append(events, room, "NULL");
	else
		text_append(events, room, "&e[%u]", index);
}

static void write_kernel(const struct writer *writer, const struct step *step, const char *to, const char *from,
			 const char *events)
{
	const char *const places[] = { to, from };
	for (uint32_t i = 0; i < COUNT_OF(places); i++)
		fprintf(writer->out, "%sOK(%s(kernel, %u, b%s));", i ? " " : "\t",
			is_usm(writer, i ? step->from : step->to) ? "EXTENSION(clSetKernelArgMemPointerINTEL)"
								  : "clSetKernelArgSVMPointer",
			i, places[i]);
	fprintf(writer->out,
		"\n\tOK(clSetKernelArg(kernel, 2, sizeof(cl_uint), &(cl_uint){ %u }));\n"
		"\tOK(clEnqueueNDRangeKernel(q%u, kernel, 1, NULL, &(size_t){ %" PRIu64 " }, NULL, %s));\n"
		"\tfor (size_t i = 0; i < %" PRIu64 "; i++) (s%s)[i] = (s%s)[i] * 5 + (s%s)[i] + 1;\n",
		step->is_slow ? 256 * SLOW_KERNEL_DELAY : 0, step->queue, step->range.length, events,
		step->range.length, to, to, from);
}

static void write_host_access(const struct writer *writer, uint32_t index, const char *to, const char *events)
{
	const struct step *step = &writer->script->steps[index];
	const uint64_t length = step->range.length;
	const uint64_t end = step->range.offset + length;
	const uint64_t map_begin = writer->maps_from_base ? 0 : step->range.offset;
	if (step->maps)
		fprintf(writer->out,
			"\tOK(clEnqueueSVMMap(q%u, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, b%u + %" PRIu64 ", %" PRIu64
			", %s));\n",
			step->queue, step->to, map_begin, end - map_begin, events);
	fprintf(writer->out,
		"\twrong |= differs(%u, b%u, s%u, %" PRIu64 ", %" PRIu64 "); memcpy(b%s, noise(s%s, %" PRIu64
		"), %" PRIu64 ");\n",
		step->to, step->to, step->to, step->range.offset, end, to, to, length, length);
	if (step->maps)
		fprintf(writer->out,
			"\tOK(clEnqueueSVMUnmap(q%u, b%u + %" PRIu64 ", 0, NULL, &e[%u])); OK(clFlush(q%u));\n",
			step->second_queue, step->to, map_begin, index, step->second_queue);
}

static void write_replacement(const struct writer *writer, const struct step *step, const char *events)
{
	const struct memory_kind *kind = writer->script->blocks[step->to].kind;
	if (memory_kind_can(kind, CAN_FREE_IN_QUEUE) && !memory_kind_is(kind, FAMILY_MALLOC))
		fprintf(writer->out, "\tOK(clEnqueueSVMFree(q%u, 1, (void *[]){ b%u }, NULL, NULL, %s));\n",
			step->queue, step->to, events);
	write_finish(writer);
	write_creation(writer, step->to, "");
}

static void write_migration(const struct writer *writer, const struct step *step, const char *to, const char *events)
{
	if (is_usm(writer, step->to))
		fprintf(writer->out,
			"\tOK(EXTENSION(clEnqueueMigrateMemINTEL)(q%u, b%s, %" PRIu64
			", CL_MIGRATE_MEM_OBJECT_HOST, %s));\n",
			step->queue, to, step->range.length, events);
	else
		fprintf(writer->out,
			"\tOK(clEnqueueSVMMigrateMem(q%u, 1, (const void *[]){ b%s }, &(size_t){ %" PRIu64
			" }, %s, %s));\n",
			step->queue, to, step->range.length, step->to_host ? "CL_MIGRATE_MEM_OBJECT_HOST" : "0",
			events);
}

static void write_step(const struct writer *writer, uint32_t index)
{
	FILE *out = writer->out;
	const struct step *step = &writer->script->steps[index];
	const uint64_t length = step->range.length;
	char to[64];
	char from[64];
	char text[SENTENCE_SIZE];
	TEXT_FORMAT(to, "%u + %" PRIu64, step->to, step->range.offset);
	TEXT_FORMAT(from, "%u + %" PRIu64, step->from, step->from_offset);
	/* The program has the plainest form of each call. A failure that needs another is shown by a trace. */
	struct step plain = *step;
	plain.has_form = plain.through_buffers = plain.behind_marker = false;
	script_describe_step(writer->script, &plain, text);
	fprintf(out, "\n\t/* %s */\n", text);
	if (step->action != STEP_CHECK)
		write_waits(writer, index, text, sizeof text);

	switch (step->action) {
	case STEP_FILL:
		fprintf(out,
			"\tOK(%s(q%u, b%s, noise(s%s, %u), %u, %" PRIu64 ", %s));\n"
			"\tfor (size_t i = %u; i < %" PRIu64 "; i++) (s%s)[i] = (s%s)[i - %u];\n",
			is_usm(writer, step->to) ? "EXTENSION(clEnqueueMemFillINTEL)" : "clEnqueueSVMMemFill",
			step->queue, to, to, step->pattern_size, step->pattern_size, length, text, step->pattern_size,
			length, to, to, step->pattern_size);
		break;
	case STEP_COPY:
		fprintf(out, "\tOK(%s(q%u, %s, b%s, b%s, %" PRIu64 ", %s));\n\tmemcpy(s%s, s%s, %" PRIu64 ");\n",
			copy_call(writer, step->to, step->from), step->queue, step->blocking ? "CL_TRUE" : "CL_FALSE",
			to, from, length, text, to, from, length);
		break;
	case STEP_KERNEL:
		write_kernel(writer, step, to, from, text);
		break;
	case STEP_HOST_ACCESS:
		write_host_access(writer, index, to, text);
		return;
	case STEP_MIGRATE:
		write_migration(writer, step, to, text);
		break;
	case STEP_REPLACE:
		write_replacement(writer, step, text);
		return;
	case STEP_CHECK:
		write_finish(writer);
		write_transfer(writer, step->to, false);
		return;
	}
	if (!writer->script->is_in_order)
		fprintf(out, "\tOK(clFlush(q%u));\n", step->queue);
}

/* Whatever a driver calls its device stays within a string, and out of comments. */
static void write_literal(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++)
		fprintf(out, *text < ' ' || strchr("\"\\?", *text) ? "\\%03o" : "%c", (unsigned char)*text);
	fputc('"', out);
}

static void write_set_up(const struct writer *writer, const struct target *target)
{
	FILE *out = writer->out;
	const struct script *script = writer->script;
	fputs("int main(int argc, char **argv) {\n\tfind_device(argc > 1 ? argv[1] : ", out);
	write_literal(out, target->device.name);
	fputs(");\n\tcl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);\n", out);
	for (enum queue queue = 0; queue < QUEUE_COUNT; queue++)
		if (uses_queue(script, queue))
			fprintf(out,
				"\tcl_command_queue q%u = clCreateCommandQueueWithProperties(context, device, %s, "
				"NULL);\n",
				queue,
				queue == QUEUE_UNORDERED && target->has_unordered_queues
					? "(cl_queue_properties[]){ CL_QUEUE_PROPERTIES, "
					  "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0 }"
					: "NULL");
	fputs("\tif (!q0) return puts(\"no queue\"), 2;\n", out);
	bool has_kernel = false;
	for (uint32_t i = 0; i < script->step_count; i++)
		has_kernel |= script->steps[i].action == STEP_KERNEL;
	fprintf(out, "%s\tstatic cl_event e[%u]; byte *got = NULL; int wrong = 0;\n\n", has_kernel ? kernel_text : "",
		script->step_count + 1);
}

static void write_steps(const struct writer *writer)
{
	const struct script *script = writer->script;
	fputs("\t/* Block N is bN, and sN is what it should hold. */\n", writer->out);
	for (uint32_t n = 0; n < script->block_count; n++)
		write_creation(writer, n, "byte *");
	for (uint32_t i = 0; i < script->step_count; i++)
		write_step(writer, i);
	fputc('\n', writer->out);
	write_finish(writer);
	for (uint32_t n = 0; n < script->block_count; n++)
		write_transfer(writer, n, false);
}

/* Commands on several queues race, and a fault in their order need not win the first time. */
static void write_repeated_steps(struct writer writer)
{
	FILE *out = writer.out;
	char *lap = NULL;
	size_t length = 0;
	writer.out = open_memstream(&lap, &length);
	if (!writer.out)
		abort();
	write_steps(&writer);
	fclose(writer.out);
	fprintf(out, "\tfor (int lap = 0; lap < %d && !wrong; lap++) {\n", RACE_REPEATS);
	for (size_t i = 0; i < length; i++) {
		if ((i == 0 || lap[i - 1] == '\n') && lap[i] != '\n')
			fputc('\t', out);
		fputc(lap[i], out);
	}
	fputs("\t}\n", out);
	free(lap);
}

char *script_as_c(const struct script *script, const struct target *target, const char *origin)
{
	char *text = NULL;
	size_t length = 0;
	const struct writer writer = { open_memstream(&text, &length), script,
				       heap_zeroed(script->step_count + 1, sizeof(uint32_t)),
				       target->quirks & quirk_named("interior-map-refused") };
	if (!writer.out)
		abort();
	fprintf(writer.out,
		"/* From %s.\n * Build with cc FILE -lOpenCL. Exit status: 0 if the data is right, 1 if not. */\n%s",
		origin, opening);
	write_set_up(&writer, target);
	if (script->is_in_order || script->step_count == 1)
		write_steps(&writer);
	else
		write_repeated_steps(writer);
	fputs("\t(void)e, (void)got;\n\tputs(wrong ? \"FAIL\" : \"pass\");\n\treturn wrong;\n}\n", writer.out);
	fclose(writer.out);
	free(writer.dependencies);
	return text;
}
