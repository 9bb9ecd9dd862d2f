#include "worker/schedule.h"

#include "base/clock.h"

/* The first lap is quick, so that every pair has a round early. */
#define FIRST_LAP_TURN (100 * MSEC)
/* The longest turn of a workload that works in the pool. */
#define MAX_TURN SECOND
/* In the mixed turn, each thread moves on to the next workload this often. */
#define MIXED_SLICE (50 * MSEC)
#define FAVOURED_FOR (2 * SECOND)
/* A measurement lets the card cool, so the gaps between them start at this and double. */
#define MIN_ALONE_GAP (30 * SECOND)
/* A fifth leaves a minute's run enough time to find a leak afterwards, and to free the SVM that it has got. */
#define SETUP_SHARE_DIVISOR 5

void schedule_init(struct schedule *schedule, uint64_t first_round)
{
	*schedule = (struct schedule){ .lock = PTHREAD_MUTEX_INITIALIZER, .first_round = first_round };
}

void schedule_add(struct schedule *schedule, const struct workload *workload, const struct memory_kind *kind,
		  uint32_t parts)
{
	if (schedule->entry_count == 0 || schedule->entries[schedule->entry_count - 1].workload != workload)
		schedule->entries[schedule->entry_count++].workload = workload;
	struct scheduled_workload *entry = &schedule->entries[schedule->entry_count - 1];
	entry->pairs[entry->pair_count++] = (struct scheduled_pair){ .kind = kind, .parts = parts };
	entry->parts += parts;
}

/* How many times longer than the other turns a turn on the resident set is, to give it the emphasis's share. */
static uint64_t weigh_resident_turn(const struct schedule *schedule, enum emphasis emphasis)
{
	static const uint64_t sevenths[] = { [EMPHASIS_EVEN] = 7, [EMPHASIS_MEMORY] = 49, [EMPHASIS_API] = 1 };
	uint64_t on_resident = 0;
	for (size_t c = 0; c < schedule->entry_count; c++)
		on_resident += schedule->entries[c].workload->covers_resident;
	const uint64_t in_pool = schedule->entry_count - on_resident + 1;
	const uint64_t least = emphasis == EMPHASIS_API ? 1 : 4;
	return larger(least, in_pool * sevenths[emphasis] / 7 / larger(on_resident, 1));
}

void schedule_start(struct schedule *schedule, uint64_t duration_usec, enum emphasis emphasis)
{
	const uint64_t resident_weight = weigh_resident_turn(schedule, emphasis);
	uint64_t lap_weight = 1;
	for (size_t c = 0; c < schedule->entry_count; c++)
		lap_weight += schedule->entries[c].workload->covers_resident ? resident_weight : 1;
	const uint64_t unit = duration_usec ? smaller(MAX_TURN, duration_usec / 3 / lap_weight) : MAX_TURN;
	for (struct scheduled_workload *entry = schedule->entries; entry < schedule->entries + schedule->entry_count;
	     entry++)
		entry->turn_usec = entry->workload->covers_resident ? resident_weight * unit : unit;
	schedule->mixed_turn_usec = unit;
	schedule->deadline = duration_usec ? duration_usec : UINT64_MAX;
	schedule->setup_share = schedule->deadline / SETUP_SHARE_DIVISOR;
}

void schedule_favour(struct schedule *schedule, const char *workload, uint64_t now)
{
	pthread_mutex_lock(&schedule->lock);
	for (struct scheduled_workload *entry = schedule->entries; entry < schedule->entries + schedule->entry_count;
	     entry++)
		if (strcmp(entry->workload->name, workload) == 0 && !entry->workload->runs_alone) {
			schedule->suspect = entry;
			schedule->suspect_until = now + FAVOURED_FOR;
		}
	pthread_mutex_unlock(&schedule->lock);
}

static bool must_wait(const struct scheduled_workload *entry)
{
	return entry->workload->runs_alone && entry->running;
}

static bool is_due_alone(const struct scheduled_workload *entry, uint64_t now)
{
	return entry->workload->alone_usec && now >= entry->alone_again;
}

/* NULL in the mixed turn. */
static struct scheduled_workload *entry_in_turn(struct schedule *schedule)
{
	const size_t place = schedule->turn % (schedule->entry_count + 1);
	return place < schedule->entry_count ? &schedule->entries[place] : NULL;
}

/* Once the run has failed, one try is enough: the driver may never let a round succeed. */
static bool needs_a_round(const struct scheduled_workload *entry, bool failed)
{
	if (failed)
		return entry->parts_issued < entry->parts;
	for (const struct scheduled_pair *pair = entry->pairs; pair < entry->pairs + entry->pair_count; pair++)
		if (!pair->has_round && !pair->given_up)
			return true;
	return false;
}

