#include "supervisor/worker_output.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define PIPE_CAPACITY (64 * KIB)

bool worker_output_read(struct worker_output *output, int pipe)
{
	char text[sizeof output->tail + PIPE_CAPACITY];
	const size_t kept = (size_t)snprintf(text, sizeof text, "%s", worker_output_recent(output));
	const ssize_t count = read(pipe, text + kept, PIPE_CAPACITY);
	if (count <= 0)
		return count < 0;
	fwrite(text + kept, 1, (size_t)count, stderr);

	const size_t length = kept + (size_t)count;
	for (size_t i = kept; i < length; i++)
		if (text[i] == '\0')
			text[i] = '?';
	text[length] = '\0';
	const char *tail = text + subtract_or_zero(length, sizeof output->tail - 1);
	const char *newline = strchr(tail, '\n');
	if (tail > text && newline && newline[1])
		tail = newline + 1;
	memcpy(output->tail, tail, strlen(tail) + 1);
	output->printed_at = clock_usec();
	return true;
}

const char *worker_output_recent(const struct worker_output *output)
{
	return clock_usec() - output->printed_at < RECENT_TROUBLE ? output->tail : "";
}

void worker_output_lines(const struct worker_output *output, char *lines, size_t size)
{
	size_t used = 0;
	lines[0] = '\0';
	for (const char *line = output->tail + strspn(output->tail, "\n"); *line && used + 2 < size;
	     line += strspn(line, "\n")) {
		const size_t length = strcspn(line, "\n");
		if (used > 0)
			lines[used++] = '\n';
		text_format(lines + used, size - used, "%.*s", (int)length, line);
		used += strlen(lines + used);
		line += length;
	}
}
