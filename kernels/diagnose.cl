static inline void probe_tile(volatile GLOBAL u8 *data, struct probe job, u32 tile, GLOBAL struct receipt *receipt)
{
	if (job.action == PROBE_EVICT && tile != job.offset / PROBE_TILE_BYTES)
		for (u32 place = 32 * get_local_id(0); place < PROBE_TILE_BYTES; place += 32 * GROUP_SIZE)
			(void)data[(u64)tile * PROBE_TILE_BYTES + place];
	if (job.action == PROBE_WRITE && get_local_id(0) == 0)
		data[job.offset] = (u8)job.value;
	if (job.action == PROBE_READ && get_local_id(0) == 0)
		receipt->entries[0].actual = data[job.offset];
}

KERNEL probe(COMMON_PARAMETERS, struct probe job)
{
	FOR_TILES_THEN_STAMP(probe_tile(data, job, tile, receipts + launch.slot));
}
