/*
 * A pass of heat on a card with matrix units. Each work-group checks and rewrites several tiles, and does one item of
 * the f16 operation while their words are on the way. In separate kernels the two would crowd each other out.
 */
#ifndef USE_FP8

#define TILE_VECTORS (SWEEP_TILE_WORDS / 2 / GROUP_SIZE)

INLINE u32 vector_word(u32 tile, u32 vector)
{
	return tile * SWEEP_TILE_WORDS + 2 * (vector * GROUP_SIZE + (u32)get_local_id(0));
}

INLINE ulong2 random_words(struct pattern pattern, u32 word)
{
	return (ulong2)(styled_word(STYLE_RANDOM, pattern, word), styled_word(STYLE_RANDOM, pattern, word + 1)) ^
	       pattern.inversion;
}

INLINE void read_tile(GLOBAL const u64 *block, u32 tile, ulong2 *old)
{
	UNROLLED for (u32 i = 0; i < TILE_VECTORS; i++) old[i] = *(GLOBAL const ulong2 *)(block + vector_word(tile, i));
}

INLINE void write_tile(GLOBAL u64 *block, struct canary_pattern after, u32 tile)
{
	UNROLLED
	for (u32 i = 0; i < TILE_VECTORS; i++) {
		const u32 word = vector_word(tile, i);
		*(GLOBAL ulong2 *)(block + word) = random_words(after.pattern, word);
	}
	const u32 canary = (u32)after.canary_index;
	if (canary / SWEEP_TILE_WORDS == tile && canary / 2 % GROUP_SIZE == get_local_id(0))
		block[canary] = pattern_word(after.pattern, canary) ^ after.canary_mask;
}

INLINE void check_tile(const ulong2 *old, struct pattern before, u32 tile, GLOBAL struct receipt *receipt)
{
	UNROLLED
	for (u32 i = 0; i < TILE_VECTORS; i++) {
		const u32 word = vector_word(tile, i);
		const ulong2 expected = random_words(before, word);
		if (old[i].x == expected.x && old[i].y == expected.y)
			continue;
		if (old[i].x != expected.x)
			receipt_note(receipt, (u64)word * 8, expected.x, old[i].x);
		if (old[i].y != expected.y)
			receipt_note(receipt, (u64)word * 8 + 8, expected.y, old[i].y);
	}
}

/* The table has the job of the item, and the results that all compute units have agreed on. */
KERNEL heat_matrix_pass(COMMON_PARAMETERS, struct sweep_job job)
{
	const struct operation_job matrix = TILE_RESULTS->job;
	const u32 item = get_local_id(0);
	DECLARE_B(matrix, item);
	DECLARE_A_AND_SUMS(matrix, item, float, F16_SUMS);
	u32 stamp = 1;
	u32 repeat = 0;
	_Pragma("unroll 1") for (u32 step = 0; step < HEAT_TILES_PER_GROUP && launch.tiles; step++)
	{
		const u32 tile = step * launch.groups + get_group_id(0);
		ulong2 old[TILE_VECTORS];
		if (tile < launch.tiles)
			read_tile((GLOBAL u64 *)data, tile, old);
		_Pragma("unroll 1") for (; repeat * HEAT_TILES_PER_GROUP < (step + 1) * matrix.repeats; repeat++)
		{
			MULTIPLY_F16;
			NEGATE_A(matrix);
		}
		if (tile < launch.tiles) {
			check_tile(old, job.before, tile, receipts + launch.slot);
			/* Only now: writing words whose reads are still under way cuts the traffic to a third. */
			write_tile((GLOBAL u64 *)data, job.after, tile);
			stamp += launch.nonce + tile;
		}
	}
	u64 folded = 0;
	FOLD_SUMS(folded, F16_SUMS);
	const u32 place = get_global_id(0);
	folded ^= place == job.flawed_word;
	if (launch.tiles && folded != TILE_RESULTS->folded[item])
		receipt_note(receipts + launch.slot, HEAT_MARK | (u64)(compute_unit() & HEAT_UNIT_MASK) << 32 | place,
			     TILE_RESULTS->folded[item], folded);
	if (item == (get_group_id(0) + launch.nonce) % GROUP_SIZE)
		atomic_add(&receipts[launch.slot].stamp, stamp);
}

#endif
