/* Every word is checked by the work-item that is about to overwrite it. A launch has a group for each tile. */

INLINE u64 sram_offset(struct sram_job job, u32 tile, u32 word)
{
	return (u64)(compute_unit() + 1) << SRAM_UNIT_SHIFT | ((u64)tile * job.words + word) * 8;
}

INLINE u64 canary_for(struct sram_job job, u32 tile, u32 pass, u32 word)
{
	return tile == job.canary_tile && pass + 1 == job.passes && word == job.canary_word ? job.canary_mask : 0;
}

/* Words change hands from pass to pass, and every other pair of passes descends. */
#define SWEEP_WORDS(memory, fence)                                                                                     \
	for (u32 pass = 0; pass <= job.passes; pass++) {                                                               \
		const struct pattern before = pattern_of_pass(job.expected, own_tile, pass - 1);                       \
		const struct pattern after = pattern_of_pass(job.written, own_tile, pass);                             \
		_Pragma("unroll 1") for (u32 i = (get_local_id(0) + 37 * pass) % GROUP_SIZE; i < job.words;            \
					 i += GROUP_SIZE)                                                              \
		{                                                                                                      \
			const u32 word = pass & 2 ? job.words - 1 - i : i;                                             \
			if (pass > 0) {                                                                                \
				const u64 actual = (memory)[word];                                                     \
				const u64 expected = pattern_word(before, word);                                       \
				if (actual != expected)                                                                \
					receipt_note(receipts + launch.slot, sram_offset(job, own_tile, word),         \
						     expected, actual);                                                \
			}                                                                                              \
			if (pass < job.passes)                                                                         \
				(memory)[word] = pattern_word(after, word) ^ canary_for(job, own_tile, pass, word);    \
		}                                                                                                      \
		barrier(fence);                                                                                        \
	}

KERNEL sram_local(COMMON_PARAMETERS, struct sram_job job)
{
	volatile __local u64 memory[SRAM_WORDS];
	const u32 own_tile = get_group_id(0);
	SWEEP_WORDS(memory, CLK_LOCAL_MEM_FENCE)
	if (get_local_id(0) == 0)
		finish_tile(table, receipts, launch, 0);
}

/* Volatile accesses pass a unit's own cache by, and the block is small enough to stay in the shared one. */
KERNEL sram_cache(COMMON_PARAMETERS, struct sram_job job)
{
	const u32 own_tile = get_group_id(0);
	volatile GLOBAL u64 *memory = (GLOBAL u64 *)data + (u64)own_tile * job.words;
	SWEEP_WORDS(memory, CLK_GLOBAL_MEM_FENCE)
	if (get_local_id(0) == 0)
		finish_tile(table, receipts, launch, 0);
}

#define ROTATED(word, count) ((word) << (count) % 64 | (word) >> (128 - (count)) % 64)
/* Rotations repeat after 64, and a compiler could keep two equal registers in one. */
#define INVERSION(index) ((index) < 64 ? 0 : ALL_ONES)

/*
 * Each register holds a rotation of the work-item's word of the pattern. It is changed by an exclusive or, which keeps
 * any error and forces the compiler to keep the register. A finding gives the bits that were wrong in any of them.
 */
KERNEL sram_registers(COMMON_PARAMETERS, struct sram_job job)
{
	const u32 own_tile = get_group_id(0);
	const u32 word = get_local_id(0);
	u64 registers[REGISTER_WORDS];
	UNROLLED for (u32 i = 0; i < REGISTER_WORDS; i++) registers[i] = INVERSION(i);
	u64 held = 0;
	u64 wrong = 0;
	for (u32 pass = 0; pass < SEEMINGLY_VARYING(job.passes, job.canary_mask); pass++) {
		const u64 next = pattern_word(pattern_of_pass(job.written, own_tile, pass), word);
		const u64 expected = pattern_word(pattern_of_pass(job.expected, own_tile, pass), word);
		UNROLLED for (u32 i = 0; i < REGISTER_WORDS; i++) registers[i] ^= ROTATED(held ^ next, i);
		registers[REGISTER_WORDS - 1] ^= canary_for(job, own_tile, pass, word);
		held = next;
		UNROLLED for (u32 i = 0; i < REGISTER_WORDS; i++) wrong |=
			registers[i] ^ ROTATED(expected, i) ^ INVERSION(i);
	}
	if (wrong)
		receipt_note(receipts + launch.slot, sram_offset(job, own_tile, word), 0, wrong);
	if (get_local_id(0) == 0)
		finish_tile(table, receipts, launch, 0);
}
