#include "config/config_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ini.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "config/catalog.h"
#include "config/layer.h"

enum {
	MAX_FILE = 1024 * 1024
};

struct parser {
	struct settings *settings;
	const json_t *catalog;
	bool skips_run;
	json_t *layer; /* of the file being read */
	struct error cause;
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

static int set_unquoted(json_t *layer, const struct option_row *row, const char *value, struct error *error)
{
	const size_t length = strlen(value);
	const bool opens = value[0] == '"' || value[0] == '\'';
	if (opens && !strchr(value + 1, value[0]))
		return error_set(error, -EINVAL, "the quote in %s is left open", row->name);
	if (!opens || value[length - 1] != value[0])
		return layer_set(layer, row, value, error);

	char *inner = heap_zeroed(length, 1);
	memcpy(inner, value + 1, length - 2);
	const int r = layer_set(layer, row, inner, error);
	free(inner);
	return r;
}

static int check_names(struct parser *parser)
{
	struct settings scratch;
	settings_init(&scratch, false);
	layer_apply(parser->layer, &scratch);
	return parser->catalog ? catalog_check_plan(parser->catalog, &scratch.plan, &parser->cause) : 0;
}

static int on_key(void *user, const char *section, const char *key, const char *value)
{
	struct parser *parser = user;
	const struct option_row *row = NULL;
	char name[64];
	TEXT_COPY(name, section);
	if (parser->skips_run && strcasecmp(text_trim(name), "run") == 0)
		return true;
	return find_row(text_trim(name), key, &row, &parser->cause) == 0 &&
	       set_unquoted(parser->layer, row, value, &parser->cause) == 0 && check_names(parser) == 0;
}

/* inih would cut a quoted value at a comment's mark. */
static void blank_out_comment(char *line, char *end)
{
	char *from = line + strcspn(line, "=:#;\n");
	const char *value = *from == '=' || *from == ':' ? from + 1 + strspn(from + 1, " \t") : "";
	char *closing = *value == '"' || *value == '\'' ? memchr(value + 1, *value, (size_t)(end - value - 1)) : NULL;
	for (from = closing ? closing : from; from < end; from++)
		if (strchr("#;", *from) && from > line && isblank((unsigned char)from[-1]))
			memset(from, ' ', (size_t)(end - from));
}

/* inih would silently ignore such text. */
static bool has_text_after_section(const char *line, const char *end)
{
	const char *bracket = memchr(line, ']', (size_t)(end - line));
	return line[strspn(line, " \t\xEF\xBB\xBF")] == '[' && bracket &&
	       !strchr("#;\n", bracket[1 + strspn(bracket + 1, " \t\r")]);
}

static int prepare_lines(const char *path, char *text, struct error *error)
{
	uint32_t number = 1;
	for (char *line = text; *line; number++) {
		char *end = strchrnul(line, '\n');
		blank_out_comment(line, end);
		if (has_text_after_section(line, end))
			return error_set(error, -EINVAL, "%s:%u: a [section] needs a line of its own", path, number);
		line = end + (*end != '\0');
	}
	return 0;
}

static int parse_text(struct parser *parser, const char *path, char *text, struct error *error)
{
	if (prepare_lines(path, text, error) < 0)
		return -EINVAL;
	ini_allow_multiline = false; /* else an indented key continues the one above */
	ini_allow_inline_comments = false;
	ini_use_stack = false;
	ini_allow_realloc = true;
	ini_max_line = 2 * MAX_FILE;
	ini_stop_on_first_error = true;

	json_auto_t *layer = json_object();
	parser->layer = layer;
	error_format(&parser->cause, "expected 'key = value' or '[section]'");
	const int line = ini_parse_string(text, on_key, parser);
	if (line < 0)
		return error_set(error, -ENOMEM, "no memory to read %s", path);
	if (line > 0)
		return error_set(error, -EINVAL, "%s:%d: %s", path, line, parser->cause.message);
	layer_apply(layer, parser->settings);
	return 0;
}

static int apply_one(struct parser *parser, const char *path, bool must_exist, struct error *error)
{
	char *text = NULL;
	struct error cause;
	int r = file_read_text(path, MAX_FILE, &text, &cause);
	if (r < 0)
		return r == -ENOENT && !must_exist ? 0 : error_set(error, r, "%s", cause.message);

	if (strchr(text, '\r') && !strchr(text, '\n'))
		r = error_set(error, -EINVAL, "%s ends its lines with CR alone; save it with LF or CRLF", path);
	else
		r = parse_text(parser, path, text, error);
	free(text);
	return r;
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
