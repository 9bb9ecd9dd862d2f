/* Time: durations in microseconds, the monotonic clock and timestamps. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MSEC UINT64_C(1000)
#define SECOND (1000 * MSEC)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

struct timestamp {
	char text[32];
};

/* Microseconds on the monotonic clock, which times everything. The wall clock only labels. */
uint64_t clock_usec(void);
void clock_sleep(uint64_t usec);

/* RFC 3339, in UTC. */
struct timestamp clock_format(time_t time);
/* Reads that back, also with a fraction or another zone; 0 for anything else. */
time_t clock_parse(const char *text);
