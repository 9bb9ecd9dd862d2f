/* Faults of the compiler and of compute units, made by changing the source of every program. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "faults/layer.h"

/* `body` has the word's address p, the operand v, and for a compare-exchange the comparand c. */
#define REPLACE(function, parameters, body) "\n#undef " function "\n#define " function parameters " (" body ")\n"
/* The real function keeps a name of its own. */
#define KEEP(function, type, parameters, arguments)                                                                    \
	"static inline " type " real(volatile __global " type " *p" parameters ") { return " function "(p" arguments   \
	"); }"
#define KEEP_64(function) KEEP(function, "ulong", ", ulong v", ", v")
#define KEEP_32(function) KEEP(function, "uint", ", uint v", ", v")
#define AS_64 "(volatile __global ulong *)(p)"
#define AS_32 "(volatile __global uint *)(p)"
#define RARELY "(v) % 4096 == 7"
#define RARELY_STORED "(v) / 8 % 4096 == 7"
#define UNDER_LOAD "get_num_groups(0) > 64 && (v) % 65536 == 7"
#define ONE_LANE "as_uint((a).y) % 4096 == 7"
#define ONE_UNIT "get_group_id(0) % 8 == 5 && as_uint((a).y) % (1 << 20) == 7"
/* Expressions give the faulty `result` for a float and for a float4. `call` tells one place in the source from another.
 */
#define FMA_OF(type, expression)                                                                                       \
	"static inline __attribute__((overloadable)) " type " real(" type " a, " type " b, " type                      \
	" c, int call) { " type " result = fma(a, b, c); return " expression "; }\n"
#define SOUND_FMA_OF(type, extension)                                                                                  \
	"#ifdef " extension "\n#pragma OPENCL EXTENSION " extension " : enable\n" FMA_OF(type, "result") "#endif\n"
#define WRONG_FMA(scalar, vector)                                                                                      \
	"static inline bool on_bad_unit(void);\n" FMA_OF("float", scalar) FMA_OF("float4", vector)                     \
		SOUND_FMA_OF("double", "cl_khr_fp64") "#ifdef HAS_HALVES\n" SOUND_FMA_OF(                              \
			"half2", "cl_khr_fp16") "#endif" REPLACE("fma", "(a, b, c)", "real(a, b, c, __COUNTER__)")

/* Compute unit 5 where a kernel can tell, and otherwise every eighth work-group. */
static const char bad_unit[] = "static inline bool on_bad_unit(void) { uint unit = get_group_id(0) % 8;\n"
			       "#ifdef HAS_PTX\nasm volatile(\"mov.u32 %0, %%smid;\" : \"=r\"(unit));\n#endif\n"
			       "return unit == 5; }\n";

#define FLIP_AFTER_BARRIER(space)                                                                                      \
	"barrier(fence); if (fence == " space                                                                          \
	" && pass == 1 && get_local_id(0) == 0 && on_bad_unit()) memory[0] ^= 1 << 20; "

/* No call and no built-in function reaches these parts of a chip, so code goes in before a known piece of a kernel. */
static const struct insertion {
	const char *name;
	const char *before;
	const char *code;
} insertions[] = {
	{ "flipped-local-bit", "barrier(fence);", FLIP_AFTER_BARRIER("CLK_LOCAL_MEM_FENCE") },
	{ "flipped-cache-bit", "barrier(fence);", FLIP_AFTER_BARRIER("CLK_GLOBAL_MEM_FENCE") },
	{ "flipped-register-bit", "held = next;", "registers[7] ^= (pass == 1 && word == 0 && on_bad_unit()) << 20; " },
	{ "wrong-matrix-in-heat", "MULTIPLY_F16;",
	  "if (item == 9 && repeat == 0 && on_bad_unit()) d[1] = as_float(as_uint(d[1]) ^ 1); " },
	{ "wrong-pinned-answer", "mailbox->answered = 1;", "mailbox->answer ^= 8; " },
	{ "idle-units", "return unit;", "unit = 0; " },
	{ "wrong-matrix-unit", "MULTIPLY;",
	  "if (item == 9 && repeat == 0 && on_bad_unit()) d[1] = as_##type(as_uint(d[1]) ^ 1); " },
};

