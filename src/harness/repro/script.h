/*
 * A round as data: blocks, and commands on them. What a command waits for follows from the blocks that it uses, so
 * any selection of the steps is a valid program too. That is what lets a failing round be shrunk.
 */
#pragma once

#include "harness/verify/launch_form.h"

enum step_action {
	STEP_FILL,
	STEP_COPY,
	STEP_KERNEL,      /* transforms `from` into `to` */
	STEP_HOST_ACCESS, /* the host compares a range and writes it */
	STEP_MIGRATE,
	STEP_REPLACE, /* frees the block, and makes another of its size */
	STEP_CHECK,   /* waits for everything, and compares the block */
};

struct step {
	enum step_action action;
	enum queue queue;
	enum queue second_queue; /* for the unmap after a host access, and for a marker */
	uint32_t to;
	uint32_t from;
	struct range range;
	uint64_t from_offset;
	uint64_t key;
	uint32_t pattern_size;
	bool blocking;
	bool is_slow;
	bool maps;
	bool to_host;
	bool needs_no_event;
	bool has_form; /* a kernel is launched in `form`, if the device allows that */
	struct launch_form form;
	bool through_buffers; /* each block of SVM is used through a sub-buffer of a buffer over it */
	bool behind_marker;   /* a marker on the second queue has its wait list, and it waits for the marker */
};

enum {
	NO_BLOCK = UINT32_MAX
};

/* Starts as zero, but for `tape`. */
struct script {
	struct block *blocks; /* none is allocated */
	uint32_t block_count;
	struct step *steps;
	uint32_t step_count;
	bool is_in_order; /* all on the main queue, with no wait lists */
	uint32_t tape;    /* a host block that is only written, each byte once between two checks */
};

uint32_t script_add_block(struct script *script, const struct memory_kind *kind, uint64_t size);
void script_add_step(struct script *script, struct step step);
/* Keeps the steps whose character is '1', and the blocks that those use. */
void script_select(struct script *script, const char *keep);
void script_clear(struct script *script);

/* Lists the steps that this one directly waits for, and returns how many. A check or a replacement waits for all. */
uint32_t script_dependencies(const struct script *script, uint32_t step, uint32_t *earlier);
/* A copy's end in plain host memory must be left alone from the call on, so then it is the host that waits. */
bool script_host_waits(const struct script *script, const struct step *step);

/* Runs it against shadows on the host. */
int script_run(struct round *round, const struct script *script);

/* One line of plain words, in a buffer of SENTENCE_SIZE. */
void script_describe_step(const struct script *script, const struct step *step, char *text);
/* A C program that runs the steps, and exits with 1 if the data comes out wrong. The caller frees it. */
char *script_as_c(const struct script *script, const struct target *target, const char *origin);
