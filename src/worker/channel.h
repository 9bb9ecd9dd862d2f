/* JSON lines to and from the supervisor (docs/architecture.md). A worker that loses it ends on the spot. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/macros.h"

/* Takes the reference. Any thread may call these. */
void channel_send(const char *type, json_t *message);
void channel_send_sentence(const char *type, const char *format, ...) PRINTF_LIKE(2);

/* NULL if nothing came in time. */
json_t *channel_receive(int timeout_msec);
