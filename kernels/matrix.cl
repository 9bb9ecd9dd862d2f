/*
 * NVIDIA's matrix instructions, as inline PTX. USE_WGMMA and USE_FP8 choose which, since a card may have only some.
 *
 * A repeated product is added and subtracted in turn. The sums start far enough from zero to keep one exponent, so an
 * error in any of them stays to the end, in spite of rounding.
 */
#if GROUP_SIZE % (4 * WARP_SIZE)
#error "the matrix instructions need whole groups of four warps"
#endif

#define FOUR(constraint, d, i) constraint(d[i]), constraint(d[i + 1]), constraint(d[i + 2]), constraint(d[i + 3])

/* The pieces of an item. A multiplication adds to the sums d[] what a[] and b give. */
#define DECLARE_A_AND_SUMS(job, item, type, count)                                                                     \
	u32 a[4];                                                                                                      \
	type d[count];                                                                                                 \
	UNROLLED for (u32 i = 0; i < 4; i++) a[i] = matrix_a(job, item, i);                                            \
	UNROLLED for (u32 i = 0; i < count; i++) d[i] = as_##type(matrix_c(job, item))
#define NEGATE_A(job) UNROLLED for (u32 i = 0; i < 4; i++) a[i] ^= job.sign_bits
#define FOLD_SUMS(folded, count) UNROLLED for (u32 i = 0; i < count; i++) folded = fold_word(folded, as_uint(d[i]))

#define DEFINE_ITEM(NAME, B_PARAMETER, type, count, MULTIPLY)                                                          \
	INLINE struct item_result NAME(struct operation_job job, u32 item, B_PARAMETER) {                              \
		DECLARE_A_AND_SUMS(job, item, type, count);                                                            \
		_Pragma("unroll 1") for (u32 repeat = 0; repeat < job.repeats; repeat++)                               \
		{                                                                                                      \
			MULTIPLY;                                                                                      \
			NEGATE_A(job);                                                                                 \
		}                                                                                                      \
		struct item_result result = { upsample(as_uint(d[count - 1]), as_uint(d[0])), 0 };                     \
		FOLD_SUMS(result.folded, count);                                                                       \
		return result;                                                                                         \
	}

#ifdef USE_WGMMA

/* The compiler's target lacks these instructions. They pass it as comments, which opencl/program.c then uncovers. */
#define SM_90A(instruction) "//sm_90a " instruction "\n"
#define SIXTEEN(d, i) FOUR("+f", d, i), FOUR("+f", d, i + 4), FOUR("+f", d, i + 8), FOUR("+f", d, i + 12)
#define ALL_SUMS SIXTEEN(d, 0), SIXTEEN(d, 16), SIXTEEN(d, 32), SIXTEEN(d, 48)
#define SUM_NAMES                                                                                                      \
	"{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"                      \
	"%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,"                             \
	"%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}"
#define B_WORDS (WGMMA_BLOCKS * BLOCK_WORDS)

#define WGMMA(shape, options)                                                                                          \
	asm volatile(SM_90A("wgmma.fence.sync.aligned;"));                                                             \
	UNROLLED for (u32 i = 0; i < WGMMA_DEPTH; i++) asm volatile(                                                   \
		SM_90A("wgmma.mma_async.sync.aligned." shape " " SUM_NAMES ", {%64,%65,%66,%67}, %68, " options ";") : \
		ALL_SUMS : FOUR("r", a, 0), "l"(b + i * B_WORDS / 4));                                                 \
	asm volatile(SM_90A("wgmma.commit_group.sync.aligned;"));                                                      \
	asm volatile(SM_90A("wgmma.wait_group.sync.aligned 0;") : ALL_SUMS)

#ifdef USE_FP8
DEFINE_ITEM(e4m3_item, u64 b, float, 64, WGMMA("m64n128k32.f32.e4m3.e4m3", "1, 1, 1"))
DEFINE_ITEM(e5m2_item, u64 b, float, 64, WGMMA("m64n128k32.f32.e5m2.e5m2", "1, 1, 1"))
#define MATRIX_ITEM(job, item, b) (job.code == MATRIX_E4M3 ? e4m3_item(job, item, b) : e5m2_item(job, item, b))
#else
#define F16_SUMS 64
#define MULTIPLY_F16 WGMMA("m64n128k16.f32.f16.f16", "1, 1, 1, 0")
DEFINE_ITEM(f16_item, u64 b, float, F16_SUMS, MULTIPLY_F16)
#define MATRIX_ITEM f16_item
#endif

