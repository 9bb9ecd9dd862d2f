/* The functions that opencl/api.h puts in place of the driver's. Unless the thread is traced, each is one jump. */
#define CALLS_THE_DRIVER
#include <string.h>

#include "opencl/trace/record_call.h"
#include "opencl/trace/recorder.h"

#define KIND_TYPE(name, type) typedef type type_##name;
KINDS(KIND_TYPE)
typedef void type_VOID;

/* Applies a macro to each parameter's kind and a number of its own, with commas between. */
/* clang-format off */
#define EACH_1(f, kind) f(kind, 1)
#define EACH_2(f, kind, ...) f(kind, 2), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, kind, ...) f(kind, 3), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, kind, ...) f(kind, 4), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, kind, ...) f(kind, 5), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, kind, ...) f(kind, 6), EACH_5(f, __VA_ARGS__)
#define EACH_7(f, kind, ...) f(kind, 7), EACH_6(f, __VA_ARGS__)
#define EACH_8(f, kind, ...) f(kind, 8), EACH_7(f, __VA_ARGS__)
#define EACH_9(f, kind, ...) f(kind, 9), EACH_8(f, __VA_ARGS__)
#define EACH_10(f, kind, ...) f(kind, 10), EACH_9(f, __VA_ARGS__)
#define EACH_11(f, kind, ...) f(kind, 11), EACH_10(f, __VA_ARGS__)
#define EACH_12(f, kind, ...) f(kind, 12), EACH_11(f, __VA_ARGS__)
#define EACH_13(f, kind, ...) f(kind, 13), EACH_12(f, __VA_ARGS__)
#define EACH_14(f, kind, ...) f(kind, 14), EACH_13(f, __VA_ARGS__)
#define PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, each, ...) each
#define EACH(f, ...) PICK(__VA_ARGS__, EACH_14, EACH_13, EACH_12, EACH_11, EACH_10, EACH_9, EACH_8, EACH_7, EACH_6, \
	EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, none)(f, __VA_ARGS__)

#define AS_PARAMETER(kind, number) type_##kind argument_##number
#define AS_ARGUMENT(kind, number) argument_##number
#define AS_WORD(kind, number) (uint64_t)argument_##number
#define AS_KIND(kind, number) KIND_##kind

#define BEGIN(name, is_extension, category, result, ...) \
	static const struct call_row row = { #name, is_extension, CALL_##category, KIND_##result, \
					     { EACH(AS_KIND, __VA_ARGS__) } }; \
	struct call call = { &row, .arguments = { EACH(AS_WORD, __VA_ARGS__) } }; \
	record_call_begin(&call)

/* The declaration makes the compiler hold each row against the driver's prototype. */
#define CORE(name, category, result, ...) \
	__typeof__(name) traced_##name; \
	type_##result traced_##name(EACH(AS_PARAMETER, __VA_ARGS__)) \
	{ \
		if (!trace_thread) \
			return name(EACH(AS_ARGUMENT, __VA_ARGS__)); \
		BEGIN(name, false, category, result, __VA_ARGS__); \
		type_##result value = name(EACH(AS_ARGUMENT, __VA_ARGS__)); \
		record_call_end(&call, (uint64_t)value); \
		return value; \
	}
#define CORE_VOID(name, category, result, ...) \
	__typeof__(name) traced_##name; \
	void traced_##name(EACH(AS_PARAMETER, __VA_ARGS__)) \
	{ \
		if (!trace_thread) { \
			name(EACH(AS_ARGUMENT, __VA_ARGS__)); \
			return; \
		} \
		BEGIN(name, false, category, result, __VA_ARGS__); \
		name(EACH(AS_ARGUMENT, __VA_ARGS__)); \
		record_call_end(&call, 0); \
	}
/* Each platform has its own function, and a worker has contexts on only one. */
#define EXTENSION(name, category, result, ...) \
	static type_##result traced_##name(EACH(AS_PARAMETER, __VA_ARGS__)) \
	{ \
		__typeof__(traced_##name) *real = clGetExtensionFunctionAddressForPlatform(recorder.platform, #name); \
		if (!trace_thread) \
			return real(EACH(AS_ARGUMENT, __VA_ARGS__)); \
		BEGIN(name, true, category, result, __VA_ARGS__); \
		type_##result value = real(EACH(AS_ARGUMENT, __VA_ARGS__)); \
		record_call_end(&call, (uint64_t)value); \
		return value; \
	}
#include "opencl/trace/calls.h"
#undef CORE
#undef CORE_VOID
#undef EXTENSION

#define CORE(...)
#define CORE_VOID(...)
#define EXTENSION(name, ...) { #name, traced_##name },
static const struct {
	const char *name;
	void *function;
} extensions[] = {
#include "opencl/trace/calls.h"
};
/* clang-format on */

__typeof__(clGetExtensionFunctionAddressForPlatform) traced_clGetExtensionFunctionAddressForPlatform;

void *traced_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
	void *real = clGetExtensionFunctionAddressForPlatform(platform, name);
	for (size_t i = 0; i < COUNT_OF(extensions) && real && trace_thread; i++)
		if (strcmp(extensions[i].name, name) == 0)
			return extensions[i].function;
	return real;
}
