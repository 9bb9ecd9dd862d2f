#include "model/known_issue_line.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "base/json_util.h"
#include "base/text.h"
#include "model/run.h"

#define BLANKS " \t\r"
#define SEPARATORS ",;" /* which a spreadsheet writes; blanks do as well */
#define COLUMNS "CHECK WORKLOAD KIND [DEVICE [DRIVER]]"
#define MAX_LINE (4 * KIB)

enum column {
	COLUMN_CHECK,
	COLUMN_WORKLOAD,
	COLUMN_KIND,
	COLUMN_DEVICE,
	COLUMN_DRIVER,
	COLUMN_COUNT,
};

static const struct {
	const char *key;
	int width;
} columns[COLUMN_COUNT] = { { "check", 24 }, { "workload", 8 }, { "kind", 11 }, { "device", 0 }, { "driver", 0 } };

struct field {
	char text[KNOWN_ISSUE_FIELD_SIZE];
	bool is_quoted;
	char separator; /* the comma, semicolon or tab before it, if there is one */
};

/* Text copied from a web page has no-break spaces. */
static char *with_plain_spaces(char *text)
{
	for (char *at = text; (at = strstr(at, "\u00a0"));) {
		memmove(at, at + 1, strlen(at));
		*at = ' ';
	}
	return text;
}

bool known_issue_pattern_matches(const char *pattern, const char *name)
{
	char whole[KNOWN_ISSUE_FIELD_SIZE];
	TEXT_COPY(whole, name);
	const char *trimmed = text_trim(with_plain_spaces(whole));
	/* Devices have brackets in their names. */
	char escaped[2 * KNOWN_ISSUE_FIELD_SIZE];
	size_t length = 0;
	for (const char *rest = pattern; *rest && length + 2 < sizeof escaped; rest++) {
		if (*rest == '[' || *rest == '\\')
			escaped[length++] = '\\';
		escaped[length++] = *rest;
	}
	escaped[length] = '\0';
	return fnmatch(escaped, *trimmed ? trimmed : KNOWN_ISSUE_NONE, FNM_CASEFOLD) == 0;
}

bool known_issue_is_skip(const json_t *line)
{
	return strcasecmp(member_text(line, "check"), KNOWN_ISSUE_SKIP) == 0;
}

/* Within quotes, a quote is written twice. A name with spaces needs none between two like separators. */
static int read_field(const char **rest, bool may_hold_spaces, struct field *field, struct error *error)
{
	const char *at = *rest;
	const char quote = (char)(*at == '"' || *at == '\'' ? *at++ : '\0');
	const char own_ends[] = { '#', field->separator, '\0' };
	const char *ends = may_hold_spaces && field->separator ? own_ends : "#" BLANKS SEPARATORS;
	char raw[sizeof field->text] = "";
	for (size_t length = 0; quote ? *at != quote || at[1] == quote : !strchr(ends, *at); length++) {
		if (!*at)
			return error_set(error, -EINVAL, "a quote is left open");
		if (length + 1 == sizeof raw)
			return error_set(error, -EINVAL, "a field may have at most %zu bytes", sizeof raw - 1);
		if (iscntrl((unsigned char)*at) && !strchr(BLANKS, *at))
			return error_set(error, -EINVAL,
					 "it holds a control character, such as a terminal's colour code");
		raw[length] = *at;
		at += *at == quote ? 2 : 1;
	}
	if (quote && !strchr("#" BLANKS SEPARATORS, *++at))
		return error_set(error, -EINVAL, "text follows a closing quote; within quotes, write a quote twice");
	if (!quote && (strstr(raw, "\u201c") || strstr(raw, "\u2018")))
		return error_set(error, -EINVAL, "'%s' holds a curly quote; type a plain one", raw);
	TEXT_COPY(field->text, text_trim(raw));
	field->is_quoted = quote;
	*rest = at;
	return 0;
}