/* Fills B, and returns its descriptor. */
INLINE u64 fill_b(struct operation_job job, __local u32 *words)
{
	for (u32 i = get_local_id(0); i < WGMMA_DEPTH * B_WORDS; i += GROUP_SIZE)
		words[i] = matrix_b(job, 0, i);
	asm volatile("fence.proxy.async;" ::: "memory");
	barrier(CLK_LOCAL_MEM_FENCE);
	/* In units of 16 bytes: where B starts, how far apart the halves of a block are, and how far the blocks. */
	return ((u64)words & 0x3FFFF) >> 4 | (u64)(WARP_SIZE / 4) << 16 | (u64)(BLOCK_WORDS / 4) << 32;
}

#define DECLARE_B(job, item)                                                                                           \
	__local u32 b_words[WGMMA_DEPTH * B_WORDS] __attribute__((aligned(128)));                                      \
	const u64 b = fill_b(job, b_words)

KERNEL matrix_operation(COMMON_PARAMETERS, struct operation_job job)
{
	DECLARE_B(job, 0);
	RUN_OPERATION(MATRIX_ITEM(job, item, b));
}

#else

#define MMA(shape, constraint)                                                                                         \
	UNROLLED for (u32 i = 0; i < MMA_BLOCKS; i++) asm volatile(                                                    \
		"mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" :                   \
		FOUR(constraint, d, 4 * i) : FOUR("r", a, 0), "r"(b[2 * i]), "r"(b[2 * i + 1]))
#define DEFINE_MMA_ITEM(NAME, type, shape, constraint)                                                                 \
	DEFINE_ITEM(NAME, const u32 *b, type, 4 * MMA_BLOCKS, MMA(shape, constraint))

#ifdef USE_FP8
DEFINE_MMA_ITEM(e4m3_item, float, "m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f")
DEFINE_MMA_ITEM(e5m2_item, float, "m16n8k32.row.col.f32.e5m2.e5m2.f32", "+f")
#else
#define F16_SUMS (4 * MMA_BLOCKS)
#define MULTIPLY_F16 MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f")
DEFINE_ITEM(f16_item, const u32 *b, float, F16_SUMS, MULTIPLY_F16)
DEFINE_MMA_ITEM(bf16_item, float, "m16n8k16.row.col.f32.bf16.bf16.f32", "+f")
DEFINE_MMA_ITEM(tf32_item, float, "m16n8k8.row.col.f32.tf32.tf32.f32", "+f")
DEFINE_MMA_ITEM(int8_item, int, "m16n8k32.row.col.s32.s8.s8.s32", "+r")

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
INLINE struct item_result f64_item(struct operation_job job, u32 item)
{
	double first = as_double(matrix_double(job.key, item, 2));
	double second = first;
	asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
		     : "+d"(first), "+d"(second)
		     : "d"(as_double(matrix_double(job.key, item, 0))),
		       "d"(as_double(matrix_double(job.key, item, 1))));
	return (struct item_result){ as_ulong(first), stream_word(0, as_ulong(first)) + as_ulong(second) };
}
#endif

#define DECLARE_B(job, item)                                                                                           \
	u32 b[2 * MMA_BLOCKS];                                                                                         \
	UNROLLED for (u32 i = 0; i < 2 * MMA_BLOCKS; i++) b[i] =                                                       \
		matrix_b(job, item - item % WARP_SIZE, i * WARP_SIZE + item % WARP_SIZE)

INLINE struct item_result matrix_item(struct operation_job job, u32 item)
{
	DECLARE_B(job, item);
	switch (job.code) {
#ifdef USE_FP8
	case MATRIX_E4M3:
		return e4m3_item(job, item, b);
	default:
		return e5m2_item(job, item, b);
#else
	case MATRIX_F16:
		return f16_item(job, item, b);
	case MATRIX_BF16:
		return bf16_item(job, item, b);
	case MATRIX_TF32:
		return tf32_item(job, item, b);
	case MATRIX_INT8:
		return int8_item(job, item, b);
	default:
		return f64_item(job, item);
#endif
	}
}

KERNEL matrix_operation(COMMON_PARAMETERS, struct operation_job job)
{
	RUN_OPERATION(matrix_item(job, item));
}

#endif
