static inline void transform_tile(GLOBAL u8 *bytes, GLOBAL const u8 *source, struct transform job, u32 tile,
				  bool is_last)
{
	const u32 begin = tile * TRANSFORM_TILE_BYTES + (u32)get_local_id(0);
	const u32 end = min((tile + 1) * TRANSFORM_TILE_BYTES, (u32)job.length);
	const u32 key = job.key + (is_last ? waste_time(job) : 0);
	if (job.granule)
		transform_granules(bytes, job, 0, begin, end, GROUP_SIZE);
	else if (job.has_source)
		for (u32 i = begin; i < end; i += GROUP_SIZE)
			bytes[i] = transform_byte(bytes[i], source[i], key, i);
	else
		for (u32 i = begin; i < end; i += GROUP_SIZE)
			bytes[i] = transform_byte(bytes[i], 0, key, i);
}

KERNEL transform(COMMON_PARAMETERS, struct transform job, GLOBAL const u8 *source)
{
	for (u32 tile = get_group_id(0); tile < launch.tiles; tile += launch.groups)
		transform_tile(data + job.offset, source + job.source_offset, job, tile, tile + 1 == launch.tiles);
}
