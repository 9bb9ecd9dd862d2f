#include "config/config_file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "config/catalog.h"
#include "config/ini_file.h"
#include "config/option_set.h"

struct parser {
	struct settings *settings;
	const json_t *catalog;
	bool skips_run;
	json_t *options; /* of the file being read */
};

static int find_row(const char *name, const char *key, const struct option_row **result, struct error *error)
{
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

static int on_entry(void *context, const char *section, const char *key, const char *value, struct error *error)
{
	const struct parser *parser = context;
	const struct option_row *row = NULL;
	if (!key || (parser->skips_run && strcasecmp(section, "run") == 0))
		return 0;
	if (find_row(section, key, &row, error) < 0 || option_set_add(parser->options, row, value, error) < 0)
		return -EINVAL;
	struct settings scratch;
	settings_init(&scratch, false);
	option_set_apply(parser->options, &scratch);
	return parser->catalog ? catalog_check_plan(parser->catalog, &scratch.plan, error) : 0;
}

static int apply_one(struct parser *parser, const char *path, bool must_exist, struct error *error)
{
	json_auto_t *options = json_object();
	parser->options = options;
	const int r = ini_file_read(path, on_entry, parser, error);
	if (r == 0)
		option_set_apply(options, parser->settings);
	return r == -ENOENT && !must_exist ? 0 : r;
}

static int is_drop_in(const struct dirent *entry)
{
	return fnmatch("*.conf", entry->d_name, FNM_PERIOD) == 0;
}

static int apply_all(struct parser *parser, const char *path, bool must_exist, struct error *error)
{
	int r = apply_one(parser, path, must_exist, error);
	if (r < 0)
		return r;
	char name[PATH_MAX + NAME_MAX + 4];
	snprintf(name, sizeof name, "%s.d", path);
	struct dirent **entries = NULL;
	const int count = scandir(name, &entries, is_drop_in, alphasort);
	if (count < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : error_set(error, -EIO, "cannot read %s: %m", name);

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof name, "%s.d/%s", path, entries[i]->d_name);
		if (r == 0)
			r = apply_one(parser, name, true, error);
		free(entries[i]);
	}
	free(entries);
	return r;
}

int config_file_apply(struct settings *settings, const json_t *catalog, const char *path, bool must_exist,
		      struct error *error)
{
	return apply_all(&(struct parser){ settings, .catalog = catalog }, path, must_exist, error);
}

int config_file_apply_daemon_part(struct settings *settings, const char *path, bool must_exist, struct error *error)
{
	return apply_all(&(struct parser){ settings, .skips_run = true }, path, must_exist, error);
}
