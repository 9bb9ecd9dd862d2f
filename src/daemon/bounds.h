/* What a client may ask of the daemon. docs/api.md states these. */
#pragma once

enum {
	MAX_BODY = 64 * 1024,
	MAX_CONNECTIONS = 256,
	IDLE_SECONDS = 15, /* for a request to arrive whole */
	DEFAULT_PAGE = 100,
	MAX_PAGE_ITEMS = 1000,
};