/* Leaves `rest` at the comment, or at the end. */
static int read_fields(const char **rest, struct field fields[COLUMN_COUNT], struct error *error)
{
	char separator = '\0';
	for (enum column column = 0; **rest && **rest != '#'; column++) {
		struct field field = { .separator = separator };
		if (read_field(rest, column >= COLUMN_DEVICE, &field, error) < 0)
			return -EINVAL;
		if (column < COLUMN_COUNT)
			fields[column] = field;
		else if (*field.text)
			return error_set(
				error, -EINVAL,
				"'%s' is a field too many; put quotes round a name with spaces or commas, and # "
				"before a comment",
				field.text);
		const size_t blanks = strspn(*rest, BLANKS);
		const bool has_mark = (*rest)[blanks] && strchr(SEPARATORS, (*rest)[blanks]);
		separator = (char)(has_mark ? (*rest)[blanks] : memchr(*rest, '\t', blanks) ? '\t' : '\0');
		*rest += blanks + has_mark;
		*rest += strspn(*rest, BLANKS);
	}
	return 0;
}

static int validate_check(const char *pattern, struct error *error)
{
	char name[KNOWN_ISSUE_FIELD_SIZE] = "";
	for (size_t i = 0; pattern[i]; i++)
		name[i] = (char)tolower((unsigned char)pattern[i]);
	if (strpbrk(name, "*?") || strcmp(name, KNOWN_ISSUE_SKIP) == 0)
		return 0;
	if (!check_find(name))
		return error_set(error, -EINVAL,
				 "unknown check '%s'; expected skip, or a record's check, such as fill.contents, "
				 "worker.signal for a crash or worker.progress for a hang",
				 pattern);
	if (strlen(name) < NAME_SIZE && failure_is_of_hardware((struct failure[]){ failure_make(name, "%s", "") }))
		return error_set(error, -EINVAL, "%s reports the hardware, which no line can excuse", pattern);
	return 0;
}

static int validate_name(const json_t *entries, enum column column, const char *pattern, struct error *error)
{
	bool exists = !entries || known_issue_pattern_matches(pattern, "") ||
		      (column == COLUMN_WORKLOAD && known_issue_pattern_matches(pattern, BACKGROUND_WORKLOAD));
	char offered[SENTENCE_SIZE] = "";
	FOR_EACH(entry, entries) {
		exists |= known_issue_pattern_matches(pattern, member_text(entry, "name"));
		FOR_EACH(member, json_object_get(entry, "members"))
			exists |= known_issue_pattern_matches(pattern, text_of(member));
		TEXT_APPEND(offered, "%s, ", member_text(entry, "name"));
	}
	return exists ? 0
		      : error_set(error, -EINVAL, "unknown %s '%s'; expected %s* for any, or - for none",
				  columns[column].key, pattern, offered);
}

/* A line that is read otherwise than it was meant would just never match. */
static int validate_device(const struct field *device, const struct field *driver, struct error *error)
{
	if (device->is_quoted)
		return 0;
	if (isdigit((unsigned char)*device->text) && !device->text[strspn(device->text, "0123456789.*?")])
		return error_set(error, -EINVAL, "'%s' is in the device's place; for a driver version, put * before it",
				 device->text);
	if (!driver->separator && !driver->is_quoted && !strchr("0123456789*?-", *driver->text))
		return error_set(
			error, -EINVAL,
			"'%s' is no driver version; put quotes round a name with spaces, and # before a comment",
			driver->text);
	return 0;
}

static int validate(const struct field fields[COLUMN_COUNT], const json_t *catalog, struct error *error)
{
	for (enum column column = 0; column <= COLUMN_KIND; column++)
		if (!*fields[column].text)
			return error_set(error, -EINVAL,
					 "the %s is missing; expected " COLUMNS
					 " with * for any, or # before a comment",
					 columns[column].key);
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		if (strcasecmp(fields[COLUMN_CHECK].text, columns[column].key) == 0)
			return error_set(error, -EINVAL, "the columns must be in the order " COLUMNS);
	if (validate_check(fields[COLUMN_CHECK].text, error) < 0 ||
	    validate_name(json_object_get(catalog, "workloads"), COLUMN_WORKLOAD, fields[COLUMN_WORKLOAD].text, error) <
		    0 ||
	    validate_name(json_object_get(catalog, "kinds"), COLUMN_KIND, fields[COLUMN_KIND].text, error) < 0)
		return -EINVAL;
	return validate_device(&fields[COLUMN_DEVICE], &fields[COLUMN_DRIVER], error);
}