static enum schedule_answer choose_in_overtime(struct schedule *schedule, bool failed,
					       struct scheduled_workload **chosen)
{
	enum schedule_answer answer = SCHEDULE_OVER;
	for (struct scheduled_workload *entry = schedule->entries; entry < schedule->entries + schedule->entry_count;
	     entry++) {
		if (!needs_a_round(entry, failed))
			continue;
		*chosen = entry;
		if (!must_wait(entry))
			return SCHEDULE_WORK;
		answer = SCHEDULE_WAIT;
	}
	return answer;
}

/*
 * A turn lasts for its time, until it has given each of its kinds a round, and until a measurement is over. One that
 * runs alone gets one round, which is put off while there is a suspect, whose rate it would hide.
 */
static bool turn_is_over(struct schedule *schedule, uint64_t now)
{
	const struct scheduled_workload *entry = entry_in_turn(schedule);
	if (entry && entry->awaits_device)
		return false;
	if (entry && schedule->has_background && (now < entry->alone_until || entry->running_alone))
		return false;
	if (entry && entry->workload->runs_alone)
		return entry->running || schedule->turn_parts_issued > 0 || now < schedule->suspect_until;
	const uint64_t length = entry ? entry->turn_usec : schedule->mixed_turn_usec;
	const bool is_first_lap = schedule->turn <= schedule->entry_count;
	return now >= schedule->turn_began + (is_first_lap ? smaller(FIRST_LAP_TURN, length) : length) &&
	       (!entry || schedule->turn_parts_issued >= entry->parts);
}

static struct scheduled_workload *choose_in_mixed_turn(struct schedule *schedule, uint64_t now, uint32_t thread)
{
	for (size_t tried = 0; tried < schedule->entry_count; tried++) {
		struct scheduled_workload *entry =
			&schedule->entries[(thread + now / MIXED_SLICE + tried) % schedule->entry_count];
		if (!entry->workload->runs_alone)
			return entry;
	}
	return must_wait(schedule->entries) ? NULL : schedule->entries;
}

static struct scheduled_workload *choose_in_turn(struct schedule *schedule, uint64_t now, uint32_t thread,
						 uint64_t *own_turn)
{
	bool is_shared = false;
	for (struct scheduled_workload *entry = schedule->entries; entry < schedule->entries + schedule->entry_count;
	     entry++) {
		/* Once begun, it goes straight on until each of its kinds has had a round. */
		if (entry->workload->runs_alone && !must_wait(entry) && entry->parts_issued > 0 &&
		    entry->parts_issued < entry->parts)
			return entry;
		if (entry->is_put_off && now >= schedule->suspect_until)
			return entry;
		is_shared |= must_wait(entry);
	}
	if (now < schedule->suspect_until && now / SECOND % 2 == 0 && !is_shared) {
		*own_turn = UINT64_MAX - now / SECOND;
		return schedule->suspect;
	}
	for (size_t moves = 0; moves <= schedule->entry_count && turn_is_over(schedule, now); moves++) {
		struct scheduled_workload *last = entry_in_turn(schedule);
		if (last && last->workload->runs_alone && !last->running && schedule->turn_parts_issued == 0)
			last->is_put_off = true;
		schedule->turn++;
		schedule->turn_began = now;
		schedule->turn_parts_issued = 0;
	}
	struct scheduled_workload *entry = entry_in_turn(schedule);
	if (entry) {
		entry->awaits_device = !is_shared && is_due_alone(entry, now) && schedule->running > entry->running;
		if (entry->awaits_device)
			return NULL;
	}
	schedule->turn_parts_issued++;
	if (!entry)
		return choose_in_mixed_turn(schedule, now, thread);
	*own_turn = is_shared ? 0 : schedule->turn + 1;
	return must_wait(entry) ? NULL : entry;
}

static struct scheduled_workload *first_on_resident(struct schedule *schedule)
{
	for (size_t i = 0; i < schedule->entry_count; i++)
		if (schedule->entries[i].workload->covers_resident)
			return &schedule->entries[i];
	return NULL;
}

static void assign(const struct schedule *schedule, struct scheduled_workload *entry, struct task *task)
{
	const uint64_t number = entry->parts_issued++;
	entry->is_put_off = false;
	uint64_t part = number % entry->parts;
	struct scheduled_pair *pair = entry->pairs;
	for (; part >= pair->parts; pair++)
		part -= pair->parts;
	*task = (struct task){ entry->workload, pair->kind,     schedule->first_round + number / entry->parts,
			       (uint32_t)part,  .entry = entry, .pair = pair };
}

