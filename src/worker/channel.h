/* A worker's end of the socket to its supervisor. A worker that loses it exits at once. */
#pragma once

#include "protocol/message.h"

/* Any thread may send. */
void channel_send(const struct message *message);
/* MESSAGE_NOTE, MESSAGE_INCOMPLETE or MESSAGE_HOST_TROUBLE. */
void channel_send_sentence(enum message_type type, const char *format, ...) PRINTF_LIKE(2);

/* MESSAGE_NONE if nothing came in time. The caller clears it. */
struct message channel_receive(int timeout_msec);
