#include "harness/rate_meter.h"

#include "base/clock.h"
#include "base/macros.h"

#define MIN_SPAN (100 * MSEC)

struct maybe rate_meter_add(struct rate_meter *meter, uint64_t amount, uint64_t began, uint64_t ended)
{
	pthread_mutex_lock(&meter->lock);
	if (began > meter->last_ended + MSEC) {
		meter->began = began;
		meter->amount = 0;
	}
	meter->amount += began >= meter->began ? amount : 0;
	meter->last_ended = larger(meter->last_ended, ended);
	const uint64_t span = meter->last_ended - meter->began;
	const struct maybe rate = { span >= MIN_SPAN, meter->amount / larger(span, 1) * SECOND };
	pthread_mutex_unlock(&meter->lock);
	return rate;
}

void rate_meter_restart(struct rate_meter *meter, uint64_t now)
{
	pthread_mutex_lock(&meter->lock);
	meter->began = meter->last_ended = now;
	meter->amount = 0;
	pthread_mutex_unlock(&meter->lock);
}
