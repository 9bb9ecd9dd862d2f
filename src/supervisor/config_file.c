#include "supervisor/config_file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ini.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "model/catalog.h"
#include "model/layer.h"

enum {
	LARGEST_FILE = 1024 * 1024
};

struct reading {
	json_t *layer;
	const json_t *catalog;
	struct error cause;
};

static int find_row(const char *section, const char *key, const struct option_row **result, struct error *error)
{
	char typed[64];
	TEXT_COPY(typed, section);
	const char *name = text_trim(typed);
	if (*name && strcasecmp(name, "run") != 0 && strcasecmp(name, "daemon") != 0)
		return error_set(error, -EINVAL, "unknown section [%s]; there are [run] and [daemon]", name);

	const struct option_row *row = option_find(key);
	const struct option_row *nearest = row ? row : option_nearest(key);
	if (!nearest)
		return error_set(error, -EINVAL, "unknown key '%.80s'", key);
	if (!row)
		return error_set(error, -EINVAL, "unknown key '%.80s'; did you mean %s?", key, nearest->name);
	if (strcasecmp(name, option_section_name(row->section)) != 0)
		return error_set(error, -EINVAL, "%s belongs under [%s]", row->name, option_section_name(row->section));
	*result = row;
	return 0;
}

static int set_unquoted(json_t *layer, const struct option_row *row, const char *value, struct error *error)
{
	const size_t length = strlen(value);
	const bool opens = value[0] == '"' || value[0] == '\'';
	if (opens && !strchr(value + 1, value[0]))
		return error_set(error, -EINVAL,
				 "the quote in %s is left open; a # or ; after a blank starts a comment, in quotes too",
				 row->name);
	if (!opens || value[length - 1] != value[0])
		return layer_set(layer, row, value, error);

	char *inner = heap_zeroed(length, 1);
	memcpy(inner, value + 1, length - 2);
	const int r = layer_set(layer, row, inner, error);
	free(inner);
	return r;
}

static int check_names(struct reading *reading)
{
	struct settings scratch;
	settings_init(&scratch, false);
	layer_apply(reading->layer, &scratch);
	return reading->catalog ? catalog_check_plan(reading->catalog, &scratch.plan, &reading->cause) : 0;
}

static int on_key(void *user, const char *section, const char *key, const char *value)
{
	struct reading *reading = user;
	const struct option_row *row = NULL;
	return find_row(section, key, &row, &reading->cause) == 0 &&
	       set_unquoted(reading->layer, row, value, &reading->cause) == 0 && check_names(reading) == 0;
}

static int parse_text(struct settings *settings, const json_t *catalog, const char *path, const char *text,
		      struct error *error)
{
	ini_allow_multiline = false; /* else an indented key continues the one above */
	ini_inline_comment_prefixes = "#;";
	ini_use_stack = false;
	ini_allow_realloc = true;
	ini_max_line = 2 * LARGEST_FILE;
	ini_stop_on_first_error = true;

	json_auto_t *layer = json_object();
	struct reading reading = { layer, catalog, { "expected 'key = value' or '[section]'" } };
	const int line = ini_parse_string(text, on_key, &reading);
	if (line < 0)
		return error_set(error, -ENOMEM, "no memory to read %s", path);
	if (line > 0)
		return error_set(error, -EINVAL, "%s:%d: %s", path, line, reading.cause.message);
	layer_apply(layer, settings);
	return 0;
}

static int apply_one(struct settings *settings, const json_t *catalog, const char *path, bool must_exist,
		     struct error *error)
{
	char *text = NULL;
	struct error cause;
	int r = file_read_text(path, LARGEST_FILE, &text, &cause);
	if (r < 0)
		return r == -ENOENT && !must_exist ? 0 : error_set(error, r, "%s", cause.message);

	if (strchr(text, '\r') && !strchr(text, '\n'))
		r = error_set(error, -EINVAL, "%s ends its lines with CR alone; save it with LF or CRLF", path);
	else
		r = parse_text(settings, catalog, path, text, error);
	free(text);
	return r;
}

static int is_drop_in(const struct dirent *entry)
{
	return fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static int apply_drop_ins(struct settings *settings, const json_t *catalog, const char *path, struct error *error)
{
	char name[PATH_MAX + NAME_MAX + 4];
	snprintf(name, sizeof name, "%s.d", path);
	struct dirent **entries = NULL;
	const int count = scandir(name, &entries, is_drop_in, alphasort);
	if (count < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : error_set(error, -EINVAL, "cannot read %s: %m", name);

	int r = 0;
	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof name, "%s.d/%s", path, entries[i]->d_name);
		if (r == 0)
			r = apply_one(settings, catalog, name, true, error);
		free(entries[i]);
	}
	free(entries);
	return r;
}

int config_file_apply(struct settings *settings, const json_t *catalog, const char *path, bool must_exist,
		      struct error *error)
{
	const int r = apply_one(settings, catalog, path, must_exist, error);
	return r < 0 ? r : apply_drop_ins(settings, catalog, path, error);
}
