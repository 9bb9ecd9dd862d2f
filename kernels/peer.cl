#ifdef SHARED_WITH_HOST
#define ACROSS_DEVICES memory_order_relaxed, memory_scope_all_svm_devices
#define ADD(word, operand) atomic_fetch_add_explicit((volatile GLOBAL atomic_uint *)(word), operand, ACROSS_DEVICES)
#define EXCHANGE(word, operand) atomic_exchange_explicit((volatile GLOBAL atomic_uint *)(word), operand, ACROSS_DEVICES)
#else
#define ADD atomic_add
#define EXCHANGE atomic_xchg
#endif

static inline void reverse_chain(GLOBAL struct chain_node *head, struct chain_walk job)
{
	GLOBAL struct chain_node *before = 0;
	GLOBAL struct chain_node *node = head->next;
	for (u32 place = 0; place < job.length && node; place++) {
		GLOBAL struct chain_node *next = node->next;
		node->value = chain_value(node->value, job.key, place);
		node->next = before;
		before = node;
		node = next;
	}
	head->next = before;
}

KERNEL walk_chains(COMMON_PARAMETERS, struct chain_walk job)
{
	for (u32 chain = get_global_id(0); chain < job.chains; chain += launch.groups * GROUP_SIZE)
		reverse_chain((GLOBAL struct chain_node *)data + chain, job);
}

KERNEL add_up(COMMON_PARAMETERS, struct sum_job job)
{
	GLOBAL u32 *words = (GLOBAL u32 *)data;
	for (u32 tile = get_group_id(0); tile < launch.tiles; tile += launch.groups) {
		if (get_local_id(0) == 0 && EXCHANGE(words + SUM_LAST_ADDER, job.adder) != job.adder)
			ADD(words + SUM_ADDER_CHANGES, 1U);
		for (u32 add = tile * SUM_TILE_ADDS + get_local_id(0); add < (tile + 1) * SUM_TILE_ADDS;
		     add += GROUP_SIZE)
			ADD(words + SUM_FIRST_COUNTER + add % job.counters, sum_operand(job, add));
	}
}