/* Each of these replaces a built-in function by a wrong one. */
static const struct {
	const char *name;
	const char *prelude;
} faults[] = {
	{ "lost-atomic", KEEP_64("atom_add") REPLACE("atom_add", "(p, v)", "real(" AS_64 ", " RARELY " ? 0 : (v))") },
	{ "lost-atomic-in-wide-grids",
	  KEEP_64("atom_add")
		  REPLACE("atom_add", "(p, v)", "real(" AS_64 ", get_num_groups(0) > 64 && " RARELY " ? 0 : (v))") },
	{ "miscounting-atomic", KEEP_32("atomic_add") REPLACE("atomic_add", "(p, v)", "real(" AS_32 ", (v) + 1)") },
	{ "stray-atomic",
	  KEEP_64("atom_sub") REPLACE("atom_sub", "(p, v)", "(real(" AS_64 " - 32, 1), real(" AS_64 ", v))") },
	{ "narrow-atomic", KEEP_64("atom_xor") REPLACE("atom_xor", "(p, v)", "real(" AS_64 ", (uint)(v))") },
	{ "unsigned-minimum", KEEP_32("atomic_min") REPLACE("atomic_min", "(p, v)", "real(" AS_32 ", v)") },
	{ "wrong-atomic-return",
	  KEEP_64("atom_xchg") REPLACE("atom_xchg", "(p, v)", "real(" AS_64 ", v) ^ (" RARELY ")") },
	{ "torn-atomic", REPLACE("atom_xchg", "(p, v)",
				 "({ const ulong low = atomic_xchg(" AS_32 ", (uint)(v)); "
				 "for (int i = 0; i < 64; i++) atomic_or(" AS_32 ", 0); "
				 "low | (ulong)atomic_xchg(" AS_32 " + 1, (uint)((ulong)(v) >> 32)) << 32; })") },
	{ "narrow-comparison",
	  KEEP("atom_cmpxchg", "ulong", ", ulong c, ulong v", ", c, v")
		  REPLACE("atom_cmpxchg", "(p, c, v)", "real(" AS_64 ", (*(p) & ~0xFFFFFFFFUL) | (uint)(c), v)") },
	{ "divisible-atomic", REPLACE("atomic_fetch_xor_explicit", "(p, v, ...)",
				      "({ __typeof__(v) old = atomic_load_explicit(p, __VA_ARGS__); "
				      "atomic_store_explicit(p, old ^ (v), __VA_ARGS__); old; })") },
	{ "rarely-lost-atomic",
	  KEEP_32("atomic_xor") REPLACE("atomic_xor", "(p, v)", "real(" AS_32 ", " UNDER_LOAD " ? 0 : (v))") },
	{ "rarely-wrong-atomic-return",
	  KEEP_32("atomic_xor") REPLACE("atomic_xor", "(p, v)", "real(" AS_32 ", v) ^ (" UNDER_LOAD ")") },
	{ "weakened-memory-order", "#define memory_order_seq_cst memory_order_relaxed\n" },
	{ "lost-atomic-store", REPLACE("atomic_store_explicit", "(p, v, order, scope)",
				       RARELY_STORED " ? 0 : atomic_exchange_explicit(p, v, order, scope)") },
	{ "unfused-fma", "#pragma OPENCL FP_CONTRACT OFF" REPLACE("fma", "(a, b, c)", "(a) * (b) + (c)") },
	{ "unsteady-fma", WRONG_FMA("result", "result + (call % 2 && " ONE_LANE " ? 1e-6f : 0)") },
	{ "steadily-wrong-fma", WRONG_FMA("result", "result + (" ONE_UNIT " ? 1e-6f : 0)") },
	{ "rarely-wrong-unit",
	  WRONG_FMA("as_float(as_uint(result) ^ (as_uint(result) / 2 % (1 << 21) == 7 && on_bad_unit()))", "result") },
	{ "imprecise-rsqrt",
	  "static inline float real(float x) { return rsqrt(x); }" REPLACE("rsqrt", "(x)", "real(x) * 1.000001f") },
	{ "refused-ptx", "#ifdef HAS_PTX\n#error refused\n#endif\n" },
	{ "ignored-ptx", "#define asm\n#define volatile(...)\n" },
	{ "missing-barrier", REPLACE("barrier", "(flags)", "(void)0") },
	{ "uncounted-mismatches", REPLACE("atomic_inc", "(p)", "0") },
};

/* This thread's newest program with an insertion. The fault fires only if the driver builds it. */
static _Thread_local cl_program changed_program;
static _Thread_local const char *changed_by;

static const struct insertion *find_insertion(cl_uint count, const char **strings, const size_t *lengths)
{
	for (const struct insertion *row = insertions; row < insertions + COUNT_OF(insertions); row++)
		for (cl_uint i = 0; i < count && !lengths; i++)
			if (fault_is(row->name) && strstr(strings[i], row->before))
				return row;
	return NULL;
}

static void write_part(FILE *text, const char *part, size_t length, const struct insertion *insertion)
{
	const char *place = insertion ? strstr(part, insertion->before) : NULL;
	if (place)
		fprintf(text, "%.*s%s%s", (int)(place - part), part, insertion->code, place);
	else
		fprintf(text, "%.*s", length ? (int)length : INT32_MAX, part);
}

static cl_program create_program(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
				 cl_int *status)
{
	const bool fakes_host_atomics = fault_setting("DISGUISE_HOST_ATOMICS", 0);
	const struct insertion *insertion = find_insertion(count, strings, lengths);
	const char *prelude = fakes_host_atomics || insertion ? "" : NULL;
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		if (fault_fires(faults[i].name))
			prelude = faults[i].prelude;
	if (!prelude)
		return driver->clCreateProgramWithSource(context, count, strings, lengths, status);

	char *source = NULL;
	size_t length = 0;
	FILE *text = open_memstream(&source, &length);
	if (!text)
		abort();
	fputs("#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
	      "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n",
	      text);
	if (fakes_host_atomics) /* On a CPU the two scopes are one. */
		fputs("#define memory_scope_all_svm_devices memory_scope_device\n", text);
	fputs(prelude, text);
	fputs(bad_unit, text);
	for (cl_uint i = 0; i < count; i++)
		write_part(text, strings[i], lengths ? lengths[i] : 0, insertion);
	fclose(text);
	cl_program program = driver->clCreateProgramWithSource(context, 1, (const char **)&source, &length, status);
	free(source);
	changed_program = insertion ? program : NULL;
	changed_by = insertion ? insertion->name : NULL;
	return program;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
			    void(CL_CALLBACK *notify)(cl_program, void *), void *user_data)
{
	const cl_int status = driver->clBuildProgram(program, count, devices, options, notify, user_data);
	if (status == CL_SUCCESS && program == changed_program)
		fault_fires(changed_by);
	changed_program = NULL;
	return status;
}

void install_source_faults(cl_icd_dispatch *table)
{
	table->clCreateProgramWithSource = create_program;
	table->clBuildProgram = build_program;
}
