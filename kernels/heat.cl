/*
 * The sweep's check and rewrite, with random data to write. A work-item handles one vector at a time: more would take
 * so many registers that too few work-items could run to keep the memory busy.
 */
#define INLINE static inline __attribute__((always_inline))

INLINE float4 heat_start(ulong2 words)
{
	return as_float4(as_uint4(words) >> 9 | heat_start_bits(0)) - HEAT_START_OFFSET;
}

INLINE void compute_and_check(ulong2 actual, ulong2 expected, u32 intensity, bool is_flawed, u32 index,
			      GLOBAL struct receipt *receipt)
{
	float4 one = heat_start(actual);
	float4 other = heat_start(expected);
	/* Adds 0 for correct data. It hides that all work-items loop equally long, which PoCL 7.1 miscompiles. */
	const u32 steps = intensity + ((u32)actual.x == ~(u32)expected.x);
	_Pragma("unroll 4") for (u32 step = 0; step < steps; step++)
	{
		one = fma(one, one, (float4)HEAT_CONSTANT);
		other = fma(other, other, (float4)HEAT_CONSTANT);
	}
	const uint4 result = as_uint4(other) ^ (uint4)(is_flawed, 0, 0, 0);
	const uint4 difference = as_uint4(one) ^ result;
	const u32 flipped = difference.x | difference.y | difference.z | difference.w;
	const bool data_is_right = actual.x == expected.x && actual.y == expected.y;
	if (data_is_right && flipped == 0)
		return;

	if (actual.x != expected.x)
		receipt_note(receipt, (u64)index * 8, expected.x, actual.x);
	if (actual.y != expected.y)
		receipt_note(receipt, (u64)index * 8 + 8, expected.y, actual.y);
	if (data_is_right || is_flawed)
		receipt_note(receipt, HEAT_MARK | index, result.x ^ flipped, result.x);
}

INLINE ulong2 heat_words(u32 style, struct pattern pattern, u32 index)
{
	return (ulong2)(styled_word(style, pattern, index), styled_word(style, pattern, index + 1)) ^ pattern.inversion;
}

INLINE void heat_tile(GLOBAL u64 *block, struct sweep_job job, u32 style_before, u32 tile,
		      GLOBAL struct receipt *receipt)
{
	_Pragma("unroll 1") for (u32 done = 2 * (u32)get_local_id(0); done < SWEEP_TILE_WORDS; done += 2 * GROUP_SIZE)
	{
		const u32 index = tile * SWEEP_TILE_WORDS + done;
		GLOBAL ulong2 *place = (GLOBAL ulong2 *)(block + index);
		const ulong2 actual = *place;
		ulong2 next = heat_words(STYLE_RANDOM, job.after.pattern, index);
		next.x ^= (u32)job.after.canary_index == index ? job.after.canary_mask : 0;
		next.y ^= (u32)job.after.canary_index == index + 1 ? job.after.canary_mask : 0;
		const ulong2 expected = heat_words(style_before, job.before, index);
		*place = next;
		compute_and_check(actual, expected, job.intensity, index == job.flawed_word, index, receipt);
	}
}

/* All passes but a round's first find random data, and are worth a kernel that knows so. */
KERNEL heat_pass(COMMON_PARAMETERS, struct sweep_job job)
{
	FOR_TILES_THEN_STAMP(heat_tile((GLOBAL u64 *)data, job, STYLE_RANDOM, tile, receipts + launch.slot));
}

KERNEL heat_first_pass(COMMON_PARAMETERS, struct sweep_job job)
{
	FOR_TILES_THEN_STAMP(heat_tile((GLOBAL u64 *)data, job, job.before.style, tile, receipts + launch.slot));
}

INLINE void audit_tile(GLOBAL const u64 *expected, struct heat_audit job, u32 tile, GLOBAL struct receipt *receipt)
{
	for (u32 index = 2 * (u32)get_local_id(0); index < AUDIT_WORDS; index += 2 * GROUP_SIZE) {
		float4 value = heat_start((ulong2)(stream_word(job.key, index), stream_word(job.key, index + 1)));
		for (u32 step = 0; step < AUDIT_STEPS; step++)
			value = fma(value, value, (float4)HEAT_CONSTANT);
		const u64 word = (u64)tile * AUDIT_WORDS + index;
		const ulong2 result = as_ulong2(value) ^ (ulong2)(word == job.flawed_word, 0);
		if (result.x != expected[index])
			receipt_note(receipt, word * 8, expected[index], result.x);
		if (result.y != expected[index + 1])
			receipt_note(receipt, word * 8 + 8, expected[index + 1], result.y);
	}
}

KERNEL heat_audit(COMMON_PARAMETERS, struct heat_audit job)
{
	FOR_TILES_THEN_STAMP(audit_tile(table, job, tile, receipts + launch.slot));
}
