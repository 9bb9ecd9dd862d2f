/* A transform of a shadow buffer, in any legal form: each shape of grid, kernel object and way to its memory. */
#pragma once

#include "harness/verify/shadow_buffer.h"
#include "opencl/grid.h"

/* Where the kernel object comes from. All but the first are released as soon as they have been launched. */
enum object_form {
	OBJECT_KEPT, /* the queue set's own, which has been launched in other shapes */
	OBJECT_NEW,
	OBJECT_RETAINED, /* and released once before it is launched */
	OBJECT_IN_PROGRAM,
	OBJECT_CLONE,       /* gets all from its original, which is then changed and released */
	OBJECT_CLONED,      /* the other way round */
	OBJECT_RELAUNCHED,  /* twice, with nothing set in between */
	USUAL_OBJECT_COUNT, /* those below need other_program_kernels */
	OBJECT_FROM_BINARY = USUAL_OBJECT_COUNT,
	OBJECT_LINKED,
	OBJECT_FORM_COUNT,
};

/* How the kernel gets at its two blocks. One of SVM and one of USM make two lists, so their order matters. */
enum reach {
	REACH_BY_ARGUMENTS,
	REACH_TARGET_LISTED_FIRST,
	REACH_SOURCE_LISTED_FIRST,
	REACH_COUNT,
};

struct launch_form {
	enum shape shape;
	enum object_form object;
	enum reach reach;
};

extern const struct kernel_source *const launch_form_kernels[];
extern const struct kernel_source *const other_program_kernels[];

/* One of the usual shapes and objects, which the device may still lack. */
struct launch_form rng_launch_form(struct rng *rng);
bool launch_form_is_possible(const struct queues *queues, struct launch_form form, const struct memory_kind *target,
			     const struct memory_kind *source);

/* Adds words such as "in two dimensions, of a clone" to a text. */
void launch_form_describe(struct launch_form form, char *text, size_t room);
const char *object_form_check(enum object_form object);

/*
 * As shadow_transform(), with a source. The kernel notes on `receipt`, if that is not NULL, what it was told wrongly
 * of its grid. -EAGAIN is a refusal that grid_launch() allows, and changes nothing.
 */
int launch_form_transform(struct round *round, struct launch_form form, struct shadow_buffer *target,
			  const struct shadow_buffer *source, struct transform transform, cl_mem receipt);
