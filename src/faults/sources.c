/* Faults of the compiler: a built-in function is replaced by a wrong one in every program. */
#include <stdio.h>
#include <stdlib.h>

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
	{ "unsteady-fma",
	  "static inline float4 real(float4 a, float4 b, float4 c) { return fma(a, b, c); }" REPLACE(
		  "fma", "(a, b, c)", "real(a, b, c) + (__COUNTER__ % 2 && " ONE_LANE " ? 1e-6f : 0)") },
	{ "steadily-wrong-fma",
	  "static inline float4 real(float4 a, float4 b, float4 c) { return fma(a, b, c); }" REPLACE(
		  "fma", "(a, b, c)", "real(a, b, c) + (" ONE_UNIT " ? 1e-6f : 0)") },
	{ "missing-barrier", REPLACE("barrier", "(flags)", "(void)0") },
	{ "uncounted-mismatches", REPLACE("atomic_inc", "(p)", "0") },
};

static cl_program create_program(cl_context context, cl_uint count, const char **strings, const size_t *lengths,
				 cl_int *status)
{
	const bool fakes_host_atomics = fault_setting("DISGUISE_HOST_ATOMICS", 0);
	const char *prelude = fakes_host_atomics ? "" : NULL;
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
	for (cl_uint i = 0; i < count; i++)
		fprintf(text, "%.*s", lengths && lengths[i] ? (int)lengths[i] : INT32_MAX, strings[i]);
	fclose(text);
	cl_program program = driver->clCreateProgramWithSource(context, 1, (const char **)&source, &length, status);
	free(source);
	return program;
}

void install_source_faults(cl_icd_dispatch *table)
{
	table->clCreateProgramWithSource = create_program;
}
