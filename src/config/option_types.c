#include "config/option_types.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "config/address.h"

static bool is_keyword(const struct option_row *row, const char *text)
{
	return row->keyword && strcasecmp(text, row->keyword) == 0;
}

/* Counts, sizes and durations differ only in their notation. */
struct notation {
	int (*parse)(const char *text, uint64_t *value);
	struct quantity (*format)(uint64_t value);
	const char *example;
};

static int parse_number(const struct option_row *row, const char *text, void *place, struct error *error)
{
	const struct notation *notation = row->type->notation;
	uint64_t value = 0;
	const int r = is_keyword(row, text) ? 0 : notation->parse(text, &value);
	if (r == -EINVAL)
		return error_set(error, r, "expected %s%s%s", notation->example, row->keyword ? ", or " : "",
				 row->keyword ? row->keyword : "");
	if (!is_keyword(row, text) && (r < 0 || value < row->min || value > row->max))
		return error_set(error, -ERANGE, "it must be from %s to %s", notation->format(row->min).text,
				 notation->format(row->max).text);
	*(uint64_t *)place = value;
	return 0;
}

static json_t *number_to_json(const struct option_row *row, const void *place)
{
	const uint64_t *number = place;
	if (*number && row->type == &option_count)
		return json_integer((json_int_t)*number);
	return json_string(*number ? row->type->notation->format(*number).text : row->keyword);
}

static const struct notation counts = { units_parse_integer, units_decimal, "a whole number" };
static const struct notation sizes = { units_parse_size, units_exact_size, "a size such as 512KiB or 4G" };
static const struct notation durations = { units_parse_duration, units_exact_duration,
					   "a duration such as 90s, 1.5h or 1h30m" };
static const struct notation shares = { units_parse_percent, units_exact_percent, "a share such as 95%" };
static const struct notation budgets = { units_parse_size, units_exact_size,
					 "a size such as 512MiB or 4G, a share such as 95%" };

const struct option_type option_count = { "N", parse_number, number_to_json, &counts };
const struct option_type option_size = { "SIZE", parse_number, number_to_json, &sizes };
const struct option_type option_duration = { "TIME", parse_number, number_to_json, &durations };

static int parse_memory(const struct option_row *row, const char *text, void *place, struct error *error)
{
	static const struct option_type share_type = { .notation = &shares };
	static const struct option_row share = { .type = &share_type, .min = 1, .max = 100 * PERCENT };
	struct memory_request request = { 0 };
	const int r = strchr(text, '%') ? parse_number(&share, text, &request.percent_hundredths, error)
					: parse_number(row, text, &request.bytes, error);
	if (r == 0)
		*(struct memory_request *)place = request;
	return r;
}

static json_t *memory_to_json(const struct option_row *row, const void *place)
{
	const struct memory_request *request = place;
	if (request->percent_hundredths)
		return json_string(units_exact_percent(request->percent_hundredths).text);
	return number_to_json(row, &request->bytes);
}

const struct option_type option_memory = { "SIZE", parse_memory, memory_to_json, &budgets };

static int parse_seed(const struct option_row *row, const char *text, void *place, struct error *error)
{
	struct seed seed = { .fixed = !is_keyword(row, text) };
	if (seed.fixed && units_parse_integer(text, &seed.value) < 0)
		return error_set(error, -EINVAL, "expected a number below 2^64, such as 42 or 0x5eed, or %s",
				 row->keyword);
	*(struct seed *)place = seed;
	return 0;
}

static json_t *seed_to_json(const struct option_row *row, const void *place)
{
	const struct seed *seed = place;
	return json_string(seed->fixed ? units_hex(seed->value).text : row->keyword);
}

const struct option_type option_seed = { "N", parse_seed, seed_to_json, NULL };

static int parse_boolean(const struct option_row *row, const char *text, void *place, struct error *error)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strcasecmp(text, words[i]) == 0) {
			*(bool *)place = i % 2;
			return 0;
		}
	return error_set(error, -EINVAL, "expected true or false");
}

static json_t *boolean_to_json(const struct option_row *row, const void *place)
{
	return json_boolean(*(const bool *)place);
}

const struct option_type option_boolean = { "", parse_boolean, boolean_to_json, NULL };

static int parse_auto_boolean(const struct option_row *row, const char *text, void *place, struct error *error)
{
	bool value = false;
	if (!is_keyword(row, text) && parse_boolean(row, text, &value, error) < 0)
		return error_set(error, -EINVAL, "expected true, false or %s", row->keyword);
	*(enum auto_boolean *)place = is_keyword(row, text) ? BOOLEAN_AUTO : value ? BOOLEAN_TRUE : BOOLEAN_FALSE;
	return 0;
}

