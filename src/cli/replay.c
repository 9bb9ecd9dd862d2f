#include <errno.h>
#include <inttypes.h>

#include "base/json_util.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/replay_peers.h"
#include "cli/replay_rounds.h"
#include "cli/repro/minimize.h"
#include "cli/run_source.h"
#include "report/saved_run.h"
#include "report/text.h"
#include "supervisor/device_lock.h"
#include "supervisor/worker_query.h"

enum {
	MAX_CHECKS_TO_SHRINK = 3,
};

struct replay {
	struct replay_request request;
	json_t *inventory; /* listed when the first round is to be repeated */
	const char *device_wanted;
	uint64_t threads; /* the most that a round was repeated on */
	uint32_t round_count;
	json_t *failures;
	json_t *reasons; /* why something could not be repeated */
	json_t *smallest;
	struct error why_no_program;
};

static int find_device(const struct replay *replay, const json_t *saved, struct device *device, struct error *error)
{
	FOR_EACH(listed, json_object_get(replay->inventory, "devices")) {
		device_from_json(device, listed);
		if (replay->device_wanted ? device_matches(device, replay->device_wanted)
					  : member_is(saved, "id", device->id))
			return 0;
	}
	if (replay->device_wanted)
		return error_set(error, -ENODEV, "no device matches '%s'; see 'svmsoak devices'",
				 replay->device_wanted);
	return error_set(error, -ENODEV, "the run's device %s is not here; name another with --device",
			 member_text(saved, "id"));
}

/* The budget and the number of threads shape a round's sizes, so they have to be the run's own. */
static int copy_plan(const struct replay *replay, const json_t *saved, struct assignment *assignment,
		     struct error *error)
{
	json_auto_t *plan = json_deep_copy(json_object_get(replay->request.run, "plan"));
	if (member_count(saved, "budget_bytes"))
		member_set_text(plan, "memory", units_exact_size(member_count(saved, "budget_bytes")).text);
	struct settings settings;
	settings_init(&settings, false);
	const int r = plan_from_json(&settings.plan, plan, error);
	assignment->plan = settings.plan;
	if (r == 0 && !settings.plan.seed.fixed)
		return error_set(error, -EINVAL, "the run's plan has no seed");
	return r;
}

/*
 * A failure of a round that is not listed came beside a listed one of its pair. One that names no round came while the
 * worker was setting up for the first.
 */
static struct replay_round round_of(const struct round_list *list, const json_t *record)
{
	const struct replay_round *best = NULL;
	for (const struct replay_round *round = list->rounds; round < list->rounds + list->count; round++)
		if (member_is(record, "workload", round->workload) && member_is(record, "kind", round->kind) &&
		    (!best || member_count(record, "round") == round->round))
			best = round;
	return best ? *best : list->rounds[0];
}

static uint32_t count_namesakes_before(const json_t *inventory, const struct device *device)
{
	uint32_t count = 0;
	FOR_EACH(listed, json_object_get(inventory, "devices")) {
		if (member_is(listed, "id", device->id))
			return count;
		count += strstr(member_text(listed, "name"), device->name) != NULL;
	}
	return 0;
}

static bool has_program(const struct replay *replay)
{
	return json_object_get(replay->smallest, "c") != NULL;
}

/* Takes the first record of each check, until one gives a program. */
static void shrink_first_that_can_be(struct replay *replay, struct reproducer_goal goal, const struct round_list *list,
				     const json_t *failures)
{
	json_auto_t *checks = json_array();
	FOR_EACH(record, failures) {
		if (has_program(replay) || !replay_wants(&replay->request, record) ||
		    json_array_size(checks) == MAX_CHECKS_TO_SHRINK ||
		    !sentences_add(checks, member_text(record, "check")))
			continue;
		goal.round = round_of(list, record);
		goal.failure = record;
		struct error error = { "" };
		json_t *smallest = minimize(&goal, &error);
		if (!*replay->why_no_program.message)
			replay->why_no_program = error;
		if (!smallest)
			continue;
		json_decref(replay->smallest);
		replay->smallest = smallest;
	}
	if (!has_program(replay) && json_array_size(checks) > 0)
		sentences_add(replay->reasons, replay->why_no_program.message);
}

