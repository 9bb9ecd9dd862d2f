/* What a vendor asks for when a card is returned. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"
#include "cli/run_source.h"
#include "report/bundle_text.h"
#include "report/card_facts.h"
#include "report/card_run.h"
#include "report/html.h"
#include "report/saved_run.h"
#include "report/text.h"
#include "supervisor/card_query.h"

static void write_html(const struct bundle *bundle, FILE *out)
{
	report_html(bundle->run, out);
}

static void write_json(const struct bundle *bundle, FILE *out)
{
	json_print(bundle->run, out);
}

static const struct {
	const char *name;
	void (*write)(const struct bundle *bundle, FILE *out);
} files[] = {
	{ "summary.txt", bundle_write_cover },
	{ "report.html", write_html },
	{ "run.json", write_json },
	{ "kernel.log", bundle_write_kernel_lines },
};

static void take_answer(struct bundle *bundle, json_t *card, const struct card_answer *answer)
{
	json_auto_t *found = json_object();
	identity_write(&answer->identity, found);
	for (const struct device_fact *fact = device_facts; fact->key; fact++)
		if (!*member_text(card, fact->key) && *member_text(found, fact->key)) {
			member_set_text(card, fact->key, member_text(found, fact->key));
			sentences_add(bundle->read_later, fact->title);
		}
	bundle->sensors_now = reading_to_json(&answer->reading);
	if (answer->has_kernel_log || json_array_size(answer->kernel_lines) > 0)
		bundle->kernel_lines = json_incref(answer->kernel_lines);
	if (answer->log_is_cut)
		sentences_add(bundle->gaps, "The journal's newest lines: it is too long");
}

/* Returns 0 if the card's host was asked, and otherwise says why not. */
static int read_from_host(struct bundle *bundle, json_t *card, struct error *why)
{
	struct utsname here = { 0 };
	uname(&here);
	const char *host = member_text(json_object_get(bundle->run, "host"), "name");
	if (strcmp(host, here.nodename) != 0)
		return error_set(why, -ENODEV, "this bundle was made on %s, not on %s", here.nodename, host);

	struct device device;
	struct card_answer answer;
	device_from_json(&device, card);
	int r = card_query(&device, &answer, why);
	json_auto_t *lines = answer.kernel_lines;
	if (*answer.identity.serial && *device.serial && strcmp(answer.identity.serial, device.serial) != 0)
		return error_set(why, -ENODEV, "another card is in its place now");
	take_answer(bundle, card, &answer);
	return r;
}

static struct bundle gather(const json_t *run, const json_t *device)
{
	struct bundle bundle = { .run = card_run_make(run, device), .read_later = json_array(), .gaps = json_array() };
	struct error why;
	const bool was_asked =
		read_from_host(&bundle, json_array_get(json_object_get(bundle.run, "devices"), 0), &why) == 0;
	card_run_hide_others(run, device, bundle.kernel_lines);
	bundle_find_gaps(&bundle, was_asked ? NULL : why.message);
	const char *why_no_log = *member_text(device, "pci")
					 ? "run as root or in the group systemd-journal, or attach what dmesg prints"
					 : "the card's PCI address is not known";
	if (!bundle.kernel_lines)
		json_array_append_new(bundle.gaps,
				      json_sprintf("The journal, beyond the lines in the run's records: %s",
						   was_asked ? why_no_log : why.message));
	return bundle;
}

static void bundle_clear(const struct bundle *bundle)
{
	json_decref(bundle->run);
	json_decref(bundle->read_later);
	json_decref(bundle->sensors_now);
	json_decref(bundle->kernel_lines);
	json_decref(bundle->gaps);
}

static int write_file(const struct bundle *bundle, const char *path, size_t which, struct error *error)
{
	FILE *file = fopen(path, "wxe");
	if (!file && errno == EEXIST)
		return error_set(error, -EINVAL, "%s exists already; name another folder", path);
	if (!file)
		return error_set(error, -EIO, "cannot write %s: %m", path);
	files[which].write(bundle, file);
	const bool is_written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
	const int r = is_written ? 0 : error_set(error, -EIO, "cannot write %s: %m", path);
	fclose(file);
	if (r < 0)
		unlink(path);
	return r;
}

/* All of the files or none, so that half a bundle is never sent, nor mixed with another. */
static int write_files(const struct bundle *bundle, const char *folder, struct error *error)
{
	char paths[COUNT_OF(files)][PATH_MAX + NAME_MAX];
	const bool is_new = mkdir(folder, 0777) == 0;
	if (!is_new && errno != EEXIST)
		return error_set(error, -EIO, "cannot make the folder %s: %m", folder);
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		snprintf(paths[i], sizeof paths[i], "%s/%s", folder, files[i].name);
		const int r = write_file(bundle, paths[i], i, error);
		if (r == 0)
			continue;
		while (i > 0)
			unlink(paths[--i]);
		if (is_new)
			rmdir(folder);
		return r;
	}
	return 0;
}

static void print_outcome(const struct bundle *bundle, const json_t *device, const char *folder)
{
	const char *serial = member_text(device, "serial");
	char names[SENTENCE_SIZE] = "";
	for (size_t i = 0; i < COUNT_OF(files); i++)
		TEXT_APPEND(names, "%s%s", i ? ", " : "", files[i].name);
	report_line(stdout, "%s%s%s, verdict %s: %s has %s.", saved_device_title(device).text,
		    *serial ? ", serial " : "", serial, member_text(device, "verdict"), folder, names);
	fputs(json_array_size(bundle->gaps) ? "Could not be read:\n" : "", stdout);
	FOR_EACH(gap, bundle->gaps)
		report_line(stdout, "  - %s", text_of(gap));
}

static int make_bundle(struct remote *remote, const char *const *operands, const char *selector, struct error *error)
{
	if (!operands[0] || !operands[1] || !*operands[1] || operands[2])
		return error_set(error, -EINVAL, "name a saved run's file or a run's id, and a folder; try --help");
	json_auto_t *run = NULL;
	json_t *device = NULL;
	int r = run_source_load(remote, operands[0], &run, error);
	if (r == 0)
		r = card_run_select(run, selector, &device, error);
	if (r < 0)
		return r;
	const struct bundle bundle = gather(run, device);
	r = write_files(&bundle, operands[1], error);
	if (r == 0)
		print_outcome(&bundle, device, operands[1]);
	bundle_clear(&bundle);
	return r;
}

int command_bundle(char *const *arguments)
{
	struct remote remote = { 0 };
	const char *selector = NULL;
	const char **operands = command_room_for_operands(arguments);
	const struct own_flag own_flags[] = {
		{ "", SOURCE_HELP "; then the folder to write to", NULL, operands, "FILE|ID FOLDER..." },
		{ "devices", "The card: its serial number, id, PCI address or index in that run", NULL, &selector,
		  "CARD" },
		REMOTE_DAEMON_FLAGS(remote),
		{ 0 },
	};
	const struct command_line command_line = {
		"svmsoak bundle FILE|ID --devices CARD FOLDER",
		"Write what a vendor asks for, about one card alone. On the card's host, it also reads the journal and "
		"what the run lacks. It overwrites nothing.",
		own_flags, NO_OPTIONS, arguments
	};
	remote_open_or_exit(&remote, &command_line);
	struct error error;
	const int r = make_bundle(&remote, operands, selector, &error);
	free((void *)operands);
	return r < 0 ? remote_fail(&error, r) : EXIT_SUCCESS;
}
