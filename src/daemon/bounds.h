/* What a client may ask of the daemon. docs/api.md states these. */
#pragma once

enum {
	LARGEST_BODY = 64 * 1024,
	MOST_CONNECTIONS = 256,
	IDLE_SECONDS = 15, /* for a request to arrive whole */
	DEFAULT_PAGE = 100,
	LARGEST_PAGE = 1000,
};
