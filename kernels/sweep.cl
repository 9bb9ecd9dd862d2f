/* A work-item moves a bundle of 16-byte vectors at once, so that several loads are in flight. */
#define BUNDLE_VECTORS 4
#define BUNDLE_WORDS (2 * BUNDLE_VECTORS)
#define UNROLLED _Pragma("unroll")

static inline u32 bundle_index(u32 first, u32 word)
{
	return first + word / 2 * 2 * GROUP_SIZE + word % 2;
}

#define RENDER(style)                                                                                                  \
	UNROLLED for (u32 word = 0; word < BUNDLE_WORDS; word++) words[word] =                                         \
		styled_word(style, pattern, bundle_index(first, word)) ^ pattern.inversion

/* The style is chosen once a bundle: chosen once a word, a compiler may work out every style and keep one. */
static inline void render_bundle(struct pattern pattern, u32 first, u64 *words)
{
	switch (pattern.style) {
	case STYLE_ADDRESS:
		RENDER(STYLE_ADDRESS);
		break;
	case STYLE_SOLID:
		RENDER(STYLE_SOLID);
		break;
	case STYLE_WALKING:
		RENDER(STYLE_WALKING);
		break;
	case STYLE_CHECKERBOARD:
		RENDER(STYLE_CHECKERBOARD);
		break;
	case STYLE_MODULO:
		RENDER(STYLE_MODULO);
		break;
	default:
		RENDER(STYLE_RANDOM);
	}
}

static inline void check_bundle(GLOBAL const u64 *block, struct pattern pattern, u32 first,
				GLOBAL struct receipt *receipt)
{
	u64 actual[BUNDLE_WORDS];
	u64 expected[BUNDLE_WORDS];
	UNROLLED
	for (u32 word = 0; word < BUNDLE_WORDS; word += 2) {
		const ulong2 vector = *(GLOBAL const ulong2 *)(block + bundle_index(first, word));
		actual[word] = vector.x;
		actual[word + 1] = vector.y;
	}
	render_bundle(pattern, first, expected);

	u64 difference = 0;
	UNROLLED
	for (u32 word = 0; word < BUNDLE_WORDS; word++)
		difference |= actual[word] ^ expected[word];
	if (difference == 0)
		return;
	UNROLLED
	for (u32 word = 0; word < BUNDLE_WORDS; word++)
		if (actual[word] != expected[word])
			receipt_note(receipt, (u64)bundle_index(first, word) * 8, expected[word], actual[word]);
}

static inline void write_bundle(GLOBAL u64 *block, struct canary_pattern contents, u32 first)
{
	u64 words[BUNDLE_WORDS];
	render_bundle(contents.pattern, first, words);
	if ((u32)contents.canary_index - first < GROUP_SIZE * BUNDLE_WORDS) {
		UNROLLED
		for (u32 word = 0; word < BUNDLE_WORDS; word++)
			words[word] ^= bundle_index(first, word) == contents.canary_index ? contents.canary_mask : 0;
	}
	UNROLLED
	for (u32 word = 0; word < BUNDLE_WORDS; word += 2)
		*(GLOBAL ulong2 *)(block + bundle_index(first, word)) = (ulong2)(words[word], words[word + 1]);
}

#if GROUP_SIZE > 1

static inline void sweep_tile(GLOBAL u64 *block, struct sweep_job job, u32 tile, GLOBAL struct receipt *receipt)
{
	for (u32 done = 0; done < SWEEP_TILE_WORDS; done += GROUP_SIZE * BUNDLE_WORDS) {
		const u32 first = tile * SWEEP_TILE_WORDS + done + 2 * (u32)get_local_id(0);
		if (job.checks)
			check_bundle(block, job.before, first, receipt);
		if (job.writes)
			write_bundle(block, job.after, first);
	}
}

#else

/* A CPU wants whole vector registers and short loops. So it draws a stretch of the pattern, a vector at a time. */
#define STRETCH_WORDS 256
#define FOR_VECTORS(n) for (u32 n = 0; n < STRETCH_WORDS / 4; n++)

