#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/progress_bar.h"
#include "cli/remote.h"
#include "model/checkpoint.h"

#define POLL_INTERVAL (250 * MSEC)
/* A daemon that has never answered is more likely a wrong address than a restart. */
#define FIRST_TIMEOUT (5 * SECOND)
#define DEFAULT_TIMEOUT "30m"

struct waiter {
	struct remote remote;
	uint64_t patience_usec;
	bool fails_fast;
	uint64_t id;
	json_t *run; /* as last seen */
	struct progress_bar bar;
};

/* A daemon that comes back with another store may have another run of this id. */
static bool is_same_run(const json_t *first, const json_t *second)
{
	return member_is(first, "started", member_text(second, "started")) &&
	       member_is(json_object_get(first, "plan"), "seed", member_text(json_object_get(second, "plan"), "seed"));
}

static int poll_run(struct waiter *waiter, struct error *error)
{
	json_auto_t *run = NULL;
	int r = waiter->id ? 0 : remote_find_run(&waiter->remote, &waiter->id, error);
	if (r == 0)
		r = client_get(&waiter->remote.client, remote_run_path(waiter->id, "").text, &run, error);
	if (r < 0)
		return r;
	if (member_count(run, "id") != waiter->id || (waiter->run && !is_same_run(waiter->run, run)))
		return error_set(error, -EIO, "the daemon no longer has the run %" PRIu64 " that was awaited",
				 waiter->id);
	if (member_is(waiter->run, "verdict", "fail") && !member_is(run, "verdict", "fail"))
		return error_set(error, -EIO, "run %" PRIu64 " had failed, and the daemon has lost the record of that",
				 waiter->id);
	json_decref(waiter->run);
	waiter->run = json_incref(run);
	return 0;
}

static void show_progress(struct waiter *waiter)
{
	struct run *run = NULL;
	struct error error;
	if (checkpoint_restore(waiter->run, NULL, &run, &error) == 0)
		progress_bar_show(&waiter->bar, run);
	run_free(run);
}

static int wait_for_end(struct waiter *waiter, bool patience_is_named, struct error *error)
{
	uint64_t last_answer = clock_usec();
	bool was_away = false;
	for (;; clock_sleep(POLL_INTERVAL)) {
		const int r = poll_run(waiter, error);
		if (r == 0 && member_is(waiter->run, "state", "ended"))
			return 0;
		if (r == 0 && waiter->fails_fast && member_is(waiter->run, "verdict", "fail")) {
			log_info("run %" PRIu64 " has failed, and goes on until it ends or is stopped", waiter->id);
			return 0;
		}
		if (r == 0) {
			last_answer = clock_usec();
			show_progress(waiter);
		}
		const uint64_t patience = waiter->run || patience_is_named ? waiter->patience_usec : FIRST_TIMEOUT;
		if (r < 0 && (r != -EAGAIN || clock_usec() - last_answer >= patience))
			return r;
		if (r < 0 && !was_away)
			log_info("the daemon does not answer; trying for %s", units_exact_duration(patience).text);
		was_away = r < 0;
	}
}

int command_wait(char *const *arguments)
{
	struct waiter waiter = { 0 };
	const char *patience = NULL;
	bool verbose = false;
	const struct own_flag own_flags[] = {
		REMOTE_RUN_ARGUMENT(waiter.remote),
		REMOTE_FLAGS(waiter.remote),
		{ "fail-fast", "Return at the first failure, and leave the run going", &waiter.fails_fast, NULL, NULL },
		{ "patience", "How long the daemon may be away [" DEFAULT_TIMEOUT "; 5s until it has answered once]",
		  NULL, &patience, "TIME" },
		VERBOSE_FLAG(verbose),
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak wait [ID] [--fail-fast] [--url URL] [--token-file FILE] [--json]",
		"Wait for the daemon's run to end. Exit status: 0 pass, 1 fail, 2 usage "
		"error, 3 incomplete or unknown.",
		own_flags, NO_OPTIONS, arguments
	};
	remote_open_or_exit(&waiter.remote, &command_line);
	if (units_parse_duration(patience ? patience : DEFAULT_TIMEOUT, &waiter.patience_usec) < 0) {
		log_error("bad patience '%.80s': expected a duration such as 90s or 1h", patience);
		return STATUS_USAGE;
	}

	struct error error;
	const int r = wait_for_end(&waiter, patience != NULL, &error);
	json_auto_t *run = waiter.run;
	progress_bar_erase();
	if (r < 0)
		return command_fail(&error, member_is(run, "verdict", "fail") ? STATUS_FAIL : STATUS_INCOMPLETE);
	return command_print_run(run, waiter.remote.as_json, verbose);
}
