/* An allocation may end in mid-word, and one that asked for little alignment may begin there. */
static inline u32 bytes_to_take_singly(GLOBAL const u8 *data, u64 size, u64 offset)
{
	const u32 bytes = min(size - offset, (u64)8);
	return bytes < 8 || (uintptr_t)data % 8 ? bytes : 0;
}

static inline void write_word(GLOBAL u8 *data, u64 size, u64 offset, u64 word)
{
	const u32 singly = bytes_to_take_singly(data, size, offset);
	if (!singly)
		*(GLOBAL u64 *)(data + offset) = word;
	for (u32 i = 0; i < singly; i++)
		data[offset + i] = word >> 8 * i;
}

static inline void check_word(GLOBAL const u8 *data, u64 size, u64 offset, u64 expected, GLOBAL struct receipt *receipt)
{
	const u32 singly = bytes_to_take_singly(data, size, offset);
	u64 actual = singly ? expected : *(GLOBAL const u64 *)(data + offset);
	for (u32 i = 0; i < singly; i++)
		actual = (actual & ~((u64)0xFF << 8 * i)) | (u64)data[offset + i] << 8 * i;
	if (actual != expected)
		receipt_note(receipt, offset, expected, actual);
}

/* Most tiles of a large allocation lie whole in one span, and need none of the care that edges do. */
#define FOR_PLAIN_WORDS(word_at_offset)                                                                                \
	if (writes)                                                                                                    \
		for (u32 i = get_local_id(0); i < IMAGE_TILE_WORDS; i += GROUP_SIZE) {                                 \
			const u64 offset = begin + 8 * i;                                                              \
			words[i] = word_at_offset;                                                                     \
		}                                                                                                      \
	else                                                                                                           \
		for (u32 i = get_local_id(0); i < IMAGE_TILE_WORDS; i += GROUP_SIZE) {                                 \
			const u64 offset = begin + 8 * i;                                                              \
			const u64 actual = words[i];                                                                   \
			if (actual != (word_at_offset))                                                                \
				receipt_note(receipt, offset, word_at_offset, actual);                                 \
		}

static inline void plain_tile(GLOBAL u64 *words, struct span span, u64 begin, bool writes,
			      GLOBAL struct receipt *receipt)
{
	if (span.period == 0 && span.shift == 0) {
		FOR_PLAIN_WORDS(stream_word(span.key, offset / 8))
	} else if (span.period > 0 && span.period <= 8) {
		const u64 repeated = span_word(span, 0);
		FOR_PLAIN_WORDS(repeated + 0 * offset)
	} else {
		FOR_PLAIN_WORDS(span_word(span, offset))
	}
}

static inline void image_tile(GLOBAL u8 *data, GLOBAL const u64 *table, struct image_job job, u32 tile, bool writes,
			      GLOBAL struct receipt *receipt)
{
	GLOBAL const struct span *spans = (GLOBAL const struct span *)table;
	const u64 begin = (u64)tile * IMAGE_TILE_WORDS * 8;
	const u64 end = min(begin + IMAGE_TILE_WORDS * 8, job.size);
	u32 cursor = span_search(spans, job.span_count, begin);
	if (end - begin == IMAGE_TILE_WORDS * 8 && spans[cursor + 1].begin >= end && (uintptr_t)data % 8 == 0 &&
	    job.canary_offset - begin >= IMAGE_TILE_WORDS * 8) {
		plain_tile((GLOBAL u64 *)(data + begin), spans[cursor], begin, writes, receipt);
		return;
	}
	for (u64 offset = begin + 8 * get_local_id(0); offset < end; offset += 8 * GROUP_SIZE) {
		const u64 word = image_word(spans, &cursor, offset);
		if (writes)
			write_word(data, job.size, offset, word ^ image_canary_in_word(job, offset));
		else
			check_word(data, job.size, offset, word, receipt);
	}
}

KERNEL image_write(COMMON_PARAMETERS, struct image_job job)
{
	FOR_TILES_THEN_STAMP(image_tile(data, table, job, tile, true, receipts + launch.slot));
}

KERNEL image_check(COMMON_PARAMETERS, struct image_job job)
{
	FOR_TILES_THEN_STAMP(image_tile(data, table, job, tile, false, receipts + launch.slot));
}