static json_t *auto_boolean_to_json(const struct option_row *row, const void *place)
{
	const enum auto_boolean *value = place;
	return *value == BOOLEAN_AUTO ? json_string(row->keyword) : json_boolean(*value == BOOLEAN_TRUE);
}

const struct option_type option_auto_boolean = { "", parse_auto_boolean, auto_boolean_to_json, NULL };

static int parse_choice(const struct option_row *row, const char *text, void *place, struct error *error)
{
	char offered[SENTENCE_SIZE] = "";
	for (unsigned int i = 0; row->choices[i]; i++) {
		if (strcasecmp(text, row->choices[i]) == 0) {
			*(unsigned int *)place = i;
			return 0;
		}
		TEXT_APPEND(offered, "%s%s", i == 0 ? "" : row->choices[i + 1] ? ", " : " or ", row->choices[i]);
	}
	return error_set(error, -EINVAL, "expected %s", offered);
}

static json_t *choice_to_json(const struct option_row *row, const void *place)
{
	return json_string(row->choices[*(const unsigned int *)place]);
}

const struct option_type option_choice = { "NAME", parse_choice, choice_to_json, NULL };

static int parse_list(const struct option_row *row, const char *text, void *place, struct error *error)
{
	/* No name holds brackets or quotes, so a list written as a JSON array reads the same. */
	static const char separators[] = ", \t[]\"'";
	struct name_list list = { 0 };
	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		char name[NAME_SIZE] = "";
		const size_t length = strcspn(text, separators);
		if (length >= sizeof name)
			return error_set(error, -ERANGE, "a name may have at most %zu characters", sizeof name - 1);
		for (size_t i = 0; i < length; i++, text++) {
			if (!isalnum((unsigned char)*text) && !strchr("-_.:", *text))
				return error_set(error, -EINVAL, "expected names with commas between them");
			name[i] = (char)tolower((unsigned char)*text);
		}
		if (name_list_has(&list, name) || is_keyword(row, name))
			continue;
		if (row->choices && parse_choice(row, name, &(unsigned int){ 0 }, error) < 0)
			return -EINVAL;
		if (list.count == MAX_LIST_ITEMS)
			return error_set(error, -ERANGE, "a list may have at most %d names", MAX_LIST_ITEMS);
		memcpy(list.names[list.count++], name, sizeof name);
	}
	if (list.count == 0 && !row->keyword)
		return error_set(error, -EINVAL, "the list is empty");
	*(struct name_list *)place = list;
	return 0;
}

static json_t *list_to_json(const struct option_row *row, const void *place)
{
	const struct name_list *list = place;
	json_t *array = json_array();
	for (uint32_t i = 0; i < list->count; i++)
		json_array_append_new(array, json_string(list->names[i]));
	return array;
}

const struct option_type option_list = { "LIST", parse_list, list_to_json, NULL };

static int parse_text(const struct option_row *row, const char *text, void *place, struct error *error)
{
	const size_t length = strlen(text);
	if (length > row->max)
		return error_set(error, -ERANGE, "it may have at most %" PRIu64 " bytes", row->max);
	json_auto_t *as_json = json_string(text);
	if (!as_json)
		return error_set(error, -EINVAL, "it is not UTF-8 text");
	memcpy(place, text, length + 1);
	return 0;
}

static json_t *text_to_json(const struct option_row *row, const void *place)
{
	const char *text = place;
	return *text ? json_string(text) : NULL;
}

const struct option_type option_text = { "TEXT", parse_text, text_to_json, NULL };

/* Expands ~/, which no shell does for a value in a file. */
static int parse_path(const struct option_row *row, const char *text, void *place, struct error *error)
{
	if (text[0] != '~')
		return parse_text(row, is_keyword(row, text) ? "" : text, place, error);
	const char *home = getenv("HOME");
	if (!home || (text[1] != '/' && text[1] != '\0'))
		return error_set(error, -EINVAL, "only ~/ is expanded, and only if HOME is set; give the whole path");
	char path[PATH_MAX];
	TEXT_FORMAT(path, "%s%s", home, text + 1);
	return parse_text(row, path, place, error);
}

const struct option_type option_path = { "PATH", parse_path, text_to_json, NULL };

static int parse_address(const struct option_row *row, const char *text, void *place, struct error *error)
{
	union socket_address address;
	if (address_parse(text, true, &address) < 0)
		return error_set(error, -EINVAL,
				 "expected an address and a port, such as 127.0.0.1:7786 or [::1]:7786");
	*(union socket_address *)place = address;
	return 0;
}

static json_t *address_to_json(const struct option_row *row, const void *place)
{
	return json_string(address_format(place).text);
}

const struct option_type option_address = { "HOST:PORT", parse_address, address_to_json, NULL };
