/* The job is a byte's offset times 512, plus 256 to write the low byte there, or else to tell what is there. */
static inline void probe_byte(volatile GLOBAL u8 *data, u64 job, GLOBAL struct receipt *receipt)
{
	if (get_local_id(0) != 0)
		return;
	if (job & 256)
		data[job / 512] = (u8)job;
	else
		receipt->entries[0].actual = data[job / 512];
}

KERNEL probe(COMMON_PARAMETERS, u64 job)
{
	FOR_TILES_THEN_STAMP(probe_byte(data, job, receipts + launch.slot));
}
