KERNEL chase(COMMON_PARAMETERS, struct forest forest)
{
	FOR_TILES_THEN_STAMP(chase_root((GLOBAL const struct directory_entry *)data, 0, forest,
					tile * GROUP_SIZE + (u32)get_local_id(0), receipts + launch.slot));
}
