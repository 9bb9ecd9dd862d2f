#include "worker/channel.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "protocol/heartbeat.h"

static void write_all(const char *bytes, size_t count)
{
	while (count > 0) {
		const ssize_t sent = send(WORKER_SOCKET_FD, bytes, count, MSG_NOSIGNAL);
		if (sent < 0 && errno == EINTR)
			continue;
		if (sent < 0)
			_exit(EXIT_FAILURE);
		bytes += sent;
		count -= (size_t)sent;
	}
}

void channel_send(const char *type, json_t *message)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	member_set_text(message, "type", type);
	char *line = json_dumps(message, JSON_COMPACT);
	json_decref(message);
	if (!line)
		abort();
	const size_t length = strlen(line);
	line[length] = '\n';

	pthread_mutex_lock(&lock);
	write_all(line, length + 1);
	pthread_mutex_unlock(&lock);
	free(line);
}

void channel_send_sentence(const char *type, const char *format, ...)
{
	char text[SENTENCE_SIZE];
	va_list arguments;
	va_start(arguments, format);
	text_vformat(text, sizeof text, format, arguments);
	va_end(arguments);
	channel_send(type, json_pack("{ss}", "text", text));
}

json_t *channel_receive(int timeout_msec)
{
	if (poll(&(struct pollfd){ .fd = WORKER_SOCKET_FD, .events = POLLIN }, 1, timeout_msec) <= 0)
		return NULL;
	/* Jansson reads byte by byte, and stops at the closing brace. The newline follows in the same write. */
	json_t *message = json_loadfd(WORKER_SOCKET_FD, JSON_DISABLE_EOF_CHECK, NULL);
	char newline = 0;
	if (!message || read(WORKER_SOCKET_FD, &newline, 1) != 1)
		_exit(EXIT_FAILURE);
	return message;
}