static int replay_on(struct replay *replay, const json_t *saved, const struct device *device,
		     struct assignment assignment, struct round_list *list, struct error *error)
{
	struct replay_peers peers = { 0 };
	json_auto_t *records = saved_items_of(replay->request.run, "failures", saved);
	replay_peers_take(&peers, records, device, replay->inventory, replay->reasons);
	assignment.peers = peers.ids;
	/* What the run excused must not pass for the failure that is sought, unless it is asked for by name. */
	if (!replay->request.check_wanted)
		assignment.plan.known_issues =
			json_object_get(json_object_get(replay->request.run, "known_issues"), "lines");
	assignment.plan.strict |= replay->request.check_wanted != NULL;
	const struct replay_setup setup = { assignment, &(struct run_device){ .device = *device } };
	struct replay_worker_result result = { 0 };
	const int r = round_list_repeat(list, &replay->request, saved, &setup, &result, error);
	replay->threads = larger(replay->threads, list->rounds->threads);
	replay_peers_name_in(&peers, device, result.failures);
	FOR_EACH(record, result.failures)
		member_set_text(record, "device", device->id);
	json_array_extend(replay->failures, result.failures);
	FOR_EACH(reason, result.incomplete_reasons)
		sentences_add(replay->reasons, text_of(reason));
	const struct reproducer_goal goal = {
		&setup, .needs_same_check = replay->request.check_wanted != NULL, .run_threads = replay_threads(saved),
		.device = { device->name, count_namesakes_before(replay->inventory, device) }
	};
	if (replay->request.shrinks)
		shrink_first_that_can_be(replay, goal, list, result.failures);
	replay_worker_result_clear(&result);
	replay_peers_release(&peers);
	return r;
}

static int replay_device(struct replay *replay, const json_t *saved, struct round_list *list, struct error *error)
{
	struct device device;
	struct device_lock lock = { 0 };
	struct assignment assignment = { .device_id = device.id,
					 .host_share =
						 member_count(replay->inventory, "host_available_bytes") /
						 json_array_size(json_object_get(replay->request.run, "devices")) };
	int r = copy_plan(replay, saved, &assignment, error);
	if (r == 0)
		r = find_device(replay, saved, &device, error);
	if (r == 0 && !device_is_cpu(&device))
		r = device_lock(&device, replay->inventory, &lock, error);
	if (r == 0)
		r = replay_on(replay, saved, &device, assignment, list, error);
	device_unlock(&lock);
	return r;
}

static int replay_devices(struct replay *replay, struct error *error)
{
	if (!member_is(replay->request.run, "version", PACKAGE_VERSION))
		sentences_add(replay->reasons,
			      "another version of svmsoak made the run, so its rounds may have had other commands");
	FOR_EACH(saved, json_object_get(replay->request.run, "devices")) {
		struct round_list list = round_list_of(&replay->request, saved, replay->reasons);
		if (list.count == 0)
			continue;
		replay->round_count += list.count;
		int r = replay->inventory ? 0 : worker_query_devices(&replay->inventory, error);
		if (r == 0)
			r = replay_device(replay, saved, &list, error);
		if (r == -EINVAL)
			return r;
		if (r < 0)
			sentences_add(replay->reasons, error->message);
	}
	if (replay->round_count > 0)
		return 0;
	return error_set(error, -EINVAL, "the run has no %s%s that names a round, so there is nothing to repeat",
			 replay->request.check_wanted ? "record of the check " : "failure",
			 replay->request.check_wanted ? replay->request.check_wanted : "");
}

static void print_outcome(const struct replay *replay, enum verdict verdict)
{
	/* A round that is repeated may give the same record many times. */
	json_auto_t *told = json_array();
	FOR_EACH(record, replay->failures) {
		char line[2 * SENTENCE_SIZE];
		TEXT_FORMAT(line, "%s in %s on %s memory, round %" PRIu64 ": %s", member_text(record, "class"),
			    member_text(record, "workload"), member_text(record, "kind"), member_count(record, "round"),
			    member_text(record, "message"));
		if (!sentences_add(told, line))
			continue;
		report_line(stdout, "%s", line);
		if (json_object_get(record, "diagnosis"))
			report_line(stdout, "  diagnosis: %s",
				    member_text(json_object_get(record, "diagnosis"), "summary"));
	}
	const json_t *steps = json_object_get(replay->smallest, "steps");
	if (replay->smallest)
		report_line(stdout, "Round %" PRIu64 " of %s still fails with %zu of its %" PRIu64 " commands:",
			    member_count(replay->smallest, "round"), member_text(replay->smallest, "workload"),
			    json_array_size(steps), member_count(replay->smallest, "steps_in_round"));
	FOR_EACH(step, steps)
		report_line(stdout, "  %s", text_of(step));
	const uint64_t threads = member_count(replay->smallest, "threads");
	if (has_program(replay))
		report_line(stdout,
			    "As a program with %" PRIu64 " thread%s, that failed %" PRIu64 " of %" PRIu64
			    " times when tried.",
			    threads, text_plural(threads), member_count(replay->smallest, "failed"),
			    member_count(replay->smallest, "tries"));
	FOR_EACH(reason, replay->reasons)
		report_line(stdout, "Not done: %s", text_of(reason));
	if (verdict != VERDICT_PASS)
		report_line(stdout, "Verdict: %s", verdict_name(verdict));
	else if (replay->threads > 1)
		report_line(stdout, "Verdict: pass; no round failed again, on one thread or on %" PRIu64,
			    replay->threads);
	else
		report_line(stdout, "Verdict: pass; no round failed again, on one thread");
}

