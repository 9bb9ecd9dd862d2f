#include "config/ini_file.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
	MAX_FILE = 1024 * 1024
};

struct reader {
	ini_file_handler *handler;
	void *context;
	const char *section;
	struct error cause;
};

static int on_key(void *user, const char *section, const char *key, const char *value)
{
	struct reader *reader = user;
	const size_t length = strlen(value);
	const bool opens = value[0] == '"' || value[0] == '\'';
	if (opens && !strchr(value + 1, value[0]))
		return error_set(&reader->cause, false, "the quote in %.80s is left open", key);
	char *unquoted = opens && value[length - 1] == value[0] ? strndup(value + 1, length - 2) : strdup(value);
	const bool is_taken =
		unquoted && reader->handler(reader->context, reader->section, key, unquoted, &reader->cause) == 0;
	free(unquoted);
	return is_taken;
}

/* inih would cut a quoted value at a comment's mark. */
static void cut_comment(char *line)
{
	char *from = line + strcspn(line, "=:#;");
	const char *value = *from == '=' || *from == ':' ? from + 1 + strspn(from + 1, " \t") : "";
	char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
	for (from = closing ? closing : from; *from; from++)
		if (strchr("#;", *from) && from > line && isblank((unsigned char)from[-1])) {
			*from = '\0';
			return;
		}
}

/* inih would cut a model's name at 49 characters or at its own ], and silently drop what follows on the line. */
static int read_section(struct reader *reader, char *line)
{
	char *end = line + 1;
	for (size_t depth = 0; *end && (*end != ']' || depth-- > 0); end++)
		depth += *end == '[';
	if (!*end)
		return -EINVAL;
	if (!strchr("#;", *text_trim(end + 1)))
		return error_set(&reader->cause, -EINVAL, "a [section] needs a line of its own");
	*end = '\0';
	reader->section = text_trim(line + 1);
	return reader->handler(reader->context, reader->section, NULL, NULL, &reader->cause);
}

static int read_lines(struct reader *reader, const char *path, char *text, struct error *error)
{
	if (strchr(text, '\r') && !strchr(text, '\n'))
		return error_set(error, -EINVAL, "%s ends its lines with CR alone; save it with LF or CRLF", path);
	ini_allow_inline_comments = false;
	ini_use_stack = false;
	ini_allow_realloc = true;
	ini_max_line = 2 * MAX_FILE;
	for (uint32_t number = 1; text; number++) {
		char *line = strsep(&text, "\n");
		line = text_trim(line + (strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
		error_format(&reader->cause, "expected 'key = value' or '[section]'");
		if (*line != '[')
			cut_comment(line);
		if (*line == '[' ? read_section(reader, line) < 0 : ini_parse_string(line, on_key, reader) != 0)
			return error_set(error, -EINVAL, "%s:%u: %s", path, number, reader->cause.message);
	}
	return 0;
}

int ini_file_read(const char *path, ini_file_handler *handler, void *context, struct error *error)
{
	char *text = NULL;
	int r = file_read_text(path, MAX_FILE, &text, error);
	if (r == 0)
		r = read_lines(&(struct reader){ handler, context, .section = "" }, path, text, error);
	free(text);
	return r;
}