static bool is_blank_or_heading(const struct field fields[COLUMN_COUNT])
{
	bool is_blank = true;
	bool is_heading = true;
	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		is_blank &= !*fields[column].text;
		is_heading &= column > COLUMN_KIND || strcasecmp(fields[column].text, columns[column].key) == 0;
	}
	return is_blank || is_heading;
}

/* Also as other files mark one, and as a spreadsheet quotes one or names its separator. */
static bool is_comment(const char *text)
{
	return *text == ';' || strncmp(text, "//", 2) == 0 || strncmp(text, "\"#", 2) == 0 ||
	       strncmp(text, "sep=", 4) == 0;
}

static int parse(const char *text, size_t number, const json_t *catalog, json_t *lines, struct error *error)
{
	static const char byte_order_mark[] = "\ufeff";
	text += strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0 ? strlen(byte_order_mark) : 0;
	text += strspn(text, BLANKS);
	if (text[strcspn(text, "\r\n") + strspn(text + strcspn(text, "\r\n"), BLANKS)])
		return error_set(error, -EINVAL, "it holds a line break; end lines with LF or CRLF, not CR alone");
	if (is_comment(text))
		return 0;
	struct field fields[COLUMN_COUNT] = { 0 };
	const int r = read_fields(&text, fields, error);
	if (is_blank_or_heading(fields) && (r == 0 || *fields[COLUMN_CHECK].text))
		return 0;
	if (r < 0 || validate(fields, catalog, error) < 0)
		return -EINVAL;
	if (json_array_size(lines) == MAX_KNOWN_ISSUES)
		return error_set(error, -EINVAL, "there may be at most %d known issues", MAX_KNOWN_ISSUES);

	json_t *line = json_object();
	member_set_count(line, "line", number);
	for (enum column column = 0; column < COLUMN_COUNT; column++)
		member_set_text(line, columns[column].key, fields[column].text);
	char comment[KNOWN_ISSUE_FIELD_SIZE];
	TEXT_COPY(comment, text + strspn(text, "#" BLANKS));
	member_set_text(line, "comment", text_trim(comment));
	return json_array_append_new(lines, line);
}

int known_issue_parse(const char *text, size_t number, const json_t *catalog, json_t *lines, struct error *error)
{
	char plain[MAX_LINE];
	if (strlen(text) >= sizeof plain)
		return error_set(error, -EINVAL, "a line may have at most %zu bytes", sizeof plain - 1);
	memcpy(plain, text, strlen(text) + 1);
	return parse(with_plain_spaces(plain), number, catalog, lines, error);
}

static void append_field(struct known_issue_text *line, enum column column, const char *pattern, bool in_columns)
{
	/* Quotes keep a device or a driver from being taken for a slip of the pen. */
	const bool is_plain = column < COLUMN_DEVICE || strcmp(pattern, "*") == 0 ||
			      (column == COLUMN_DRIVER && isdigit((unsigned char)*pattern));
	const bool is_quoted = !is_plain || strpbrk(pattern, "#\"'" BLANKS SEPARATORS);
	char doubled[2 * KNOWN_ISSUE_FIELD_SIZE] = "";
	for (size_t length = 0; *pattern && length + 2 < sizeof doubled; pattern++) {
		if (*pattern == '"')
			doubled[length++] = '"';
		doubled[length++] = *pattern;
	}
	if (is_quoted)
		TEXT_APPEND(line->text, "\"%s\" ", doubled);
	else
		TEXT_APPEND(line->text, "%-*s ", in_columns ? columns[column].width : 0, doubled);
}

struct known_issue_text known_issue_format(const json_t *line, bool in_columns)
{
	struct known_issue_text result = { "" };
	enum column last = COLUMN_DRIVER;
	while (last > COLUMN_KIND && !*member_text(line, columns[last].key))
		last--;
	for (enum column column = 0; column <= last; column++) {
		const char *pattern = member_text(line, columns[column].key);
		append_field(&result, column, *pattern ? pattern : "*", in_columns);
	}
	if (*member_text(line, "comment"))
		TEXT_APPEND(result.text, " # %s", member_text(line, "comment"));
	text_trim(result.text);
	return result;
}
