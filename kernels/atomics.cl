/* Built with OpenCL 1.x atomics, and again to race the host: with C11 atomics, or with fences for pinned memory. */
#ifdef HAS_INT64_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#ifdef SHARED_WITH_HOST
#define SHARED memory_order_relaxed, memory_scope_all_svm_devices
#define ATOM(type) atomic_##type
#define APPLY(classic, c11) c11##_explicit(word, operand, SHARED)
#define COMPARE_EXCHANGE(classic)                                                                                      \
	(atomic_compare_exchange_strong_explicit(word, &comparand, operand, memory_order_relaxed, SHARED), comparand)
#define HEARTBEAT(data) atomic_fetch_add_explicit((volatile GLOBAL atomic_uint *)(data), 1U, SHARED)
#else
#define ATOM(type) type
#define APPLY(classic, c11) classic(word, operand)
#define COMPARE_EXCHANGE(classic) classic(word, comparand, operand)
#ifdef WATCHED_BY_HOST
#define HEARTBEAT(data)                                                                                                \
	atomic_add((volatile GLOBAL u32 *)(data), 1U);                                                                 \
	FENCE_ACQUIRE_RELEASE()
#else
#define HEARTBEAT(data)
#endif
#endif

#define DEFINE_OPERATE(type, prefix)                                                                                   \
	static inline type operate_##type(u32 operation, GLOBAL u8 *place, type operand, type comparand)               \
	{                                                                                                              \
		volatile GLOBAL ATOM(type) *word = (volatile GLOBAL ATOM(type) *)place;                                \
		switch (operation) {                                                                                   \
		case RACE_ADD:                                                                                         \
			return APPLY(prefix##_add, atomic_fetch_add);                                                  \
		case RACE_SUB:                                                                                         \
			return APPLY(prefix##_sub, atomic_fetch_sub);                                                  \
		case RACE_XOR:                                                                                         \
			return APPLY(prefix##_xor, atomic_fetch_xor);                                                  \
		case RACE_EXCHANGE:                                                                                    \
			return APPLY(prefix##_xchg, atomic_exchange);                                                  \
		case RACE_COMPARE_EXCHANGE:                                                                            \
			return COMPARE_EXCHANGE(prefix##_cmpxchg);                                                     \
		case RACE_MIN:                                                                                         \
			return APPLY(prefix##_min, atomic_fetch_min);                                                  \
		case RACE_MAX:                                                                                         \
			return APPLY(prefix##_max, atomic_fetch_max);                                                  \
		case RACE_AND:                                                                                         \
			return APPLY(prefix##_and, atomic_fetch_and);                                                  \
		default:                                                                                               \
			return APPLY(prefix##_or, atomic_fetch_or);                                                    \
		}                                                                                                      \
	}

DEFINE_OPERATE(uint, atomic)
DEFINE_OPERATE(int, atomic)
#ifdef HAS_INT64_ATOMICS
DEFINE_OPERATE(ulong, atom)
DEFINE_OPERATE(long, atom)
#endif

static inline u64 take_step(GLOBAL u8 *data, struct race race, u32 word, u32 step, u64 returned_before)
{
	GLOBAL u8 *place = data + race_word_offset(race, word);
	const u64 operand = race_operand(race, word, step);
	const u64 comparand =
		race.operation == RACE_COMPARE_EXCHANGE ? race_comparand(race, word, step, returned_before) : 0;
#ifdef HAS_INT64_ATOMICS
	if (race.bits == 64)
		return race.is_signed ? (u64)operate_long(race.operation, place, operand, comparand)
				      : operate_ulong(race.operation, place, operand, comparand);
#endif
	return race.is_signed ? (u32)operate_int(race.operation, place, operand, comparand)
			      : operate_uint(race.operation, place, operand, comparand);
}

#define FOR_ITEMS(item, count)                                                                                         \
	for (u32 item = tile * RACE_TILE_ITEMS + get_local_id(0);                                                      \
	     item < min((tile + 1) * RACE_TILE_ITEMS, (u32)(count)); item += GROUP_SIZE)

/* Neighbouring work-items take neighbouring words, and the same ones when there are few. */
static inline void run_tile(GLOBAL u8 *data, struct race race, u32 tile)
{
	FOR_ITEMS(item, race.words * (race.steps / 2)) {
		const u32 word = item % race.words;
		const u32 stride = item / race.words;
		if (race_stride_is_hosts(race, word, stride)) {
			if (race.host_share == RACE_HOST_WORDS)
				race_watch(race, data, word, stride);
			continue;
		}
		GLOBAL u64 *returned = (GLOBAL u64 *)(data + race_returned_offset(race, word)) + 2 * stride;
		const u64 first = take_step(data, race, word, 2 * stride, 0);
		HEARTBEAT(data);
		returned[1] = take_step(data, race, word, 2 * stride + 1, first);
		returned[0] = first;
	}
}

KERNEL race_run(COMMON_PARAMETERS, struct race race)
{
	FOR_TILES_THEN_STAMP(run_tile(data, race, tile));
}

#if !defined(SHARED_WITH_HOST) && !defined(WATCHED_BY_HOST)

static inline void prepare_tile(GLOBAL u8 *data, struct race race, u32 tile)
{
	FOR_ITEMS(item, race.words + 2 * RACE_GUARD_WORDS) {
		if (item < RACE_HEAD_BYTES / 4)
			((GLOBAL u32 *)data)[item] = 0;
		const u32 word = item - RACE_GUARD_WORDS;
		GLOBAL u8 *place = data + race_word_offset(race, word);
		if (race.bits == 32)
			*(GLOBAL u32 *)place = race_canary_initial(race, word);
		else
			*(GLOBAL u64 *)place = race_canary_initial(race, word);
	}
}

KERNEL race_prepare(COMMON_PARAMETERS, struct race race)
{
	FOR_TILES_THEN_STAMP(prepare_tile(data, race, tile));
}

/* A mismatch gives only the number of the flawed word. The host finds out what is wrong with it. */
static inline void audit_tile(GLOBAL const u8 *data, struct race race, u32 tile, GLOBAL struct receipt *receipt)
{
	FOR_ITEMS(word, race.words) {
		const u64 final = race_load(race, data + race_word_offset(race, word));
		GLOBAL const u64 *returned = (GLOBAL const u64 *)(data + race_returned_offset(race, word));
		const struct race_audit audit = race_audit_word(race, word, race_initial(race, word), final, returned);
		if (audit.flaw != RACE_SOUND)
			receipt_note(receipt, word, 0, 0);
	}
}

KERNEL race_audit_all(COMMON_PARAMETERS, struct race race)
{
	FOR_TILES_THEN_STAMP(audit_tile(data, race, tile, receipts + launch.slot));
}

static inline void add_to_balance(GLOBAL u8 *data, u32 item, u32 balance)
{
	atomic_add((volatile GLOBAL u32 *)data + item % (RACE_HEAD_BYTES / 4), balance);
}

/* At each step the items move on together, to words that items of other groups are at work on. */
static inline void storm_tile(GLOBAL u8 *data, struct race race, u32 tile)
{
	FOR_ITEMS(item, race.words) {
		u32 balance = 0;
		for (u32 step = 0; step < race.steps; step++) {
			const u32 word = (item + step * STORM_HOP) & (race.words - 1);
			const u64 old = take_step(data, race, word, step, 0);
			balance += storm_hash(race, word, race_apply(race, old, race_operand(race, word, step), 0)) -
				   storm_hash(race, word, old);
		}
		add_to_balance(data, item, balance);
	}
}

static inline void audit_storm_tile(GLOBAL u8 *data, struct race race, u32 tile, GLOBAL struct receipt *receipt)
{
	FOR_ITEMS(word, race.words) {
		const u64 final = race_load(race, data + race_word_offset(race, word));
		u64 folded = race_initial(race, word);
		add_to_balance(data, word, storm_hash(race, word, folded) - storm_hash(race, word, final));
		for (u32 step = 0; step < race.steps; step++)
			folded = race_apply(race, folded, race_operand(race, word, step), 0);
		if (folded != final)
			receipt_note(receipt, word, folded, final);
	}
}

/* Telling the compiler the operation lets it drop all the others from the loop. */
#define FOR_STORM_OPERATION(call)                                                                                      \
	if (race.operation == RACE_ADD) {                                                                              \
		race.operation = RACE_ADD;                                                                             \
		call;                                                                                                  \
	} else if (race.operation == RACE_SUB) {                                                                       \
		race.operation = RACE_SUB;                                                                             \
		call;                                                                                                  \
	} else {                                                                                                       \
		race.operation = RACE_XOR;                                                                             \
		call;                                                                                                  \
	}

KERNEL storm_run(COMMON_PARAMETERS, struct race race)
{
	FOR_TILES_THEN_STAMP(FOR_STORM_OPERATION(storm_tile(data, race, tile)));
}

KERNEL storm_audit(COMMON_PARAMETERS, struct race race)
{
	FOR_TILES_THEN_STAMP(FOR_STORM_OPERATION(audit_storm_tile(data, race, tile, receipts + launch.slot)));
}

#endif
