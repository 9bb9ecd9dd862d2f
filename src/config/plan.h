/* What the user asked for. The option table in options.c fills these in. */
#pragma once

#include <limits.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/bounds.h"

/* Lower case, without repeats. */
struct name_list {
	uint32_t count;
	char names[MAX_LIST_ITEMS][NAME_SIZE];
};

/* With both at zero, the budget is chosen automatically. */
struct memory_request {
	uint64_t bytes;
	uint64_t percent_hundredths;
};

struct seed {
	bool fixed;
	uint64_t value;
};

/* Which workloads get the longer turns. */
enum emphasis {
	EMPHASIS_EVEN,
	EMPHASIS_MEMORY,
	EMPHASIS_API,
};

enum auto_boolean {
	BOOLEAN_AUTO,
	BOOLEAN_FALSE,
	BOOLEAN_TRUE,
};

enum profile {
	PROFILE_NONE,
	PROFILE_QUICK,
	PROFILE_BURN_IN,
	PROFILE_DRIVER,
};

/* A number at zero stands for its option's keyword: forever, auto or none. */
struct plan {
	enum profile profile;
	struct name_list devices;
	uint64_t expect_devices;
	uint64_t duration_usec;
	struct name_list workloads;
	struct name_list kinds;
	enum emphasis emphasis;
	enum auto_boolean background_load; /* see plan_has_background_load() */
	struct memory_request memory;
	uint64_t threads;
	uint64_t max_size;
	struct seed seed;
	uint64_t hang_timeout_usec;
	uint64_t max_temperature; /* of the core, in degrees Celsius */
	bool stop_on_failure;
	bool strict;
	struct name_list fail_on; /* classes of records */
	char limits_file[PATH_MAX];
	char known_issues_file[PATH_MAX];
	/* What those files hold, or NULL. Whoever reads them owns it, and a run takes a reference. */
	struct json_t *limits;       /* see model/limits.h */
	struct json_t *known_issues; /* an array; see model/known_issue_line.h */
	bool avoid_known_bugs;
	char label[MAX_LABEL + 1];
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

struct settings {
	struct plan plan;
	struct plan
		without_profile; /* the defaults and the options that were named, for the next profile to start from */
	union socket_address listen;
	char state_dir[PATH_MAX];
	bool autostart;
	char token_file[PATH_MAX];
	char read_token_file[PATH_MAX];
	char tls_cert[PATH_MAX];
	char tls_key[PATH_MAX];
	bool allow_plain_http;
	uint64_t max_store_size;
};

static inline bool name_list_has(const struct name_list *list, const char *name)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (strcmp(list->names[i], name) == 0)
			return true;
	return false;
}

static inline bool name_list_selects(const struct name_list *list, const char *name)
{
	return name_list_has(list, "all") || name_list_has(list, name);
}

static inline bool plan_selects(const struct plan *plan, const char *workload, const char *kind)
{
	return name_list_selects(&plan->workloads, workload) && name_list_selects(&plan->kinds, kind);
}
