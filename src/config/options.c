#include "config/options.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"

#define RUN(field) .section = SECTION_RUN, .offset = offsetof(struct settings, plan.field)
#define DAEMON(field) .section = SECTION_DAEMON, .offset = offsetof(struct settings, field)

#define FILE_NAME .type = &option_path, .fallback = "", .max = PATH_MAX - 64

static const char *const profile_names[] = { "none", "quick", "burn-in", "driver", NULL };
static const char *const emphasis_names[] = { "even", "memory", "api", NULL };

static const char *const class_names[] = { "miscompare", "atomicity",   "ordering",    "api_error",   "hang",
					   "crash",      "device_lost", "conformance", "interrupted", "hardware",
					   "leak",       "slowdown",    "degraded",    NULL };

/* clang-format off */
const struct option_row option_rows[] = {
	{ .name = "profile", RUN(profile), .type = &option_choice, .fallback = "none", .choices = profile_names,
	  .help = "A preset, below the options beside it: quick, burn-in or driver" },
	{ .name = "devices", RUN(devices), .type = &option_list, .fallback = "gpu", .for_check = true,
	  .help = "gpu, cpu, all, auto (GPUs, else CPUs), or ids, PCI addresses, serial numbers and indexes" },
	{ .name = "expect_devices", RUN(expect_devices), .type = &option_count, .for_check = true,
	  .fallback = "none", .keyword = "none", .min = 1, .max = 1024,
	  .help = "The run is incomplete if fewer devices are found" },
	{ .name = "duration", RUN(duration_usec), .type = &option_duration,
	  .fallback = "60s", .daemon_fallback = "forever", .keyword = "forever", .min = MSEC, .max = 3650 * DAY,
	  .help = "How long to test, without set-up: 90s, 1h30m, 2d or forever" },
	{ .name = "workloads", RUN(workloads), .type = &option_list, .fallback = "all",
	  .help = "Workloads to run, as 'svmsoak workloads' names them" },
	{ .name = "kinds", RUN(kinds), .type = &option_list, .fallback = "all",
	  .help = "Memory kinds to test, as 'svmsoak workloads' names them" },
	{ .name = "emphasis", RUN(emphasis), .type = &option_choice, .fallback = "even", .choices = emphasis_names,
	  .help = "Which workloads get the longer turns: even, memory or api" },
	{ .name = "background_load", RUN(background_load), .type = &option_auto_boolean,
	  .fallback = "auto", .keyword = "auto",
	  .help = "Keep the device hot with verified work beside the light workloads; auto is on for all but CPUs" },
	{ .name = "memory", RUN(memory), .type = &option_memory,
	  .fallback = "auto", .keyword = "auto", .min = MIB, .max = GIB * MIB,
	  .help = "Each device's budget: auto, a share such as 95%, or a size such as 4GiB" },
	{ .name = "threads", RUN(threads), .type = &option_count,
	  .fallback = "auto", .keyword = "auto", .min = 1, .max = MAX_THREADS,
	  .help = "Threads for each device, 1 to 64; auto is 4" },
	{ .name = "max_size", RUN(max_size), .type = &option_size,
	  .fallback = "auto", .keyword = "auto", .min = 1, .max = GIB * MIB,
	  .help = "The largest fill, copy or allocation to test; auto is what the budget allows" },
	{ .name = "seed", RUN(seed), .type = &option_seed, .fallback = "random", .keyword = "random",
	  .help = "Fixes every round's commands and data; decimal, or hex after 0x" },
	{ .name = "hang_timeout", RUN(hang_timeout_usec), .type = &option_duration,
	  .fallback = "60s", .min = SECOND, .max = DAY,
	  .help = "A thread that makes no progress for this long has hung" },
	{ .name = "max_temperature", RUN(max_temperature), .type = &option_count,
	  .fallback = "auto", .keyword = "auto", .min = 1, .max = 200,
	  .help = "Pause the load above this many degrees Celsius in the core; auto is the card's own limit" },
	{ .name = "stop_on_failure", RUN(stop_on_failure), .type = &option_boolean, .fallback = "false",
	  .help = "End the run at its first failure" },
	{ .name = "strict", RUN(strict), .type = &option_boolean, .fallback = "false", .for_check = true,
	  .help = "Warnings fail the run too" },
	{ .name = "fail_on", RUN(fail_on), .type = &option_list, .for_check = true,
	  .fallback = "none", .keyword = "none", .choices = class_names,
	  .help = "Classes whose warnings fail the run, such as degraded, hardware, slowdown or leak" },
	{ .name = "limits", RUN(limits_file), .type = &option_path,
	  .fallback = "none", .keyword = "none", .max = PATH_MAX - 64,
	  .help = "A file of acceptance limits, as 'svmsoak baseline' prints it; a device outside them fails" },
	{ .name = "known_issues", RUN(known_issues_file), .type = &option_path,
	  .fallback = "none", .keyword = "none", .max = PATH_MAX - 64,
	  .help = "A file of expected failures, as 'svmsoak report --format known-issues' prints it; they only warn" },
	{ .name = "avoid_known_bugs", RUN(avoid_known_bugs), .type = &option_boolean, .fallback = "true",
	  .help = "Work round the driver's known bugs, and only warn of their exact symptoms" },
	{ .name = "label", RUN(label), .type = &option_text, .fallback = "", .max = MAX_LABEL, .for_check = true,
	  .help = "Free text kept with the run, up to 256 bytes" },

	{ .name = "listen", DAEMON(listen), .type = &option_address, .fallback = DEFAULT_LISTEN,
	  .help = "The address and port to serve; port 0 picks a free one" },
	{ .name = "state_dir", DAEMON(state_dir), FILE_NAME,
	  .help = "Holds the store and the tokens; by default systemd's state directory, else the XDG one" },
	{ .name = "autostart", DAEMON(autostart), .type = &option_boolean, .fallback = "true",
	  .help = "Start the [run] plan when the daemon starts" },
	{ .name = "token_file", DAEMON(token_file), FILE_NAME,
	  .help = "Holds the token that allows everything; by default 'token' in state_dir" },
	{ .name = "read_token_file", DAEMON(read_token_file), FILE_NAME,
	  .help = "Holds the token that allows reading; by default 'read-token' in state_dir" },
	{ .name = "tls_cert", DAEMON(tls_cert), FILE_NAME,
	  .help = "A PEM file with the certificate and its chain; turns TLS on" },
	{ .name = "tls_key", DAEMON(tls_key), FILE_NAME,
	  .help = "A PEM file with the certificate's key" },
	{ .name = "allow_plain_http", DAEMON(allow_plain_http), .type = &option_boolean, .fallback = "false",
	  .help = "Serve off loopback without TLS, so that tokens travel unencrypted" },
	{ .name = "max_store_size", DAEMON(max_store_size), .type = &option_size,
	  .fallback = "1GiB", .min = MIB, .max = GIB * MIB,
	  .help = "The store drops old samples, then old runs, and failures last, to stay below this" },
};
/* clang-format on */

