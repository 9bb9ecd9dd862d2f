/* The messages between the supervisor and its workers. Each travels as one line of JSON. */
#pragma once

#include "protocol/sensor_messages.h"

enum message_type {
	MESSAGE_NONE,
	/* To a worker. */
	MESSAGE_ASSIGNMENT,
	MESSAGE_PAUSE,
	MESSAGE_RESUME,
	MESSAGE_STOP,
	MESSAGE_SUSPECT, /* `pair`: its workload may have slowed down, and is to get extra turns */
	MESSAGE_SENSOR_ASSIGNMENT,
	MESSAGE_FOLLOW,
	/* From a worker. */
	MESSAGE_PROGRESS,
	MESSAGE_FAILURE,
	MESSAGE_INCOMPLETE,   /* `text`: what could not be tested, which rules out a pass */
	MESSAGE_HOST_TROUBLE, /* the same, where the host is to blame */
	MESSAGE_NOTE,         /* `text` */
	MESSAGE_SKIP,         /* `pair`: the worker leaves it out */
	MESSAGE_SCRIPT,
	MESSAGE_IDENTITY,
	MESSAGE_READING,
	MESSAGE_KERNEL_LINE,
	MESSAGE_END,
	MESSAGE_TYPE_COUNT,
};

struct pair_message {
	const char *workload;
	const char *kind;
	const char *reason; /* for a skip */
};

struct replay_round {
	const char *workload;
	const char *kind;
	uint64_t round;
	uint64_t tries;
	bool as_script;   /* run it as a list of steps */
	const char *keep; /* '1' or '0' for each of those steps; empty for all */
	bool describe;    /* answer with MESSAGE_SCRIPT instead of running them */
	uint64_t threads; /* if not 0, so many run it at once, again and again for `usec` */
	uint64_t usec;
	bool among_kinds; /* with the workload's rounds on all of the run's kinds in between */
};

struct assignment {
	struct plan plan; /* its duration is the time that is left */
	const char *device_id;
	uint64_t host_share; /* bytes of host memory */
	uint64_t first_round;
	bool has_failed;
	bool paused;
	struct pair_message *set_aside; /* pairs to leave out */
	size_t set_aside_count;
	struct replay_round *replay; /* the only rounds to run, or NULL */
	size_t replay_count;
	json_t *peers;          /* the ids of the other devices that `peer` may use, or NULL */
	const char *trace_path; /* where to record the replay; empty for nowhere */
};

/* What a pair has done since the last progress message. */
struct pair_progress {
	const char *workload;
	const char *kind;
	struct counters counters;
	uint64_t own_work; /* with busy_usec, the rate of the rounds that had the device to their workload */
	uint64_t busy_usec;
};

struct progress_message {
	enum phase phase;
	uint64_t threads;
	uint64_t budget_bytes;
	uint64_t covered_bytes;
	uint64_t tested_usec; /* by this worker */
	struct measures measured;
	struct pair_progress *added;
	size_t added_count;
	bool resident_is_growing; /* so more memory in use is no leak */
};

struct script_message {
	uint64_t step_count;
	json_t *steps;       /* in words; like the program, only if `keep` selected some */
	const char *program; /* in C */
};

struct end_message {
	bool clean;           /* all that was written has been verified */
	const char *workload; /* with `kind`, where the driver first failed */
	const char *kind;
	json_t *answer; /* the catalog or the inventory, as `--json` prints it */
};

struct message {
	enum message_type type;
	json_t *source; /* what a decoded message's texts and documents point into */
	union {
		struct assignment assignment;
		struct pair_message pair;
		struct progress_message progress;
		struct failure failure;
		const char *text;
		struct script_message script;
		struct end_message end;
		struct sensor_assignment sensor_assignment;
		struct follow_message follow;
		struct identity_message identity;
		struct reading_message reading;
		struct kernel_line_message kernel_line;
	};
};

/* Encodes it and sends it with these flags of send(2). A text that is NULL arrives empty. */
int message_send(int socket, const struct message *message, int flags);
/* Takes the reference, which may be NULL. The message needs message_clear(), on error too. */
int message_decode(struct message *message, json_t *object);
void message_clear(struct message *message);
