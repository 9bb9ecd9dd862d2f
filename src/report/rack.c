#include "report/rack.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/verdict.h"
#include "report/device_line.h"
#include "report/saved_run.h"
#include "report/saved_types.h"
#include "report/text.h"

/* The order of the lines. */
enum rank {
	RANK_FAIL,
	RANK_UNKNOWN,
	RANK_INCOMPLETE,
	RANK_NEEDS_ACTION,
	RANK_PENDING,
	RANK_PASS,
	RANK_COUNT,
};

struct table {
	json_t *lines[RANK_COUNT];
	int host_width;
	uint64_t devices[VERDICT_FAIL + 1];
};

static int check_status(json_t *status, struct error *error)
{
	json_t *run = json_object_get(status, "run");
	struct error cause;
	if (!run || !*member_text(status, "version"))
		return error_set(error, -EIO, "its answer is not the status of svmsoakd");
	if (json_is_null(run))
		return 0;
	if (saved_run_check(run, &cause) < 0 || saved_types_restore(run, &cause) < 0)
		return error_set(error, -EIO, "its run cannot be read: %s", cause.message);
	/* Release 0.2.0 gives no actions. */
	run_json_add_advice(run);
	return 0;
}

static enum verdict worst_of(const json_t *devices)
{
	enum verdict worst = VERDICT_PASS;
	FOR_EACH(device, devices)
		worst = larger(worst, verdict_read(device));
	return worst;
}

json_t *rack_host(const char *url, const char *name, json_t *status, const char *trouble)
{
	json_t *host = json_pack("{ssssss}", "url", url, "name", name, "verdict", "unknown");
	const json_t *run = json_object_get(status, "run");
	struct error error;
	if (!status || check_status(status, &error) < 0) {
		member_set_text(host, "error", status ? error.message : trouble);
		return host;
	}
	if (json_is_null(run))
		member_set_text(host, "error", "there has been no run");
	else
		member_set_text(
			host, "verdict",
			verdict_name(larger(verdict_read(run), worst_of(json_object_get(status, "earlier_devices")))));
	json_object_set(host, "status", status);
	return host;
}

static enum rank rank_of(const json_t *judged)
{
	static const enum rank ranks[] = { [VERDICT_PASS] = RANK_PASS,
					   [VERDICT_PENDING] = RANK_PENDING,
					   [VERDICT_INCOMPLETE] = RANK_INCOMPLETE,
					   [VERDICT_FAIL] = RANK_FAIL };
	const enum rank rank = ranks[verdict_read(judged)];
	return saved_needs_action(judged) ? smaller(rank, RANK_NEEDS_ACTION) : rank;
}

static struct device_line line_of(const json_t *run, const json_t *device)
{
	const struct device_cells cells = device_cells(run, device);
	struct device_line line = device_line(&cells);
	if (!run)
		TEXT_APPEND(line.text, " (run %" PRIu64 ")", member_count(device, "run"));
	else if (member_is(device, "phase", "paused"))
		TEXT_APPEND(line.text, " (paused)");
	return line;
}

static void add_line(struct table *table, enum rank rank, const json_t *host, const char *label, const char *text)
{
	json_array_append_new(table->lines[rank],
			      json_sprintf("%-*s %s%s%s", table->host_width, member_text(host, "name"), label,
					   *label ? ": " : "", text));
}

/* `run` is NULL for devices of earlier runs. */
static void add_devices(struct table *table, const json_t *host, const json_t *run, const json_t *devices)
{
	FOR_EACH(device, devices) {
		add_line(table, rank_of(device), host, "", line_of(run, device).text);
		table->devices[verdict_read(device)]++;
	}
}

/* Such as that a card is missing, which the lines of the other cards do not show. Empty if there is none. */
static const char *reason_of_no_device(const json_t *run)
{
	json_auto_t *of_devices = json_array();
	FOR_EACH(device, json_object_get(run, "devices")) {
		json_auto_t *reasons = saved_reasons_of(run, device);
		json_array_extend(of_devices, reasons);
	}
	FOR_EACH(reason, json_object_get(run, "reasons"))
		if (!array_has_text(of_devices, text_of(reason)))
			return text_of(reason);
	return "";
}

static void add_host(struct table *table, const json_t *host)
{
	const json_t *status = json_object_get(host, "status");
	const json_t *run = json_object_get(status, "run");
	const json_t *devices = json_object_get(run, "devices");
	if (json_object_get(host, "error")) {
		add_line(table, RANK_UNKNOWN, host, "", member_text(host, "error"));
		return;
	}
	const char *reason = reason_of_no_device(run);
	if (*reason || json_array_size(devices) == 0 || verdict_read(run) > worst_of(devices))
		add_line(table, *reason ? smaller(rank_of(run), RANK_INCOMPLETE) : rank_of(run), host,
			 member_text(run, "verdict"), *reason ? reason : "it has named no reason so far");
	if (*member_text(status, "store_error"))
		add_line(table, RANK_INCOMPLETE, host, "results cannot be stored", member_text(status, "store_error"));
	add_devices(table, host, run, devices);
	add_devices(table, host, NULL, json_object_get(status, "earlier_devices"));
}

static void print_totals(const struct table *table, const json_t *hosts, FILE *out)
{
	static const char *const verdicts[] = { "fail", "unknown", "incomplete", "pending", "pass" };
	char of_hosts[256] = "";
	for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
		json_auto_t *alike = elements_with(hosts, "verdict", verdicts[i]);
		if (json_array_size(alike) > 0)
			TEXT_APPEND(of_hosts, "%s%zu %s", *of_hosts ? ", " : "", json_array_size(alike), verdicts[i]);
	}
	char of_devices[256] = "";
	for (int verdict = VERDICT_FAIL; verdict >= VERDICT_PASS; verdict--)
		if (table->devices[verdict] > 0)
			TEXT_APPEND(of_devices, "%s%" PRIu64 " %s", *of_devices ? ", " : "", table->devices[verdict],
				    verdict_name(verdict));
	report_line(out, "Hosts: %s. Devices: %s.", of_hosts, *of_devices ? of_devices : "none");
}

void report_rack(const json_t *rack, FILE *out)
{
	const json_t *hosts = json_object_get(rack, "hosts");
	struct table table = { .host_width = (int)strlen("HOST") };
	for (size_t rank = 0; rank < RANK_COUNT; rank++)
		table.lines[rank] = json_array();
	FOR_EACH(host, hosts)
		table.host_width = (int)larger((uint64_t)table.host_width, strlen(member_text(host, "name")));
	FOR_EACH(host, hosts)
		add_host(&table, host);

	print_totals(&table, hosts, out);
	report_line(out, "%-*s %s", table.host_width, "HOST", device_line(&device_headings).text);
	for (size_t rank = 0; rank < RANK_COUNT; rank++) {
		FOR_EACH(line, table.lines[rank])
			report_line(out, "%s", text_of(line));
		json_decref(table.lines[rank]);
	}
}

void report_earlier_devices(const json_t *status, FILE *out)
{
	const json_t *devices = json_object_get(status, "earlier_devices");
	if (json_array_size(devices) > 0)
		fputs("Not in this run, and as their last run left them:\n", out);
	FOR_EACH(device, devices)
		report_line(out, "%s", line_of(NULL, device).text);
}
