/* Marks on the heartbeat page the thread that kills the process, so that the record names the right round. */
#pragma once

#include "protocol/heartbeat.h"

/*
 * Call this before a driver is loaded. Some drivers handle SIGSEGV themselves to migrate pages, and a handler
 * installed after theirs would break that; one installed before is simply replaced, or chained to.
 */
void crash_marker_install(struct heartbeat *heartbeat);
void crash_marker_enter_thread(struct activity *activity);
