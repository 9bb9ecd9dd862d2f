/* The one event loop that carries children, timers, signals and sockets. */
#pragma once

#include <systemd/sd-event.h>

#include "base/error.h"

/* When several events are ready: a stop is seen before the deaths it causes, a record stored before it is served. */
enum {
	PRIORITY_SIGNALS = -20,
	PRIORITY_STORE = -10,
};

int loop_open(sd_event **loop, struct error *error);
int loop_on_signal(sd_event *loop, int signal, sd_event_signal_handler_t handler, void *owner, struct error *error);

/* Makes the timer, or sets it anew. It fires once. */
void loop_after(sd_event *loop, sd_event_source **timer, uint64_t usec, sd_event_time_handler_t handler, void *owner);
/* For sd-event calls that fail only for want of memory or descriptors. Nothing could be watched then, so it exits. */
void loop_require(int result);
