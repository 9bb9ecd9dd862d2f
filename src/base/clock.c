#include "base/clock.h"

#include <errno.h>
#include <string.h>

uint64_t clock_usec(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec / 1000;
}

void clock_sleep(uint64_t usec)
{
	struct timespec left = { .tv_sec = (time_t)(usec / SECOND), .tv_nsec = (long)(usec % SECOND * 1000) };
	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}

struct timestamp clock_format(time_t time)
{
	struct timestamp stamp = { "" };
	struct tm parts;
	if (gmtime_r(&time, &parts))
		strftime(stamp.text, sizeof stamp.text, "%FT%TZ", &parts);
	return stamp;
}

time_t clock_parse(const char *text)
{
	struct tm parts = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
	if (rest && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (!rest || !strptime(rest, "%z", &parts))
		return 0;
	const time_t offset = parts.tm_gmtoff; /* which timegm() clears */
	return timegm(&parts) - offset;
}
