/* The map of bad addresses and bits. */
#include <inttypes.h>
#include <math.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/diagnosis.h"
#include "report/html.h"
#include "report/markup.h"

enum {
	MAX_ROWS = 24,
	ROW_HEIGHT = 20,
	STRIP_LEFT = 230,
	STRIP_WIDTH = 640,
	BITS_LEFT = 102,
	BIT_WIDTH = 12,
	BAR_HEIGHT = 36,
};

struct flips {
	uint64_t to_one[DIAGNOSIS_BITS];
	uint64_t to_zero[DIAGNOSIS_BITS];
};

/* For a record with no diagnosis, what its first wrong byte shows. */
static bool read_damage(const json_t *record, struct diagnosis *damage)
{
	uint64_t offset = 0;
	uint64_t expected = 0;
	uint64_t actual = 0;
	diagnosis_from_json(damage, json_object_get(record, "diagnosis"));
	if (damage->range_count > 0)
		return true;
	if (!member_is(record, "class", "miscompare") || !member_hex(record, "offset", &offset))
		return false;
	*damage = (struct diagnosis){ .range_count = 1, .ranges = { { offset, 1 } } };
	if (!member_hex(record, "expected", &expected) || !member_hex(record, "actual", &actual))
		return true;
	for (uint64_t bit = 0; bit < DIAGNOSIS_BITS; bit++) {
		const uint64_t in_word = (offset % 8 * 8 + bit) % DIAGNOSIS_BITS;
		damage->to_one[in_word] = (actual & ~expected) >> bit & 1;
		damage->to_zero[in_word] = (expected & ~actual) >> bit & 1;
	}
	return true;
}

static void draw_ranges(const json_t *record, int top, uint64_t span, FILE *out)
{
	struct diagnosis damage;
	read_damage(record, &damage);
	for (uint64_t i = 0; i < smaller(damage.range_count, DIAGNOSIS_RANGES); i++) {
		const struct wrong_range range = damage.ranges[i];
		if (range.length == 0)
			continue;
		markup(out, "<rect class=\"bad\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"14\"><title>%s at %s",
		       STRIP_LEFT + STRIP_WIDTH * (double)range.offset / (double)span, top,
		       fmax(3, STRIP_WIDTH * (double)range.length / (double)span), units_size(range.length).text,
		       units_hex(range.offset).text);
		if (damage.stride)
			markup(out, ", one of %d, every %s", (int)damage.range_count, units_size(damage.stride).text);
		fputs("</title></rect>\n", out);
	}
}

/* `allocations` has the records of each, by its name. */
static void draw_addresses(json_t *allocations, uint64_t span, FILE *out)
{
	const int rows = (int)smaller(json_object_size(allocations), MAX_ROWS);
	markup(out,
	       "<figure><figcaption><b>Bad addresses</b> <span class=\"quiet\">by offset within the allocation, up to "
	       "%d ranges of each record",
	       DIAGNOSIS_RANGES);
	if (json_object_size(allocations) > MAX_ROWS)
		markup(out, "; the first %d of %zu places", rows, json_object_size(allocations));
	markup(out, "</span></figcaption>\n<svg viewBox=\"0 0 900 %d\" role=\"img\" aria-label=\"Bad addresses\">\n",
	       (rows + 1) * ROW_HEIGHT);
	void *next = json_object_iter(allocations);
	for (int row = 0; row < rows; row++, next = json_object_iter_next(allocations, next)) {
		const json_t *records = json_object_iter_value(next);
		const int top = row * ROW_HEIGHT + 2;
		markup(out,
		       "<text class=\"end\" x=\"%d\" y=\"%d\">%s</text>"
		       "<rect class=\"strip\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\"/>\n",
		       STRIP_LEFT - 8, top + 11, json_object_iter_key(next), STRIP_LEFT, top, STRIP_WIDTH);
		FOR_EACH(record, records)
			draw_ranges(record, top, span, out);
	}
	for (int quarter = 0; quarter <= 4; quarter++)
		markup(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">%s</text>\n", quarter < 4 ? "middle" : "end",
		       STRIP_LEFT + STRIP_WIDTH * quarter / 4, rows * ROW_HEIGHT + 13,
		       units_hex(span / 4 * (uint64_t)quarter).text);
	fputs("</svg></figure>\n", out);
}

