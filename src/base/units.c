#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define BLANKS " \t"

/* Its spellings, each between blanks. A table ends with a zero worth. */
struct unit {
	const char *spellings;
	uint64_t worth;
};

static const struct unit size_units[] = {
	{ " b byte bytes ", 1 }, { " k kb kib ", KIB },        { " m mb mib ", MIB },
	{ " g gb gib ", GIB },   { " t tb tib ", 1024 * GIB }, { NULL, 0 },
};

static const struct unit duration_units[] = {
	{ " ms msec ", MSEC },
	{ " s sec secs second seconds ", SECOND },
	{ " m min mins minute minutes ", MINUTE },
	{ " h hr hrs hour hours ", HOUR },
	{ " d day days ", DAY },
	{ " w week weeks ", 7 * DAY },
	{ NULL, 0 },
};

static const struct unit percent_units[] = { { " % ", PERCENT }, { NULL, 0 } };

static uint64_t unit_worth(const struct unit *units, const char *name, size_t length)
{
	char wanted[16];
	if (length > sizeof wanted - 3)
		return 0;
	TEXT_FORMAT(wanted, " %.*s ", (int)length, name);
	while (units->worth && !strcasestr(units->spellings, wanted))
		units++;
	return units->worth;
}

/* Reads a number and its unit, and moves on. `bare` is what a number without a unit counts in; 0 forbids that. */
static int parse_term(const char **text, const struct unit *units, uint64_t bare, uint64_t *value, uint64_t *worth)
{
	const char *number = *text + strspn(*text, BLANKS);
	const size_t whole_digits = strspn(number, DIGITS);
	const bool has_point = number[whole_digits] == '.';
	const char *fraction = number + whole_digits + has_point;
	const size_t fraction_digits = strspn(fraction, DIGITS);
	if ((has_point ? fraction_digits : whole_digits) == 0)
		return -EINVAL;

	const char *name = fraction + fraction_digits + strspn(fraction + fraction_digits, BLANKS);
	const size_t name_length = strcspn(name, DIGITS BLANKS);
	*worth = name_length ? unit_worth(units, name, name_length) : bare;
	if (*worth == 0)
		return -EINVAL;
	*text = name + name_length + strspn(name + name_length, BLANKS);

	uint64_t part = 0;
	for (size_t i = fraction_digits; i > 0; i--)
		part = (part + (uint64_t)(fraction[i - 1] - '0') * *worth) / 10;

	errno = 0;
	const uint64_t whole = strtoull(number, NULL, 10);
	if (errno == ERANGE || __builtin_mul_overflow(whole, *worth, value) ||
	    __builtin_add_overflow(*value, part, value))
		return -ERANGE;
	return 0;
}

static int parse_single_term(const char *text, const struct unit *units, uint64_t bare, uint64_t *value)
{
	uint64_t worth = 0;
	const int r = parse_term(&text, units, bare, value, &worth);
	return r == 0 && *text ? -EINVAL : r;
}

int units_parse_integer(const char *text, uint64_t *value)
{
	const bool hex = strncasecmp(text, "0x", 2) == 0;
	const char *digits = hex ? text + 2 : text;
	if (!*digits || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
		return -EINVAL;
	errno = 0;
	*value = strtoull(digits, NULL, hex ? 16 : 10);
	return errno == ERANGE ? -ERANGE : 0;
}

int units_parse_size(const char *text, uint64_t *bytes)
{
	return parse_single_term(text, size_units, 1, bytes);
}

int units_parse_percent(const char *text, uint64_t *hundredths)
{
	return parse_single_term(text, percent_units, 0, hundredths);
}

int units_parse_duration(const char *text, uint64_t *usec)
{
	uint64_t total = 0;
	uint64_t previous_worth = UINT64_MAX;
	/* Only a lone number means seconds: whoever writes "1h30" means minutes, and is told to say so. */
	uint64_t bare = SECOND;
	do {
		uint64_t term = 0;
		uint64_t worth = 0;
		const int r = parse_term(&text, duration_units, bare, &term, &worth);
		if (r < 0)
			return r;
		if (worth >= previous_worth)
			return -EINVAL;
		if (__builtin_add_overflow(total, term, &total))
			return -ERANGE;
		previous_worth = worth;
		bare = 0;
	} while (*text);
	*usec = total;
	return 0;
}

static const char *const size_names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };

struct quantity units_exact_size(uint64_t bytes)
{
	struct quantity result;
	size_t power = 0;
	for (; power < 4 && bytes > 0 && bytes % KIB == 0; power++)
		bytes /= KIB;
	TEXT_FORMAT(result.text, "%" PRIu64 "%s", bytes, size_names[power]);
	return result;
}

/* Appends whole.fraction without trailing zeros. */
static void append_decimal(struct quantity *to, uint64_t whole, uint64_t fraction, int digits, const char *unit)
{
	for (; digits > 0 && fraction % 10 == 0; digits--)
		fraction /= 10;
	TEXT_APPEND(to->text, "%" PRIu64 "%s%.*" PRIu64 "%s", whole, digits ? "." : "", digits, fraction, unit);
}

struct quantity units_exact_duration(uint64_t usec)
{
	static const struct unit parts[] = { { "d", DAY }, { "h", HOUR }, { "m", MINUTE } };
	struct quantity result = { "" };
	const bool seconds_read_best = usec < 2 * MINUTE;
	for (size_t i = 0; i < COUNT_OF(parts) && !seconds_read_best; i++) {
		if (usec >= parts[i].worth)
			append_decimal(&result, usec / parts[i].worth, 0, 0, parts[i].spellings);
		usec %= parts[i].worth;
	}
	if (usec > 0 || seconds_read_best)
		append_decimal(&result, usec / SECOND, usec % SECOND, 6, "s");
	return result;
}

struct quantity units_exact_percent(uint64_t hundredths)
{
	struct quantity result = { "" };
	append_decimal(&result, hundredths / PERCENT, hundredths % PERCENT, 2, "%");
	return result;
}

struct quantity units_decimal(uint64_t value)
{
	struct quantity result;
	TEXT_FORMAT(result.text, "%" PRIu64, value);
	return result;
}

struct quantity units_hex(uint64_t value)
{
	struct quantity result;
	TEXT_FORMAT(result.text, "0x%" PRIx64, value);
	return result;
}

static struct quantity scaled(uint64_t amount, double step, const char *separator, const char *const names[7])
{
	struct quantity result;
	double value = (double)amount;
	size_t power = 0;
	for (; value >= step; power++)
		value /= step;
	TEXT_FORMAT(result.text, "%.*f%s%s", power > 0, value, separator, names[power]);
	return result;
}

struct quantity units_size(uint64_t bytes)
{
	return scaled(bytes, 1024, " ", size_names);
}

struct quantity units_count(uint64_t count)
{
	static const char *const names[] = { "", "k", "M", "G", "T", "P", "E" };
	return scaled(count, 1000, "", names);
}

struct quantity units_duration(uint64_t usec)
{
	const uint64_t step = usec < 10 * SECOND ? 100 * MSEC : SECOND;
	return units_exact_duration(round_down(usec + step / 2, step));
}