static void write_program(struct replay *replay, const char *path)
{
	FILE *file = has_program(replay) ? fopen(path, "we") : NULL;
	const bool written = file && fputs(member_text(replay->smallest, "c"), file) >= 0;
	struct error error;
	if (!has_program(replay))
		error_format(&error, "%s was not written: %s", path,
			     *replay->why_no_program.message ? replay->why_no_program.message
							     : "no round failed again");
	else if (!file || fclose(file) != 0 || !written)
		error_format(&error, "cannot write %s: %m", path);
	else
		return;
	log_error("%s", error.message);
	sentences_add(replay->reasons, error.message);
}

static int conclude(struct replay *replay, const char *program_path, bool as_json)
{
	enum verdict verdict = json_array_size(replay->reasons) ? VERDICT_INCOMPLETE : VERDICT_PASS;
	verdict = json_array_size(replay->failures) ? VERDICT_FAIL : verdict;
	if (program_path)
		write_program(replay, program_path);
	json_auto_t *outcome = json_pack("{sssisIsOsOsO*}", "verdict", verdict_name(verdict), "rounds",
					 replay->round_count, "threads", (json_int_t)replay->threads, "reasons",
					 replay->reasons, "failures", replay->failures, "minimized", replay->smallest);
	if (as_json)
		json_print(outcome, stdout);
	else
		print_outcome(replay, verdict);
	return verdict_exit_status(verdict_name(verdict));
}

int command_replay(char *const *arguments)
{
	struct remote remote = { 0 };
	struct replay replay = { .threads = 1 };
	const char *source = NULL;
	const char *program_path = NULL;
	const struct own_flag own_flags[] = {
		{ "", SOURCE_HELP, NULL, &source, "FILE|ID" },
		{ "minimize", "Shrink a round to the fewest commands that fail", &replay.request.shrinks, NULL, NULL },
		{ "emit-c", "Minimize, and write those commands as a C program, if that fails", NULL, &program_path,
		  "FILE" },
		{ "check", "Take only the records of this check, even if they are warnings", NULL,
		  &replay.request.check_wanted, "NAME" },
		{ "device", "Use this device in place of the run's own", NULL, &replay.device_wanted, "ID" },
		{ "json", "Print JSON, and only that, on standard output", &remote.as_json, NULL, NULL },
		REMOTE_DAEMON_FLAGS(remote),
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak replay FILE|ID [--minimize] [--emit-c FILE]",
		"Repeat a run's failing rounds. Exit status: 1 if one fails again, 0 if none does, 2 "
		"usage error, 3 if one could not be repeated.",
		own_flags, NO_OPTIONS, arguments
	};
	remote_open_or_exit(&remote, &command_line);
	struct error error;
	json_auto_t *run = NULL;
	const int r = run_source_load(&remote, source, &run, &error);
	if (r < 0)
		return remote_fail(&error, r);
	if (member_flag(run, "check"))
		return command_fail(&error, error_set(&error, STATUS_USAGE, "%s is a " CHECK_ONLY, source));

	replay.request.run = run;
	replay.request.shrinks |= program_path != NULL;
	replay.failures = json_array();
	replay.reasons = json_array();
	const int exit_status = replay_devices(&replay, &error) < 0 ? command_fail(&error, STATUS_USAGE)
								    : conclude(&replay, program_path, remote.as_json);
	json_decref(replay.inventory);
	json_decref(replay.failures);
	json_decref(replay.reasons);
	json_decref(replay.smallest);
	return exit_status;
}
