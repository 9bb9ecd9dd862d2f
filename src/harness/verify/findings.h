/* Collects wrong words, from a checking kernel's receipt or from the host's own read, and words them as a failure. */
#pragma once

#include "harness/round.h"
#include "harness/verify/evidence.h"

struct findings {
	uint64_t wrong_words;
	struct mismatch first;                  /* the lowest of those seen */
	struct mismatch words[RECEIPT_ENTRIES]; /* some of them, in ascending order */
	uint32_t listed;
	const char *reader;         /* "the device" or "the host" */
	struct command_clues reads; /* the host's copies that left the end of their destination as it was */
	uint64_t unread_bytes;
};

/*
 * Takes the canary (a mismatch made on purpose), if there is one, out of a receipt. A kernel that missed it cannot be
 * trusted with the rest: that is reported, and gives -EBADMSG.
 */
int findings_from_receipt(struct round *round, const struct receipt *receipt, const struct mismatch *canary,
			  struct findings *findings);

/* Tells a trace that a kernel's receipt, or a true copy of it, has more or other entries than so many canaries. */
void findings_trace_receipt(const struct round *round, const struct receipt *receipt, uint32_t canaries);

/* Gives the word that belongs at a multiple of 8 bytes, also a little past the end of the block. */
typedef uint64_t expected_word(void *model, uint64_t offset);

struct host_check {
	const struct block *block;
	uint64_t offset;
	uint64_t length;
	expected_word *expected;
	void *model;
};

/* Reads the range without a kernel and compares it. */
int findings_from_host(struct round *round, const struct host_check *check, struct findings *findings);

/* Where in the block the first wrong byte is. */
uint64_t findings_offset(const struct findings *findings);
/*
 * A miscompare that gives that byte, and a diagnosis if the host's own copy fell short. The caller may add to the
 * message before reporting it.
 */
struct failure findings_describe(const struct round *round, const struct block *block, const struct findings *findings,
				 const char *check);
