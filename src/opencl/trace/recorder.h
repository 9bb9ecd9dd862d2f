/* The trace's file, its objects and its steps. Whoever uses them holds the recorder's lock. */
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "base/macros.h"
#include "model/trace_format.h"
#include "opencl/trace/call.h"

/* Grows as needed, and starts as zero. */
struct buffer {
	char *text;
	size_t length;
	size_t room;
};

void buffer_add(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* As a C string. Its lines are joined by MARK_EVENTS if `breaks_lines`. */
void buffer_add_string(struct buffer *buffer, const char *text, size_t length, bool breaks_lines);
void buffer_add_hex(struct buffer *buffer, const uint8_t *bytes, size_t size);

struct step_text {
	struct buffer tokens;
	struct buffer before;
	struct buffer call;
	struct buffer after;
};

/* Some bytes of an object that owns memory. */
struct extent {
	uint32_t object;
	uint64_t offset;
	uint64_t length;
};

enum {
	MAX_ARGUMENTS = 32
};

/* The memory that a kernel's launches reach, or those of a command buffer. */
struct reach {
	struct extent arguments[MAX_ARGUMENTS];
	uint64_t pointers[MAX_ARGUMENTS]; /* the offsets that the arguments point at */
	uint32_t by_value;                /* a bit for each argument that has pointers within it */
	bool has_list;
	struct buffer accesses; /* of a command buffer, as tokens */
};

struct object {
	uint32_t reference;    /* the newest that has been retained and not released */
	bool is_announced;     /* a callback or scratch that no call has been given yet */
	struct extent storage; /* of memory: its own, or that which it lies over */
	bool holds_pointers;
	bool is_held; /* the driver has given it, its releases are recorded, and its last one has not come */
	struct reach *reach;
	uint32_t related; /* of a callback, its event; of a command buffer, its queue; of an event, who sets it */
};

/* What a thread has done last, for a finding to refer to. */
struct trace_thread {
	uint32_t number;
	bool has_symptom;
	uint32_t last_call;
	uint32_t last_refused;
	uint32_t last_event;
	uint32_t last_callback;
	uint32_t last_allocation;
	uint32_t last_allocation_step;
	uint64_t last_address;
	uint32_t last_launch;
	uint32_t last_asked_program;
	struct reach launched;
	struct buffer query; /* as C, or empty if another call has come since */
	uint64_t answer;
	uint64_t answer_size;
};

/* NULL if the thread is not traced, and while it is in the driver: what callbacks do is not recorded. */
extern _Thread_local struct trace_thread *trace_thread;

extern struct recorder {
	pthread_mutex_t lock;
	int file;
	_Atomic uint64_t written;
	cl_platform_id platform; /* NULL until the first context or sub-device is asked for */
	struct object *objects;
	uint32_t object_count;
	uint32_t step_count;
	void *handles;
} recorder;

/* Gives whether the thread is traced, and if so locks. */
bool recorder_enter(void);
void recorder_leave(void);
void recorder_write(enum trace_record type, const char *format, ...) PRINTF_LIKE(2);

struct declaration {
	const char *stem;
	const char *text;
	const char *release; /* or NULL */
	enum trace_scope scope;
	uint64_t bytes;
	bool is_unordered;
};

uint32_t object_add(struct declaration declaration);
/* Valid until the next object_add(). */
struct object *object_at(uint32_t number);
/* A handle names the object that it was bound to last, or 0. */
void handle_bind(uint64_t handle, uint32_t object);
uint32_t handle_find(uint64_t handle);

void step_token(struct step_text *step, enum trace_token token, uint64_t number);
void step_access(struct step_text *step, enum trace_token token, struct extent extent);
/* Writes the step, frees its texts and gives its number. */
uint32_t step_write(struct step_text *step);
void step_discard(struct step_text *step);
/* Writes only its tokens, as more of an earlier step's. */
void step_amend(uint32_t number, struct step_text *step);
