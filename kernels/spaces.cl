#define WIDTHS(X, scalar, base, flip)                                                                                  \
	X(scalar *SPACES_WIDTHS, base, flip)                                                                           \
	X(scalar *SPACES_WIDTHS + 1, base##2, flip)                                                                    \
	X(scalar *SPACES_WIDTHS + 2, base##3, flip)                                                                    \
	X(scalar *SPACES_WIDTHS + 3, base##4, flip)                                                                    \
	X(scalar *SPACES_WIDTHS + 4, base##8, flip)                                                                    \
	X(scalar *SPACES_WIDTHS + 5, base##16, flip)

#ifdef HAS_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define DOUBLES(X) WIDTHS(X, SCALAR_DOUBLE, double, -)
#else
#define DOUBLES(X)
#endif

#ifdef HAS_HALVES
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALVES(X) WIDTHS(X, SCALAR_HALF, half, -)
#else
#define HALVES(X)
#endif

#define EVERY_TYPE(X)                                                                                                  \
	WIDTHS(X, SCALAR_CHAR, char, ~)                                                                                \
	WIDTHS(X, SCALAR_UCHAR, uchar, ~)                                                                              \
	WIDTHS(X, SCALAR_SHORT, short, ~)                                                                              \
	WIDTHS(X, SCALAR_USHORT, ushort, ~)                                                                            \
	WIDTHS(X, SCALAR_INT, int, ~)                                                                                  \
	WIDTHS(X, SCALAR_UINT, uint, ~)                                                                                \
	WIDTHS(X, SCALAR_LONG, long, ~)                                                                                \
	WIDTHS(X, SCALAR_ULONG, ulong, ~)                                                                              \
	WIDTHS(X, SCALAR_FLOAT, float, -)                                                                              \
	DOUBLES(X)                                                                                                     \
	HALVES(X)

/* Each of these functions moves one element from one space to another, as its type, and flips it. */
#define FLIP_CASE(number, type, flip)                                                                                  \
	case number:                                                                                                   \
		*(TO type *)to = (type)(flip(*(FROM const type *)from));                                               \
		break;
#define DEFINE_FLIP(name)                                                                                              \
	__attribute__((noinline)) void name(u32 type, TO u8 *to, FROM const u8 *from)                                  \
	{                                                                                                              \
		switch (type) {                                                                                        \
			EVERY_TYPE(FLIP_CASE)                                                                          \
		}                                                                                                      \
	}

#define FROM __global
#define TO __private
DEFINE_FLIP(global_to_private)
#undef TO
#define TO __local
DEFINE_FLIP(global_to_local)
#undef TO
#define TO __global
DEFINE_FLIP(global_to_global)
#undef FROM
#define FROM __private
DEFINE_FLIP(private_to_global)
#undef FROM
#define FROM __local
DEFINE_FLIP(local_to_global)
#undef FROM
#define FROM __constant
DEFINE_FLIP(constant_to_global)

#define WIDE_KERNEL __kernel void

static inline u32 read_index(struct spaces_job job)
{
	return (u32)get_global_id(0) % job.count;
}

/* At or above `count` for an item that writes nothing. */
static inline u32 write_index(struct spaces_job job)
{
	return (u32)get_global_id(0) - ((u32)get_global_size(0) - job.count);
}

#define SOURCE (data + job.from + read_index(job) * job.element_size)
#define DESTINATION (data + job.to + write_index(job) * job.element_size)
#define WRITES (write_index(job) < job.count)

WIDE_KERNEL through_private(COMMON_PARAMETERS, struct spaces_job job)
{
	ulong16 cells[2];
	if (!WRITES)
		return;
	global_to_private(job.type, (__private u8 *)&cells[(get_global_id(0) + job.private_indices[0]) % 2], SOURCE);
	private_to_global(job.type, DESTINATION,
			  (__private u8 *)&cells[(get_global_id(0) + job.private_indices[1]) % 2]);
}

/* Each item gets the element of the one opposite it in the work-group, as many at a time as there is room for. */
WIDE_KERNEL through_local(COMMON_PARAMETERS, struct spaces_job job)
{
	__local ulong16 cells[SPACES_LOCAL_BYTES / sizeof(ulong16)];
	const u32 own = get_local_id(0);
	const u32 opposite = get_local_size(0) - 1 - own;
	const u32 at_a_time = SPACES_LOCAL_BYTES / max(job.element_size, 1U);
	for (u32 first = 0; first < get_local_size(0); first += at_a_time) {
		if (job.count && own - first < at_a_time)
			global_to_local(job.type, (__local u8 *)cells + (own - first) * job.element_size, SOURCE);
		barrier(CLK_LOCAL_MEM_FENCE);
		if (WRITES && opposite - first < at_a_time)
			local_to_global(job.type, DESTINATION,
					(__local u8 *)cells + (opposite - first) * job.element_size);
		barrier(CLK_LOCAL_MEM_FENCE);
	}
}

#ifdef HAS_GENERIC_POINTERS
#undef FROM
#undef TO
#define FROM
#define TO
DEFINE_FLIP(anywhere_to_anywhere)
#endif

/* The element rests in local or private memory on its way, and one function has to find out which. */
WIDE_KERNEL through_generic(COMMON_PARAMETERS, struct spaces_job job)
{
#ifdef HAS_GENERIC_POINTERS
	__local ulong16 cells[SPACES_LOCAL_BYTES / sizeof(ulong16)];
	ulong16 cell;
	if (!WRITES)
		return;
	const u32 place = get_local_size(0) - 1 - get_local_id(0);
	const bool uses_local = place < SPACES_LOCAL_BYTES / sizeof(ulong16) && (place + job.private_indices[0]) % 2;
	u8 *stop = uses_local ? (u8 *)&cells[place] : (u8 *)&cell;
	anywhere_to_anywhere(job.type, stop, SOURCE);
	anywhere_to_anywhere(job.type, DESTINATION, stop);
#endif
}

#ifdef HAS_PROGRAM_VARIABLES
__global ulong16 slots[SPACES_SLOTS][SPACES_SLOT_BYTES / sizeof(ulong16)];
#define FITS_SLOT(index) ((index) < SPACES_SLOT_BYTES / job.element_size)
#define SLOT(index) ((GLOBAL u8 *)slots[job.slot] + (index)*job.element_size)
#else
#define FITS_SLOT(index) false
#define SLOT(index) data
#endif

/* Leaves copies of the first elements where the next kernel takes them from. */
WIDE_KERNEL through_global(COMMON_PARAMETERS, struct spaces_job job, GLOBAL u8 *constants)
{
	if (!WRITES)
		return;
	global_to_global(job.type, DESTINATION, SOURCE);
	if (write_index(job) < job.constant_count)
		global_to_global(job.type, constants + write_index(job) * job.element_size, SOURCE);
	if (FITS_SLOT(write_index(job)))
		global_to_global(job.type, SLOT(write_index(job)), SOURCE);
}

WIDE_KERNEL through_constant(COMMON_PARAMETERS, struct spaces_job job, __constant u8 *constants)
{
	if (!WRITES)
		return;
	const u32 index = read_index(job);
	if (FITS_SLOT(index) && (index + job.private_indices[0]) % 2)
		global_to_global(job.type, DESTINATION, SLOT(index));
	else if (index < job.constant_count)
		constant_to_global(job.type, DESTINATION, constants + index * job.element_size);
	else
		global_to_global(job.type, DESTINATION, SOURCE);
}
