/* From wrong bytes and the commands around them to one sentence. No I/O. */
#pragma once

#include "harness/verify/image.h"
#include "kernels/receipt.h"
#include "model/diagnosis.h"

/* How the wrong bytes lie against a block's commands. */
struct command_clues {
	const char *noun;      /* such as "copy", or NULL if there were none */
	uint32_t commands_hit; /* that have wrong bytes within or just outside */
	uint32_t unaligned;    /* those of them whose length is no multiple of 4 */
	uint32_t dropped;      /* wrote nothing */
	uint32_t short_at_end;
	uint32_t short_at_start;
	uint32_t overran;
	uint64_t min_bytes; /* that one of the short or overrunning ones is out by */
	uint64_t max_bytes;
};

/* Starts as zero. */
struct evidence {
	struct diagnosis diagnosis;
	struct command_clues commands;
	uint64_t last_range_begin;
	uint64_t last_wrong;
	bool strides_differ;
	bool is_partial;      /* there may be more wrong bytes than were seen */
	bool was_overwritten; /* before it could be read again */
	bool was_right_again; /* the record's byte, when read a second time */
	bool retest_passed_caches;
	uint64_t retested_offset;
	uint8_t stuck_at_one; /* bits of that byte */
	uint8_t stuck_at_zero;
};

/* A stretch of a block, byte by byte. */
struct block_excerpt {
	uint64_t offset;
	uint64_t length;
	const uint8_t *actual;
	const uint8_t *expected;
};

/* For one more command that is out by so many bytes. */
void command_clues_add_bytes(struct command_clues *clues, uint64_t bytes);

/* Bytes come in ascending order. Those that are right are ignored. */
void evidence_add_byte(struct evidence *evidence, uint64_t offset, uint8_t expected, uint8_t actual);
void evidence_add_word(struct evidence *evidence, struct mismatch word);
/* Compares the excerpt with those of the image's commands that lie within it. */
void evidence_add_commands(struct evidence *evidence, const struct image *image, const struct block_excerpt *excerpt);

/* The cause and the origin have been set. Writes the summary. */
void evidence_sum_up(struct evidence *evidence);
