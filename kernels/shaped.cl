static inline bool answer_is(GLOBAL struct receipt *receipt, u32 question, u32 dimension, u64 expected, u64 actual)
{
	if (actual != expected && receipt)
		receipt_note(receipt, 3 * question + dimension, expected, actual);
	return actual == expected;
}

#define ANSWER_IS(question, function, d, expected) answer_is(receipt, question, d, expected, function(d))
#define GROUP_BEGIN(d) (get_group_id(d) * job.grid.group[d])
/* The last group of a dimension is smaller if the groups are uneven. */
#define GROUPS_ARE_RIGHT(d)                                                                                            \
	(ANSWER_IS(ASK_NUM_GROUPS, get_num_groups, d, (job.grid.size[d] - 1) / job.grid.group[d] + 1) &&               \
	 ANSWER_IS(ASK_LOCAL_SIZE, get_local_size, d, min(job.grid.group[d], job.grid.size[d] - GROUP_BEGIN(d))) &&    \
	 ANSWER_IS(ASK_GLOBAL_ID, get_global_id, d, job.grid.offset[d] + GROUP_BEGIN(d) + get_local_id(d)))
#define DIMENSION_IS_RIGHT(d)                                                                                          \
	(ANSWER_IS(ASK_GLOBAL_SIZE, get_global_size, d, job.grid.size[d]) &&                                           \
	 ANSWER_IS(ASK_GLOBAL_OFFSET, get_global_offset, d, job.grid.offset[d]) &&                                     \
	 (job.grid.group[d] == 0 || GROUPS_ARE_RIGHT(d)))

#define PLACE_IN_GRID(d) (get_global_id(d) - job.grid.offset[d])
#define LINEAR(place, size) (place(0) + size(0) * (place(1) + (u64)size(1) * place(2)))

/* The receipt may be NULL: a wrong answer also leaves bytes unchanged, which the host finds. */
__kernel void shaped(GLOBAL u8 *target, GLOBAL const u8 *source, GLOBAL struct receipt *receipt, struct shaped_job job)
{
	const u64 groups_after = job.last_group - LINEAR(get_group_id, get_num_groups);
	if (groups_after & (((u64)1 << job.grid.sample_shift) - 1))
		return;
	if (job.transform.length == 0 || !answer_is(receipt, ASK_WORK_DIM, 0, job.grid.dimensions, get_work_dim()) ||
	    !DIMENSION_IS_RIGHT(0) || !DIMENSION_IS_RIGHT(1) || !DIMENSION_IS_RIGHT(2))
		return;

	const u64 group_items = job.grid.group[0] * job.grid.group[1] * job.grid.group[2];
	const u64 worker = job.grid.sample_shift ? (groups_after >> job.grid.sample_shift) * group_items +
							   LINEAR(get_local_id, get_local_size)
						 : LINEAR(PLACE_IN_GRID, get_global_size);
	GLOBAL u8 *bytes = (target ? target : (GLOBAL u8 *)job.target) + job.transform.offset;
	GLOBAL const u8 *added = (source ? source : (GLOBAL const u8 *)job.source) + job.transform.source_offset;
	const bool has_last_byte = worker == (job.transform.length - 1) % job.workers;
	const u32 key = job.transform.key + (has_last_byte ? waste_time(job.transform) : 0);
	for (u64 i = worker; i < job.transform.length; i += job.workers)
		bytes[i] = transform_byte(bytes[i], job.transform.has_source ? added[i] : 0, key, (u32)i);
}
