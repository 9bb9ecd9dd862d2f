#include "worker/schedule.h"

#include "base/clock.h"

/* The first lap is brisk, so that every pair has a round early. */
#define FIRST_LAP_TURN (100 * MSEC)
#define LONGEST_TURN (2 * SECOND)
/* In the mixed turn, each thread moves on to the next workload this often. */
#define MIXED_STINT (50 * MSEC)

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

void schedule_start(struct schedule *schedule, uint64_t duration_usec)
{
	const uint64_t turns_in_three_laps = 3 * (schedule->course_count + 1);
	schedule->deadline = duration_usec ? duration_usec : UINT64_MAX;
	schedule->turn_usec = duration_usec ? smaller(LONGEST_TURN, duration_usec / turns_in_three_laps) : LONGEST_TURN;
}

static struct course *course_still_owed_a_round(struct schedule *schedule)
{
	for (size_t c = 0; c < schedule->course_count; c++)
		for (size_t s = 0; s < schedule->courses[c].stage_count; s++) {
			const struct stage *stage = &schedule->courses[c].stages[s];
			if (stage->parts_verified < stage->parts && !stage->given_up)
				return &schedule->courses[c];
		}
	return NULL;
}

/* A turn lasts for its time, and until it has given each of its kinds a round. */
static struct course *course_in_turn(struct schedule *schedule, uint64_t now, uint32_t thread)
{
	const size_t mixed = schedule->course_count;
	const uint64_t length =
		schedule->turn <= mixed ? smaller(FIRST_LAP_TURN, schedule->turn_usec) : schedule->turn_usec;
	size_t place = schedule->turn % (mixed + 1);
	if (now >= schedule->turn_began + length &&
	    (place == mixed || schedule->turn_parts_issued >= schedule->courses[place].parts)) {
		place = ++schedule->turn % (mixed + 1);
		schedule->turn_began = now;
		schedule->turn_parts_issued = 0;
	}
	schedule->turn_parts_issued++;
	return &schedule->courses[place == mixed ? (thread + now / MIXED_STINT) % mixed : place];
}

static void assign(const struct schedule *schedule, struct course *course, struct assignment *assignment)
{
	const uint64_t ticket = course->parts_issued++;
	uint64_t part = ticket % course->parts;
	struct stage *stage = course->stages;
	for (; part >= stage->parts; stage++)
		part -= stage->parts;
	*assignment = (struct assignment){ course->workload, stage, schedule->first_round + ticket / course->parts,
					   (uint32_t)part };
}

bool schedule_next(struct schedule *schedule, uint64_t now, uint32_t thread, bool failed, struct assignment *assignment)
{
	pthread_mutex_lock(&schedule->lock);
	struct course *course = NULL;
	if (now < schedule->deadline && schedule->course_count > 0)
		course = course_in_turn(schedule, now, thread);
	else if (!failed)
		course = course_still_owed_a_round(schedule);
	if (course)
		assign(schedule, course, assignment);
	pthread_mutex_unlock(&schedule->lock);
	return course != NULL;
}

bool schedule_verified(struct schedule *schedule, const struct assignment *assignment)
{
	pthread_mutex_lock(&schedule->lock);
	const bool whole = ++assignment->stage->parts_verified % assignment->stage->parts == 0;
	pthread_mutex_unlock(&schedule->lock);
	return whole;
}

bool schedule_give_up(struct schedule *schedule, const struct assignment *assignment)
{
	pthread_mutex_lock(&schedule->lock);
	const bool first = !assignment->stage->given_up;
	assignment->stage->given_up = true;
	pthread_mutex_unlock(&schedule->lock);
	return first;
}
