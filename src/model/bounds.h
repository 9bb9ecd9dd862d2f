#pragma once

enum {
	NAME_SIZE = 96,      /* a device id, workload, kind or check, with its terminator */
	SENTENCE_SIZE = 768, /* a message or a reason */
	MOST_THREADS = 64,
	MOST_LIST_ITEMS = 64,
	LONGEST_LABEL = 256,
};
