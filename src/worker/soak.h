/* One worker's life on one device: set up, run the threads, verify what is left, tear down. */
#pragma once

#include "protocol/heartbeat.h"
#include "protocol/message.h"

/* Sends the outcome to the supervisor. */
void soak_run(struct heartbeat *heartbeat, const struct assignment *assignment);