/* Decides whether the task has the device to itself, and whether the background load runs beside it. */
static void share_device(struct schedule *schedule, struct task *task, uint64_t now)
{
	struct scheduled_workload *entry = task->entry;
	const struct workload *workload = entry->workload;
	const bool has_device = task->own_turn && schedule->running == entry->running;
	if (has_device && is_due_alone(entry, now)) {
		entry->alone_until = now + workload->alone_usec;
		entry->alone_again = now + larger(now, MIN_ALONE_GAP);
	}
	task->is_alone = has_device && (!schedule->has_background || now < entry->alone_until);
	task->switches = schedule->switches += entry != schedule->last_assigned;
	schedule->last_assigned = entry;
	schedule->running++;
	entry->running++;
	entry->running_alone += task->is_alone;

	/* Beside `large` the load helps `heat` over the long allocations, but it would fill the gaps of `pulse`. */
	const bool sets_power =
		workload->sets_power && (task->own_turn || (workload->is_unsteady && entry == entry_in_turn(schedule)));
	if (!schedule->has_background || entry->running_alone || sets_power)
		schedule->background = BACKGROUND_RESTS;
	else if (workload->covers_resident && task->own_turn)
		schedule->background = BACKGROUND_BESIDE_SWEEP;
	else
		schedule->background = BACKGROUND_IN_BOTH_CONTEXTS;
}

enum schedule_answer schedule_next(struct schedule *schedule, uint64_t now, uint32_t thread, bool failed,
				   struct task *task)
{
	pthread_mutex_lock(&schedule->lock);
	struct scheduled_workload *entry = NULL;
	uint64_t own_turn = 0;
	enum schedule_answer answer = SCHEDULE_OVER;
	if (schedule->is_in_setup) {
		entry = first_on_resident(schedule);
		answer = entry ? SCHEDULE_WORK : SCHEDULE_WAIT;
	} else if (now < schedule->deadline && schedule->entry_count > 0) {
		entry = choose_in_turn(schedule, now, thread, &own_turn);
		answer = entry ? SCHEDULE_WORK : SCHEDULE_WAIT;
	} else {
		answer = choose_in_overtime(schedule, failed, &entry);
	}
	if (answer == SCHEDULE_WORK) {
		assign(schedule, entry, task);
		/* With one workload, the mixed turn is its own too. */
		task->own_turn = schedule->entry_count == 1 ? !schedule->is_in_setup : own_turn;
		share_device(schedule, task, now);
	} else if (answer == SCHEDULE_OVER) {
		schedule->background = BACKGROUND_IN_BOTH_CONTEXTS;
	}
	pthread_mutex_unlock(&schedule->lock);
	return answer;
}

bool schedule_finish(struct schedule *schedule, struct task *task, bool verified)
{
	pthread_mutex_lock(&schedule->lock);
	schedule->running--;
	task->entry->running--;
	task->entry->running_alone -= task->is_alone;
	task->is_alone &= task->switches == schedule->switches && schedule->background == BACKGROUND_RESTS;
	const bool whole = verified && ++task->pair->parts_verified >= task->pair->parts;
	if (whole) {
		task->pair->parts_verified = 0;
		task->pair->has_round = true;
	}
	pthread_mutex_unlock(&schedule->lock);
	return whole;
}

bool schedule_give_up(struct schedule *schedule, const struct task *task)
{
	pthread_mutex_lock(&schedule->lock);
	const bool first = !task->pair->given_up;
	task->pair->given_up = true;
	pthread_mutex_unlock(&schedule->lock);
	return first;
}

void schedule_end_setup(struct schedule *schedule, uint64_t now)
{
	pthread_mutex_lock(&schedule->lock);
	schedule->is_in_setup = false;
	schedule->turn_began = now;
	schedule->deadline = add_saturating(schedule->deadline, subtract_or_zero(now, schedule->setup_share));
	pthread_mutex_unlock(&schedule->lock);
}

void schedule_move_chunk(struct schedule *schedule, const struct memory_kind *from, const struct memory_kind *to)
{
	pthread_mutex_lock(&schedule->lock);
	for (struct scheduled_workload *entry = schedule->entries; entry < schedule->entries + schedule->entry_count;
	     entry++)
		for (size_t k = 0; k < entry->pair_count && entry->workload->covers_resident; k++) {
			const int change = (entry->pairs[k].kind == to) - (entry->pairs[k].kind == from);
			entry->pairs[k].parts += (uint32_t)change;
			entry->parts += (uint64_t)change;
		}
	pthread_mutex_unlock(&schedule->lock);
}
