#include "worker/schedule.h"

#include "base/clock.h"

/* The first lap is brisk, so that every pair has a round early. */
#define FIRST_LAP_TURN (100 * MSEC)
/* Of a workload that works in the pool. */
#define MAX_TURN SECOND
/* In the mixed turn, each thread moves on to the next workload this often. */
#define MIXED_STINT (50 * MSEC)
#define FAVOURED_FOR (2 * SECOND)

void schedule_init(struct schedule *schedule, uint64_t first_round)
{
	*schedule = (struct schedule){ .lock = PTHREAD_MUTEX_INITIALIZER, .first_round = first_round };
}

void schedule_add(struct schedule *schedule, const struct workload *workload, const struct memory_kind *kind,
		  uint32_t parts)
{
	if (schedule->course_count == 0 || schedule->courses[schedule->course_count - 1].workload != workload)
		schedule->courses[schedule->course_count++].workload = workload;
	struct course *course = &schedule->courses[schedule->course_count - 1];
	course->stages[course->stage_count++] = (struct stage){ .kind = kind, .parts = parts };
	course->parts += parts;
}

/* How many turns in the pool one turn on the resident set is worth, so that the resident set gets its share of a lap.
 */
static uint64_t weigh_resident_turn(const struct schedule *schedule, enum emphasis emphasis)
{
	static const uint64_t sevenths[] = { [EMPHASIS_EVEN] = 7, [EMPHASIS_MEMORY] = 49, [EMPHASIS_API] = 1 };
	uint64_t on_resident = 0;
	for (size_t c = 0; c < schedule->course_count; c++)
		on_resident += schedule->courses[c].workload->covers_resident;
	const uint64_t in_pool = schedule->course_count - on_resident + 1;
	const uint64_t least = emphasis == EMPHASIS_API ? 1 : 4;
	return larger(least, in_pool * sevenths[emphasis] / 7 / larger(on_resident, 1));
}

void schedule_start(struct schedule *schedule, uint64_t duration_usec, enum emphasis emphasis)
{
	const uint64_t resident_weight = weigh_resident_turn(schedule, emphasis);
	uint64_t lap_weight = 1;
	for (size_t c = 0; c < schedule->course_count; c++)
		lap_weight += schedule->courses[c].workload->covers_resident ? resident_weight : 1;
	const uint64_t unit = duration_usec ? smaller(MAX_TURN, duration_usec / 3 / lap_weight) : MAX_TURN;
	for (struct course *course = schedule->courses; course < schedule->courses + schedule->course_count; course++)
		course->turn_usec = course->workload->covers_resident ? resident_weight * unit : unit;
	schedule->mixed_turn_usec = unit;
	schedule->deadline = duration_usec ? duration_usec : UINT64_MAX;
}

void schedule_favour(struct schedule *schedule, const char *workload, uint64_t now)
{
	pthread_mutex_lock(&schedule->lock);
	for (struct course *course = schedule->courses; course < schedule->courses + schedule->course_count; course++)
		if (strcmp(course->workload->name, workload) == 0 && !course->workload->runs_alone) {
			schedule->suspect = course;
			schedule->suspect_until = now + FAVOURED_FOR;
		}
	pthread_mutex_unlock(&schedule->lock);
}

/* Once the run has failed, one try is all that is owed: the driver may never let a round succeed. */
static bool is_owed_a_round(const struct course *course, bool failed)
{
	if (failed)
		return course->parts_issued < course->parts;
	for (const struct stage *stage = course->stages; stage < course->stages + course->stage_count; stage++)
		if (stage->parts_verified < stage->parts && !stage->given_up)
			return true;
	return false;
}

static enum schedule_answer choose_in_overtime(struct schedule *schedule, bool failed, struct course **chosen)
{
	enum schedule_answer answer = SCHEDULE_OVER;
	for (struct course *course = schedule->courses; course < schedule->courses + schedule->course_count; course++) {
		if (!is_owed_a_round(course, failed))
			continue;
		*chosen = course;
		if (!course->is_busy)
			return SCHEDULE_WORK;
		answer = SCHEDULE_WAIT;
	}
	return answer;
}

/*
 * A turn lasts for its time, and until it has given each of its kinds a round. One that runs alone gets one round, or
 * none while there is a suspect, whose rate it would hide.
 */
