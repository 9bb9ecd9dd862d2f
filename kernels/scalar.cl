/* All scalar operations in one kernel, which drivers build sooner than one kernel each. */
#define FLOAT_OF(bits) as_float((u32)(bits))

DEFINE_FLOAT_CHAIN(fp32_chain, float, FLOAT_OF, as_uint, FP32_BITS)

#ifdef HAS_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
DEFINE_FLOAT_CHAIN(fp64_chain, double, as_double, as_ulong, FP64_BITS)

INLINE u64 fp64_fma(struct operands random)
{
	const struct operands x = fma_operands(random, FP64_BITS);
	return as_ulong(fma(as_double(x.a), as_double(x.b), as_double(x.c)));
}
#endif

INLINE u32 fp32_fma(struct operands random)
{
	const struct operands x = fma_operands(random, FP32_BITS);
	return as_uint(fma(FLOAT_OF(x.a), FLOAT_OF(x.b), FLOAT_OF(x.c)));
}

#if defined HAS_HALVES && !defined HAS_PTX
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

/* Two at once. NVIDIA's cards have the instruction though its OpenCL lacks the type. */
INLINE u32 fp16_fma(struct operands random)
{
	const struct operands low = fma_operands(random, FP16_BITS);
	const struct operands high = fma_operands(upper_halves(random), FP16_BITS);
	const u32 a = low.a | high.a << 16;
	const u32 b = low.b | high.b << 16;
	const u32 c = low.c | high.c << 16;
	u32 result = 0;
#ifdef HAS_PTX
	asm volatile("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
#elif defined HAS_HALVES
	result = as_uint(fma(as_half2(a), as_half2(b), as_half2(c)));
#endif
	return result;
}

INLINE u64 scalar_result(struct operation_job job, u32 item)
{
	const struct operands random = random_operands(job.key, item);
	const u32 a = (u32)random.a;
	const u32 b = (u32)random.b;
	const float positive = as_float(positive_float(random.a));
	const float small = as_float(small_float(random.a));
	switch (job.code) {
	case FP32_CHAIN:
		return fp32_chain(job.key, job.factor, item, job.repeats);
	case INT32_CHAIN:
		return int32_chain(job.key, item, job.repeats);
	case FP32_FMA:
		return fp32_fma(random);
	case FP16_FMA:
		return fp16_fma(random);
	case INT32_PRODUCT:
		return upsample(mul_hi(a, b), a * b) + (u32)mul_hi(as_int(a), as_int((u32)random.c));
	case INT64_LOW_PRODUCT:
		return random.a * random.b + random.c;
	case INT64_HIGH_PRODUCT:
		return mul_hi(random.a, random.b);
	case INT32_DIVISION:
		return upsample(a / random_divisor(random.b), a % random_divisor(random.b));
	case INT32_BITS:
		return upsample(rotate(a, b), popcount(a) << 8 | clz(random_divisor(random.c)));
	case FP32_DIVISION:
		return as_uint(FLOAT_OF(random_number(random.a, 64, FP32_BITS)) /
			       FLOAT_OF(random_number(random.b, 64, FP32_BITS)));
	case FP32_SQRT:
		return as_uint(sqrt(positive));
	case FP32_RSQRT:
		return as_uint(rsqrt(positive));
	case FP32_EXP2:
		return as_uint(exp2(small));
	case FP32_LOG2:
		return as_uint(log2(positive));
	case NATIVE_RECIP:
		return as_uint(native_recip(positive));
	case NATIVE_RSQRT:
		return as_uint(native_rsqrt(positive));
	case NATIVE_EXP2:
		return as_uint(native_exp2(small));
	case NATIVE_LOG2:
		return as_uint(native_log2(positive));
	case NATIVE_SIN:
		return as_uint(native_sin(small));
	case NATIVE_COS:
		return as_uint(native_cos(small));
#ifdef HAS_DOUBLES
	case FP64_CHAIN:
		return fp64_chain(job.key, job.factor, item, job.repeats);
	case FP64_FMA:
		return fp64_fma(random);
	case FP64_DIVISION:
		return as_ulong(as_double(random_number(random.a, 512, FP64_BITS)) /
				as_double(random_number(random.b, 512, FP64_BITS)));
	case FP64_SQRT:
		return as_ulong(sqrt(fabs(as_double(random_number(random.a, 1024, FP64_BITS)))));
#endif
	default:
		return 0;
	}
}

INLINE struct item_result scalar_item(struct operation_job job, u32 item)
{
	const u64 result = scalar_result(job, item);
	return (struct item_result){ result, result };
}

KERNEL scalar_operation(COMMON_PARAMETERS, struct operation_job job)
{
	RUN_OPERATION(scalar_item(job, item));
}
