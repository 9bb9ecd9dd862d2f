KERNEL recorded_transform(COMMON_PARAMETERS, struct transform job)
{
	for (u32 i = get_global_id(0); i < job.length; i += launch.groups * GROUP_SIZE)
		data[i] = transform_byte(data[i], 0, job.key, i);
}
