#include "sensors/serials.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"
#include "sensors/card.h"
#include "sensors/files.h"

#define TIMEOUT (5 * SECOND)

struct job {
	size_t count;
	_Atomic size_t done;
	struct device devices[];
};

static void *read_serials(void *argument)
{
	struct job *job = argument;
	for (; job->done < job->count; job->done++) {
		struct card card;
		card_open(&card, &job->devices[job->done], host_root());
		TEXT_COPY(job->devices[job->done].serial, card_identity(&card).serial);
	}
	return NULL;
}

void serials_add(const json_t *devices, struct activity *activity)
{
	struct job *job = heap_zeroed(1, sizeof *job + json_array_size(devices) * sizeof *job->devices);
	FOR_EACH(device, devices)
		device_from_json(&job->devices[job->count++], device);
	pthread_t thread;
	if (pthread_create(&thread, NULL, read_serials, job) != 0) {
		free(job);
		return;
	}
	for (const uint64_t deadline = clock_usec() + TIMEOUT; job->done < job->count && clock_usec() < deadline;) {
		activity_tick(activity);
		clock_sleep(MSEC);
	}
	const size_t done = job->done;
	for (size_t i = 0; i < done; i++)
		member_set_text(json_array_get(devices, i), "serial", job->devices[i].serial);
	if (done < job->count) {
		pthread_detach(thread); /* it keeps the job, as it may yet wake */
		return;
	}
	pthread_join(thread, NULL);
	free(job);
}
