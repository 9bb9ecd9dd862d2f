#include "protocol/message.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/json_util.h"

/* clang-format off */
static const struct field pair_fields[] = {
	FIELD(pair_message, workload), FIELD(pair_message, kind), FIELD(pair_message, reason), { 0 } };
static const struct field replay_fields[] = {
	FIELD(replay_round, workload), FIELD(replay_round, kind), FIELD(replay_round, round), FIELD(replay_round, tries),
	FIELD(replay_round, as_script), FIELD(replay_round, keep), FIELD(replay_round, describe),
	FIELD(replay_round, threads), FIELD(replay_round, usec), FIELD(replay_round, among_kinds), { 0 } };
static const struct field assignment_fields[] = {
	FIELD(assignment, plan), FIELD(assignment, device_id), FIELD(assignment, peers), FIELD(assignment, host_share),
	FIELD(assignment, first_round), FIELD(assignment, has_failed), FIELD(assignment, paused),
	FIELD(assignment, trace_path),
	LIST_FIELD(assignment, set_aside, pair_fields), LIST_FIELD(assignment, replay, replay_fields), { 0 } };
static const struct field added_fields[] = {
	FIELD(pair_progress, workload), FIELD(pair_progress, kind), FIELD(pair_progress, counters),
	FIELD(pair_progress, own_work), FIELD(pair_progress, busy_usec), { 0 } };
static const struct field progress_fields[] = {
	FIELD(progress_message, phase), FIELD(progress_message, threads), FIELD(progress_message, budget_bytes),
	FIELD(progress_message, covered_bytes), FIELD(progress_message, tested_usec), FIELD(progress_message, measured),
	LIST_FIELD(progress_message, added, added_fields), FIELD(progress_message, resident_is_growing), { 0 } };
static const struct field script_fields[] = {
	FIELD(script_message, step_count), FIELD(script_message, steps), FIELD(script_message, program), { 0 } };
static const struct field end_fields[] = {
	FIELD(end_message, clean), FIELD(end_message, workload), FIELD(end_message, kind), FIELD(end_message, answer),
	{ 0 } };
/* These two messages are a single value. */
static const struct field failure_fields[] = { { .key = "failure", .type = FIELD_FAILURE }, { 0 } };
static const struct field text_fields[] = { { .key = "text", .type = FIELD_TEXT }, { 0 } };
/* clang-format on */

static const struct {
	const char *name;
	const struct field *fields;
} types[MESSAGE_TYPE_COUNT] = {
	[MESSAGE_ASSIGNMENT] = { "assignment", assignment_fields },
	[MESSAGE_PAUSE] = { "pause", NULL },
	[MESSAGE_RESUME] = { "resume", NULL },
	[MESSAGE_STOP] = { "stop", NULL },
	[MESSAGE_SUSPECT] = { "suspect", pair_fields },
	[MESSAGE_SENSOR_ASSIGNMENT] = { "sensor_assignment", sensor_assignment_fields },
	[MESSAGE_FOLLOW] = { "follow", follow_fields },
	[MESSAGE_PROGRESS] = { "progress", progress_fields },
	[MESSAGE_FAILURE] = { "failure", failure_fields },
	[MESSAGE_INCOMPLETE] = { "incomplete", text_fields },
	[MESSAGE_HOST_TROUBLE] = { "host_trouble", text_fields },
	[MESSAGE_NOTE] = { "note", text_fields },
	[MESSAGE_SKIP] = { "skip", pair_fields },
	[MESSAGE_SCRIPT] = { "script", script_fields },
	[MESSAGE_IDENTITY] = { "identity", identity_fields },
	[MESSAGE_READING] = { "reading", reading_fields },
	[MESSAGE_KERNEL_LINE] = { "kernel_line", kernel_line_fields },
	[MESSAGE_END] = { "end", end_fields },
};

/* All members of the union begin at the address of `assignment`. */
int message_send(int socket, const struct message *message, int flags)
{
	json_auto_t *object = fields_encode(types[message->type].fields, &message->assignment);
	member_set_text(object, "type", types[message->type].name);
	char *line = json_dumps(object, JSON_COMPACT);
	if (!line)
		abort();
	const size_t length = strlen(line) + 1;
	line[length - 1] = '\n';

	int r = 0;
	for (size_t done = 0; done < length && r == 0;) {
		const ssize_t sent = send(socket, line + done, length - done, flags | MSG_NOSIGNAL);
		if (sent >= 0)
			done += (size_t)sent;
		else if (errno != EINTR)
			r = -errno;
	}
	free(line);
	return r;
}

int message_decode(struct message *message, json_t *object)
{
	*message = (struct message){ .type = MESSAGE_TYPE_COUNT - 1, .source = object };
	while (message->type != MESSAGE_NONE && !member_is(object, "type", types[message->type].name))
		message->type--;
	return message->type == MESSAGE_NONE ? -EINVAL
					     : fields_decode(types[message->type].fields, &message->assignment, object);
}

void message_clear(struct message *message)
{
	fields_free(types[message->type].fields, &message->assignment);
	json_decref(message->source);
}