static bool turn_is_over(const struct schedule *schedule, uint64_t now)
{
	const size_t place = schedule->turn % (schedule->course_count + 1);
	const struct course *course = place < schedule->course_count ? &schedule->courses[place] : NULL;
	if (course && course->workload->runs_alone)
		return course->is_busy || schedule->turn_parts_issued > 0 || now < schedule->suspect_until;
	const uint64_t length = course ? course->turn_usec : schedule->mixed_turn_usec;
	const bool is_first_lap = schedule->turn <= schedule->course_count;
	return now >= schedule->turn_began + (is_first_lap ? smaller(FIRST_LAP_TURN, length) : length) &&
	       (!course || schedule->turn_parts_issued >= course->parts);
}

static struct course *course_for_mixing(struct schedule *schedule, uint64_t now, uint32_t thread)
{
	for (size_t tried = 0; tried < schedule->course_count; tried++) {
		struct course *course =
			&schedule->courses[(thread + now / MIXED_STINT + tried) % schedule->course_count];
		if (!course->workload->runs_alone)
			return course;
	}
	return schedule->courses[0].is_busy ? NULL : schedule->courses;
}

static struct course *course_in_turn(struct schedule *schedule, uint64_t now, uint32_t thread, uint64_t *own_turn)
{
	bool any_alone = false;
	for (struct course *course = schedule->courses; course < schedule->courses + schedule->course_count; course++) {
		/* Once begun, it goes straight on until each of its kinds has had a round. */
		if (course->workload->runs_alone && !course->is_busy && course->parts_issued > 0 &&
		    course->parts_issued < course->parts)
			return course;
		any_alone |= course->is_busy;
	}
	if (now < schedule->suspect_until && now / SECOND % 2 == 0 && !any_alone) {
		*own_turn = UINT64_MAX - now / SECOND;
		return schedule->suspect;
	}
	for (size_t moves = 0; moves <= schedule->course_count && turn_is_over(schedule, now); moves++) {
		schedule->turn++;
		schedule->turn_began = now;
		schedule->turn_parts_issued = 0;
	}
	schedule->turn_parts_issued++;
	const size_t place = schedule->turn % (schedule->course_count + 1);
	if (place == schedule->course_count)
		return course_for_mixing(schedule, now, thread);
	*own_turn = any_alone ? 0 : schedule->turn + 1;
	return schedule->courses[place].is_busy ? NULL : &schedule->courses[place];
}

static void assign(const struct schedule *schedule, struct course *course, struct task *task)
{
	const uint64_t number = course->parts_issued++;
	uint64_t part = number % course->parts;
	struct stage *stage = course->stages;
	for (; part >= stage->parts; stage++)
		part -= stage->parts;
	course->is_busy = course->workload->runs_alone;
	*task = (struct task){
		course->workload, stage->kind, schedule->first_round + number / course->parts, (uint32_t)part, 0,
		course,           stage
	};
}

enum schedule_answer schedule_next(struct schedule *schedule, uint64_t now, uint32_t thread, bool failed,
				   struct task *task)
{
	pthread_mutex_lock(&schedule->lock);
	struct course *course = NULL;
	uint64_t own_turn = 0;
	enum schedule_answer answer = SCHEDULE_OVER;
	if (now < schedule->deadline && schedule->course_count > 0) {
		course = course_in_turn(schedule, now, thread, &own_turn);
		answer = course ? SCHEDULE_WORK : SCHEDULE_WAIT;
	} else {
		answer = choose_in_overtime(schedule, failed, &course);
	}
	if (answer == SCHEDULE_WORK) {
		assign(schedule, course, task);
		/* With one workload, the mixed turn is its own too. */
		task->own_turn = schedule->course_count == 1 ? 1 : own_turn;
	}
	pthread_mutex_unlock(&schedule->lock);
	return answer;
}

bool schedule_finish(struct schedule *schedule, const struct task *task, bool verified)
{
	pthread_mutex_lock(&schedule->lock);
	task->course->is_busy = false;
	const bool whole = verified && ++task->stage->parts_verified % task->stage->parts == 0;
	pthread_mutex_unlock(&schedule->lock);
	return whole;
}

bool schedule_give_up(struct schedule *schedule, const struct task *task)
{
	pthread_mutex_lock(&schedule->lock);
	const bool first = !task->stage->given_up;
	task->stage->given_up = true;
	pthread_mutex_unlock(&schedule->lock);
	return first;
}
