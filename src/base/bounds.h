/* Sizes and counts that every program agrees on. */
#pragma once

enum {
	NAME_SIZE = 96,      /* a device id, workload, kind or check, with its terminator */
	SENTENCE_SIZE = 768, /* a message or a reason */
	MAX_THREADS = 64,
	MAX_LIST_ITEMS = 64,
	MAX_LABEL = 256,
	MAX_PEERS = 3, /* other devices in one context, which takes memory on each of them */
};
