#include "report/limits_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "config/ini_file.h"
#include "model/limits.h"

/* A bare rate below this was surely meant in GB/s or the like, and as a minimum it could never fail. */
#define MIN_BARE_AMOUNT 1e6

static const struct {
	const char *symbols; /* each between blanks, in lower case */
	const char *example;
} notations[] = {
	[UNIT_BYTES_PER_SECOND] = { " b/s b/sec ", "2700 GB/s" },
	[UNIT_FLOPS] = { " flop/s flops op/s ops ", "45 TFLOP/s" },
	[UNIT_OPERATIONS_PER_SECOND] = { " op/s ops ", "20 TOP/s" },
	[UNIT_WATTS] = { " w watt watts ", "650 W" },
	[UNIT_CELSIUS] = { " c \u00b0c celsius ", "85 C" },
	[UNIT_BYTES] = { " b ", "79 GiB" },
};

static bool is_symbol(enum figure_unit unit, const char *text)
{
	char wanted[32];
	TEXT_FORMAT(wanted, " %s ", text);
	return *text && !strchr(text, ' ') && strcasestr(notations[unit].symbols, wanted);
}

/* Prefixes are decimal, as in the reports, unless an i follows. 0 for what is no such unit, such as Gb/s. */
static double worth_of(enum figure_unit unit, const char *text)
{
	static const char prefixes[] = "kmgtp";
	if (!*text || is_symbol(unit, text))
		return 1;
	const char *prefix = strchr(prefixes, tolower((unsigned char)*text));
	const bool is_binary = tolower((unsigned char)text[1]) == 'i';
	const char *symbol = text + 1 + is_binary;
	const bool means_bits = isupper((unsigned char)*text) && *symbol == 'b';
	if (!prefix || unit == UNIT_WATTS || unit == UNIT_CELSIUS || means_bits || !is_symbol(unit, symbol))
		return 0;
	return pow(is_binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
}

/* NAN if the text is no amount in that unit. */
static double parse_amount(enum figure_unit unit, const char *text)
{
	char *end = NULL;
	const double number = strtod(text, &end);
	const bool is_decimal = end > text && end <= text + strspn(text, "0123456789.eE+");
	const char *symbol = end + strspn(end, " \t");
	const double worth = worth_of(unit, symbol);
	/* A card that is sold with 80 GB has less than 80 GiB. So only a size that is no such unit, such as 79G, is
	 * binary. */
	uint64_t bytes = 0;
	if (unit == UNIT_BYTES && worth == 0)
		return units_parse_size(text, &bytes) == 0 && bytes >= MIB ? (double)bytes : NAN;
	const bool lacks_unit =
		!*symbol && number > 0 && number < MIN_BARE_AMOUNT && unit != UNIT_WATTS && unit != UNIT_CELSIUS;
	return is_decimal && worth > 0 && !lacks_unit && number * worth < 1e30 ? number * worth : NAN;
}

/* A name that was cut short is far from its figure, if counted in letters. */
static size_t distance_to(const char *name, const struct figure *figure)
{
	const size_t distance = text_distance(name, figure->key);
	return strstr(figure->key, name) ? smaller(distance, 1) : distance;
}

static int refuse_key(const char *typed, const char *key, struct error *error)
{
	const bool has_side = strncmp(key, "min_", 4) == 0 || strncmp(key, "max_", 4) == 0;
	const char *name = has_side ? key + 4 : key;
	const struct figure *nearest = figures;
	for (const struct figure *figure = figures; figure < figures + FIGURE_COUNT; figure++)
		if (distance_to(name, figure) < distance_to(name, nearest))
			nearest = figure;
	const char *side = has_side ? key : nearest->unit == UNIT_CELSIUS ? "max_" : "min_";
	return error_set(error, -EINVAL, "unknown limit '%.80s'; did you mean %.4s%s?", typed, side, nearest->key);
}

/* Figures and names that are copied from a data sheet bring no-break spaces. */
static char *with_plain_blanks(char *text)
{
	for (char *blank = strstr(text, "\u00a0"); blank; blank = strstr(blank, "\u00a0"))
		*(char *)memmove(blank, blank + 1, strlen(blank)) = ' ';
	return text_trim(text);
}

static int on_entry(void *limits, const char *section, const char *typed, const char *value, struct error *error)
{
	const size_t length = strlen(section);
	const bool is_quoted = length > 1 && strchr("\"'", *section) && section[length - 1] == *section;
	char model[SENTENCE_SIZE];
	TEXT_FORMAT(model, "%.*s", (int)length - 2 * is_quoted, section + is_quoted);
	if (!*with_plain_blanks(model))
		return error_set(error, -EINVAL,
				 "limits belong under the [name of a model], as 'svmsoak devices' gives it");
	if (!limits_of_model(limits, model))
		json_object_set_new(limits, text_trim(model), json_object());
	if (!typed)
		return 0;

	char key[NAME_SIZE];
	TEXT_COPY(key, typed);
	for (char *letter = key; *letter; letter++)
		*letter = (char)(*letter == '-' ? '_' : tolower((unsigned char)*letter));
	const struct figure *figure = limit_figure(key);
	if (!figure)
		return refuse_key(typed, key, error);
	char text[SENTENCE_SIZE];
	TEXT_COPY(text, value);
	const double amount = parse_amount(figure->unit, with_plain_blanks(text));
	if (isnan(amount))
		return error_set(error, -EINVAL, "bad %s '%.80s': expected a number and its unit, such as %s", key,
				 value, notations[figure->unit].example);
	json_object_set_new(limits_of_model(limits, model), key, json_real(amount));
	return limits_check(limits, error);
}

int limits_file_read(const char *path, json_t **limits, struct error *error)
{
	json_auto_t *models = *path ? json_object() : NULL;
	if (models && ini_file_read(path, on_entry, models, error) < 0)
		return -EINVAL;
	if (models && json_object_size(models) == 0)
		return error_set(error, -EINVAL, "%s holds no limits; 'svmsoak baseline' prints some", path);
	*limits = json_incref(models);
	return 0;
}
