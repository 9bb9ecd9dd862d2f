#include "worker/channel.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "protocol/heartbeat.h"

void channel_send(const struct message *message)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	if (message_send(WORKER_SOCKET_FD, message, 0) < 0)
		_exit(EXIT_FAILURE);
	pthread_mutex_unlock(&lock);
}

void channel_send_sentence(enum message_type type, const char *format, ...)
{
	char text[SENTENCE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(text, sizeof text, format, arguments);
	va_end(arguments);
	channel_send(&(struct message){ type, .text = text });
}

struct message channel_receive(int timeout_msec)
{
	struct message message = { .type = MESSAGE_NONE };
	if (poll(&(struct pollfd){ .fd = WORKER_SOCKET_FD, .events = POLLIN }, 1, timeout_msec) <= 0)
		return message;
	/* Jansson reads byte by byte, and stops at the closing brace. The newline follows in the same write. */
	char newline = 0;
	if (message_decode(&message, json_loadfd(WORKER_SOCKET_FD, JSON_DISABLE_EOF_CHECK, NULL)) < 0 ||
	    read(WORKER_SOCKET_FD, &newline, 1) != 1)
		_exit(EXIT_FAILURE);
	return message;
}
