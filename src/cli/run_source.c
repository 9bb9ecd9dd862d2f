#include "cli/run_source.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/json_util.h"
#include "base/units.h"
#include "report/saved_run.h"
#include "report/saved_types.h"

#define MAX_SAVED_RUN (64 * MIB)

static int check(json_t *loaded, const char *name, json_t **run, struct error *error)
{
	struct error cause;
	if (saved_run_check(loaded, &cause) < 0 || saved_types_restore(loaded, &cause) < 0)
		return error_set(error, -EINVAL, "%s is not a saved run: %s", name, cause.message);
	run_json_add_advice(loaded);
	*run = json_incref(loaded);
	return 0;
}

static int read_file(const char *path, json_t **run, struct error *error)
{
	char *text = NULL;
	if (file_read_text(path, MAX_SAVED_RUN, &text, error) < 0)
		return -EINVAL;
	const bool is_empty = !*text;
	json_error_t trouble;
	json_auto_t *loaded = json_loads(text, JSON_REJECT_DUPLICATES, &trouble);
	free(text);
	if (is_empty)
		return error_set(error, -EINVAL, "%s is not a saved run: it is empty", path);
	if (!loaded)
		return error_set(error, -EINVAL,
				 "%s is not a saved run: bad JSON in line %d: %s. 'svmsoak run --json' saves one", path,
				 trouble.line, trouble.text);
	return check(loaded, path, run, error);
}

int run_source_read_soak(const char *path, json_t **run, struct error *error)
{
	const int r = read_file(path, run, error);
	return r == 0 && member_flag(*run, "check") ? error_set(error, -EINVAL, "%s is a " CHECK_ONLY, path) : r;
}

int run_source_load(struct remote *remote, const char *source, json_t **run, struct error *error)
{
	uint64_t id = 0;
	if (!source)
		return error_set(error, -EINVAL, "name a saved run's file, or a run's id; try --help");
	if (units_parse_integer(source, &id) < 0)
		return read_file(source, run, error);

	json_auto_t *loaded = NULL;
	json_auto_t *records = NULL;
	int r = client_get(&remote->client, remote_run_path(id, "").text, &loaded, error);
	if (r == 0 && json_array_size(json_object_get(loaded, "failures")) >= FAILURES_IN_RUN)
		r = remote_get_list(remote, remote_run_path(id, "/failures").text, "failures", UINT64_MAX, &records,
				    error);
	if (r < 0)
		return r;
	if (records)
		json_object_set(loaded, "failures", json_object_get(records, "failures"));
	return check(loaded, "the daemon's answer", run, error);
}