static inline void render_stretch(struct pattern pattern, u32 first, ulong4 *vectors)
{
	const ulong4 place = ((u64)pattern.block << 32 | first) + (ulong4)(0, 1, 2, 3);
	if (pattern.style == STYLE_ADDRESS) {
		FOR_VECTORS(n) vectors[n] = ((place + 4 * n) << 3) ^ (pattern.key ^ pattern.inversion);
	} else if (pattern.style == STYLE_RANDOM) {
		ulong4 spread = (place + pattern.key) * STREAM_SPREAD;
		FOR_VECTORS(n)
		{
			const ulong4 mixed = (spread ^ spread >> 32) * STREAM_MIX;
			vectors[n] = mixed ^ mixed >> 32 ^ pattern.inversion;
			spread += 4 * STREAM_SPREAD;
		}
	} else if (pattern.style == STYLE_WALKING) {
		FOR_VECTORS(n)
		vectors[n] = (ulong4)1 << ((place + (4 * n + (u32)pattern.key)) & 63) ^ pattern.inversion;
	} else {
		/* The others repeat after MODULO_STRIDE words, which is a whole number of vectors. */
		for (u32 n = 0; n < MODULO_STRIDE / 4; n++)
			vectors[n] =
				(ulong4)(pattern_word(pattern, first + 4 * n), pattern_word(pattern, first + 4 * n + 1),
					 pattern_word(pattern, first + 4 * n + 2),
					 pattern_word(pattern, first + 4 * n + 3));
		for (u32 n = MODULO_STRIDE / 4; n < STRETCH_WORDS / 4; n++)
			vectors[n] = vectors[n - MODULO_STRIDE / 4];
	}
}

/* What was read is kept, so that a finding is of that very read. */
static inline void check_stretch(GLOBAL const ulong4 *memory, struct pattern pattern, u32 first,
				 GLOBAL struct receipt *receipt)
{
	ulong4 differences[STRETCH_WORDS / 4];
	render_stretch(pattern, first, differences);
	ulong4 any = 0;
	FOR_VECTORS(n) any |= differences[n] ^= memory[n];
	for (u32 word = 0; (any.x | any.y | any.z | any.w) && word < STRETCH_WORDS; word++) {
		const ulong4 vector = differences[word / 4];
		const u64 difference = word & 2 ? (word & 1 ? vector.w : vector.z) : word & 1 ? vector.y : vector.x;
		if (difference)
			receipt_note(receipt, (u64)(first + word) * 8, pattern_word(pattern, first + word),
				     pattern_word(pattern, first + word) ^ difference);
	}
}

static inline void sweep_tile(GLOBAL u64 *block, struct sweep_job job, u32 tile, GLOBAL struct receipt *receipt)
{
	for (u32 first = tile * SWEEP_TILE_WORDS; first < (tile + 1) * SWEEP_TILE_WORDS; first += STRETCH_WORDS) {
		GLOBAL ulong4 *memory = (GLOBAL ulong4 *)(block + first);
		if (job.checks)
			check_stretch(memory, job.before, first, receipt);
		if (!job.writes)
			continue;
		ulong4 vectors[STRETCH_WORDS / 4];
		render_stretch(job.after.pattern, first, vectors);
		const u32 canary = (u32)job.after.canary_index - first;
		if (canary < STRETCH_WORDS)
			vectors[canary / 4] ^= as_ulong4((ulong4)(0, 1, 2, 3) == canary % 4) & job.after.canary_mask;
		FOR_VECTORS(n) memory[n] = vectors[n];
	}
}

#endif

/* Checks each old word in the very kernel that overwrites it, so no flipped bit is ever written over unseen. */
KERNEL sweep_pass(COMMON_PARAMETERS, struct sweep_job job)
{
	FOR_TILES_THEN_STAMP(sweep_tile((GLOBAL u64 *)data, job, (job.first + tile * job.step) % launch.tiles,
					receipts + launch.slot));
}