static void draw_bar(int bit, int wrong_value, uint64_t count, uint64_t most, FILE *out)
{
	if (count == 0)
		return;
	const double height = fmax(2, BAR_HEIGHT * (double)count / (double)most);
	markup(out,
	       "<rect class=\"bad\" x=\"%d\" y=\"%.1f\" width=\"%d\" height=\"%.1f\">"
	       "<title>bit %d (bit %d of byte %d) wrongly %d: %" PRIu64 "</title></rect>\n",
	       BITS_LEFT + (DIAGNOSIS_BITS - 1 - bit) * BIT_WIDTH + 1,
	       wrong_value ? BAR_HEIGHT - height : BAR_HEIGHT + 2, BIT_WIDTH - 2, height, bit, bit % 8, bit / 8,
	       wrong_value, count);
}

static void draw_bits(const struct flips *flips, FILE *out)
{
	uint64_t most = 0;
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++)
		most = larger(most, larger(flips->to_one[bit], flips->to_zero[bit]));
	if (most == 0)
		return;
	markup(out,
	       "<figure><figcaption><b>Bad bits</b> <span class=\"quiet\">by position in an eight-byte word; a full "
	       "bar "
	       "is %" PRIu64 "</span></figcaption>\n<svg viewBox=\"0 0 900 94\" role=\"img\" aria-label=\"Bad bits\">\n"
	       "<text class=\"end\" x=\"%d\" y=\"22\">wrongly 1</text><text class=\"end\" x=\"%d\" y=\"60\">wrongly "
	       "0</text>\n",
	       most, BITS_LEFT - 8, BITS_LEFT - 8);
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++) {
		const int left = BITS_LEFT + (DIAGNOSIS_BITS - 1 - bit) * BIT_WIDTH;
		markup(out, "<path class=\"strip\" d=\"M%d 0h%dv%dh-%dzm0 %dh%dv%dh-%dz\"/>", left + 1, BIT_WIDTH - 2,
		       BAR_HEIGHT, BIT_WIDTH - 2, BAR_HEIGHT + 2, BIT_WIDTH - 2, BAR_HEIGHT, BIT_WIDTH - 2);
		if (bit % 8 == 0 || bit == DIAGNOSIS_BITS - 1)
			markup(out, "<text class=\"middle\" x=\"%d\" y=\"89\">%d</text>\n", left + BIT_WIDTH / 2, bit);
		draw_bar(bit, 1, flips->to_one[bit], most, out);
		draw_bar(bit, 0, flips->to_zero[bit], most, out);
	}
	fputs("</svg></figure>\n", out);
}

void html_damage(const json_t *failures, FILE *out)
{
	json_auto_t *allocations = json_object();
	struct flips flips = { 0 };
	uint64_t span = 16;
	FOR_EACH(record, failures) {
		struct diagnosis damage;
		if (!read_damage(record, &damage))
			continue;
		char name[256];
		TEXT_FORMAT(name, "%s on %s", member_text(record, "workload"), member_text(record, "kind"));
		if (json_object_get(record, "block"))
			TEXT_APPEND(name, ", block %" PRIu64, member_count(record, "block"));
		if (!json_object_get(allocations, name))
			json_object_set_new(allocations, name, json_array());
		json_array_append(json_object_get(allocations, name), record);
		for (size_t r = 0; r < DIAGNOSIS_RANGES; r++)
			while (span < add_saturating(damage.ranges[r].offset, damage.ranges[r].length) &&
			       span < INT64_MAX)
				span *= 2;
		for (size_t bit = 0; bit < DIAGNOSIS_BITS; bit++) {
			flips.to_one[bit] += damage.to_one[bit];
			flips.to_zero[bit] += damage.to_zero[bit];
		}
	}
	if (json_object_size(allocations) == 0)
		return;
	fputs("<h3>Where the data was wrong</h3>\n", out);
	draw_addresses(allocations, span, out);
	draw_bits(&flips, out);
}