const size_t option_row_count = COUNT_OF(option_rows);

const char *option_section_name(enum option_section section)
{
	return section == SECTION_RUN ? "run" : "daemon";
}

const char *option_fallback(const struct option_row *row, bool for_daemon)
{
	return for_daemon && row->daemon_fallback ? row->daemon_fallback : row->fallback;
}

static bool is_spelling_of(const char *typed, const char *name)
{
	for (; *typed && *name; typed++, name++)
		if ((*typed == '-' ? '_' : tolower((unsigned char)*typed)) != *name)
			return false;
	return *typed == *name;
}

const struct option_row *option_find(const char *name)
{
	for (size_t i = 0; i < option_row_count; i++)
		if (is_spelling_of(name, option_rows[i].name))
			return &option_rows[i];
	return NULL;
}

const struct option_row *option_nearest(const char *name)
{
	const struct option_row *nearest = NULL;
	size_t least = SIZE_MAX;
	for (size_t i = 0; i < option_row_count; i++) {
		const size_t distance = text_distance(name, option_rows[i].name);
		if (distance < least && distance <= strlen(option_rows[i].name) / 2) {
			least = distance;
			nearest = &option_rows[i];
		}
	}
	return nearest;
}

void settings_init(struct settings *settings, bool for_daemon)
{
	struct error error;
	memset(settings, 0, sizeof *settings);
	for (size_t i = 0; i < option_row_count; i++)
		if (settings_set(settings, &option_rows[i], option_fallback(&option_rows[i], for_daemon), &error) < 0)
			abort();
	settings->without_profile = settings->plan;
}

int settings_set(struct settings *settings, const struct option_row *row, const char *text, struct error *error)
{
	struct error cause;
	const int r = row->type->parse(row, text, (char *)settings + row->offset, &cause);
	const char *unseen = strstr(text, "\u00a0") ? "; it holds a no-break space" : "";
	if (r < 0)
		return error_set(error, r, "bad %s '%.80s': %s%s", row->name, text, cause.message, unseen);
	return 0;
}

json_t *settings_to_json(const struct settings *settings, enum option_section section)
{
	json_t *object = json_object();
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++) {
		json_t *value =
			row->section == section ? row->type->to_json(row, (const char *)settings + row->offset) : NULL;
		if (value)
			json_object_set_new(object, row->name, value);
	}
	return object;
}

json_t *plan_to_json(const struct plan *plan)
{
	const struct settings settings = { .plan = *plan };
	return settings_to_json(&settings, SECTION_RUN);
}
