static inline void stride_point(GLOBAL u64 *words, struct stride job, u32 point, GLOBAL struct receipt *receipt)
{
	const u64 index = job.first + point * job.stride;
	const u64 found = words[index];
	if (found != stream_word(job.key_before, index))
		receipt_note(receipt, index * 8, stream_word(job.key_before, index), found);
	words[index] = stream_word(job.key_after, index);
}

KERNEL stride(COMMON_PARAMETERS, struct stride job)
{
	FOR_TILES_THEN_STAMP(stride_point((GLOBAL u64 *)data, job, tile * GROUP_SIZE + (u32)get_local_id(0),
					  receipts + launch.slot));
}
