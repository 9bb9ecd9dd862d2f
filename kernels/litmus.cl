#ifdef WATCHED_BY_HOST

static inline u32 litmus_load(GLOBAL u32 *word, u32 access)
{
	if (access & LITMUS_SEQUENTIAL)
		FENCE_SEQUENTIAL();
	const u32 value = *(volatile GLOBAL u32 *)word;
	if (access & (LITMUS_SEQUENTIAL | LITMUS_ACQUIRE_RELEASE))
		FENCE_ACQUIRE_RELEASE();
	return value;
}

static inline void litmus_store(GLOBAL u32 *word, u32 access, u32 value)
{
	if (access & LITMUS_SEQUENTIAL)
		FENCE_SEQUENTIAL();
	else if (access & LITMUS_ACQUIRE_RELEASE)
		FENCE_ACQUIRE_RELEASE();
	*(volatile GLOBAL u32 *)word = value;
}

static inline u32 litmus_increment(GLOBAL u32 *word)
{
	return atomic_add((volatile GLOBAL u32 *)word, 1U);
}

#elif defined(SHARED_WITH_HOST) || defined(HAS_DEVICE_SCOPE)

#ifdef SHARED_WITH_HOST
#define SCOPE memory_scope_all_svm_devices
#else
#define SCOPE memory_scope_device
#endif
#define ATOM(word) ((volatile GLOBAL atomic_uint *)(word))

static inline u32 litmus_load(GLOBAL u32 *word, u32 access)
{
#ifdef HAS_SEQUENTIAL_CONSISTENCY
	if (access & LITMUS_SEQUENTIAL)
		return atomic_load_explicit(ATOM(word), memory_order_seq_cst, SCOPE);
#endif
#ifdef HAS_ACQUIRE_RELEASE
	if (access & LITMUS_ACQUIRE_RELEASE)
		return atomic_load_explicit(ATOM(word), memory_order_acquire, SCOPE);
#endif
	return atomic_load_explicit(ATOM(word), memory_order_relaxed, SCOPE);
}

static inline void litmus_store(GLOBAL u32 *word, u32 access, u32 value)
{
#ifdef HAS_SEQUENTIAL_CONSISTENCY
	if (access & LITMUS_SEQUENTIAL) {
		atomic_store_explicit(ATOM(word), value, memory_order_seq_cst, SCOPE);
		return;
	}
#endif
#ifdef HAS_ACQUIRE_RELEASE
	if (access & LITMUS_ACQUIRE_RELEASE) {
		atomic_store_explicit(ATOM(word), value, memory_order_release, SCOPE);
		return;
	}
#endif
	atomic_store_explicit(ATOM(word), value, memory_order_relaxed, SCOPE);
}

static inline u32 litmus_increment(GLOBAL u32 *word)
{
	return atomic_fetch_add_explicit(ATOM(word), 1U, memory_order_relaxed, SCOPE);
}

#else

/* OpenCL 1.x has no atomic load or store. No word ever holds this comparand, so the first changes nothing. */
static inline u32 litmus_load(GLOBAL u32 *word, u32 access)
{
	return atomic_cmpxchg((volatile GLOBAL u32 *)word, 7U, 7U);
}

static inline void litmus_store(GLOBAL u32 *word, u32 access, u32 value)
{
	atomic_xchg((volatile GLOBAL u32 *)word, value);
}

static inline u32 litmus_increment(GLOBAL u32 *word)
{
	return atomic_add((volatile GLOBAL u32 *)word, 1U);
}

#endif

/* Parties are dealt out by ticket, so those that run at the same time are partners, whichever groups they are in. */
static inline void litmus_tile(GLOBAL u8 *data, struct litmus test, u32 tile)
{
	const u32 item = get_local_id(0);
	const u32 ticket = litmus_increment(((GLOBAL struct litmus_head *)data)->tickets + item);
	const bool with_host = test.host_party != LITMUS_NO_HOST;
	const u32 party = with_host ? 1 - test.host_party : ticket % 2;
	const u32 run = (with_host ? ticket : ticket / 2) * GROUP_SIZE + item;
	u32 max_spins = test.max_spins;
	if (run < test.runs)
		for (u32 step = 0; step < test.steps; step++)
			max_spins = litmus_take_part(data, test, step * test.runs + run, party, max_spins);
	else
		for (u32 step = 0; step < LITMUS_STRESS_STEPS; step++)
			litmus_stress(data, test, party, run * LITMUS_STRESS_STEPS + step);
}

KERNEL litmus(COMMON_PARAMETERS, struct litmus test)
{
	FOR_TILES_THEN_STAMP(litmus_tile(data, test, tile));
}
