/* The map of bad addresses and bits. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "model/diagnosis.h"
#include "report/html.h"
#include "report/markup.h"
#include "report/records.h"

/* The drawings are stretched to their boxes, and their labels are HTML. */
enum {
	MAX_ROWS = 24,
	STRIP_WIDTH = 1000,
	MIN_RANGE_WIDTH = 8,
	BIT_WIDTH = 10,
	BAR_HEIGHT = 36,
	MAX_BITS_NAMED = 8,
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

static void draw_ranges(const json_t *record, uint64_t span, FILE *out)
{
	struct diagnosis damage;
	read_damage(record, &damage);
	for (uint64_t i = 0; i < smaller(damage.range_count, DIAGNOSIS_RANGES); i++) {
		const struct wrong_range range = damage.ranges[i];
		if (range.length == 0)
			continue;
		markup(out, "<rect class=\"bad\" x=\"%.1f\" width=\"%.1f\" height=\"1\"><title>%s at %s",
		       STRIP_WIDTH * (double)range.offset / (double)span,
		       fmax(MIN_RANGE_WIDTH, STRIP_WIDTH * (double)range.length / (double)span),
		       units_size(range.length).text, units_hex(range.offset).text);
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
	fputs("</span></figcaption>\n", out);
	void *next = json_object_iter(allocations);
	for (int row = 0; row < rows; row++, next = json_object_iter_next(allocations, next)) {
		markup(out,
		       "<div class=\"quiet\">%s</div><svg class=\"addresses\" viewBox=\"0 0 %d 1\" "
		       "preserveAspectRatio=\"none\" role=\"img\" aria-label=\"Bad addresses\">\n",
		       json_object_iter_key(next), STRIP_WIDTH);
		FOR_EACH(record, json_object_iter_value(next))
			draw_ranges(record, span, out);
		fputs("</svg>\n", out);
	}
	markup(out, "<div class=\"x-scale\"><span>0x0</span><span>%s</span><span>%s</span></div></figure>\n",
	       units_hex(span / 2).text, units_hex(span).text);
}

static void draw_bar(int bit, int wrong_value, uint64_t count, uint64_t most, FILE *out)
{
	const int left = (DIAGNOSIS_BITS - 1 - bit) * BIT_WIDTH + 1;
	markup(out, "<path class=\"strip\" d=\"M%d %dh%dv%dh-%dz\"/>", left, wrong_value ? 0 : BAR_HEIGHT + 2,
	       BIT_WIDTH - 2, BAR_HEIGHT, BIT_WIDTH - 2);
	if (count == 0)
		return;
	const double height = fmax(2, BAR_HEIGHT * (double)count / (double)most);
	markup(out,
	       "<rect class=\"bad\" x=\"%d\" y=\"%.1f\" width=\"%d\" height=\"%.1f\">"
	       "<title>bit %d wrongly %d: %" PRIu64 "</title></rect>\n",
	       left, wrong_value ? BAR_HEIGHT - height : BAR_HEIGHT + 2, BIT_WIDTH - 2, height, bit, wrong_value,
	       count);
}

static void name_bits(const struct flips *flips, FILE *out)
{
	char names[128] = "";
	int count = 0;
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++)
		if (flips->to_one[bit] || flips->to_zero[bit])
			TEXT_APPEND(names, "%sbit %d", count++ ? ", " : "", bit);
	if (count <= MAX_BITS_NAMED)
		markup(out, " <span class=\"fail\">%s</span>", names);
}

static void draw_bits(const struct flips *flips, FILE *out)
{
	uint64_t most = 0;
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++)
		most = larger(most, larger(flips->to_one[bit], flips->to_zero[bit]));
	if (most == 0)
		return;
	fputs("<figure><figcaption><b>Bad bits</b>", out);
	name_bits(flips, out);
	markup(out,
	       " <span class=\"quiet\">of the 64-bit word: wrongly 1 above, wrongly 0 below; a full bar is %" PRIu64
	       "</span></figcaption>\n<svg class=\"bits\" viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" "
	       "role=\"img\" "
	       "aria-label=\"Bad bits\">\n",
	       most, DIAGNOSIS_BITS * BIT_WIDTH, 2 * BAR_HEIGHT + 2);
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++) {
		draw_bar(bit, 1, flips->to_one[bit], most, out);
		draw_bar(bit, 0, flips->to_zero[bit], most, out);
	}
	fputs("</svg>\n<div class=\"bit-scale\">", out);
	for (int bit = DIAGNOSIS_BITS - 8; bit >= 0; bit -= 8)
		markup(out, "<span>%d</span>", bit);
	fputs("</div></figure>\n", out);
}

/* Releases up to 0.3.0 counted within the byte, and a saved run keeps their words. */
static void explain_old_numbering(const json_t *failures, FILE *out)
{
	FOR_EACH(record, failures) {
		const json_t *bits = json_object_get(json_object_get(record, "diagnosis"), "bits");
		const uint64_t bit = member_count(json_array_get(bits, 0), "bit");
		char old_words[32];
		TEXT_FORMAT(old_words, "bit %" PRIu64 " ", bit % 8);
		if (json_array_size(bits) != 1 || bit < 8 ||
		    strncmp(record_diagnosis(record), old_words, strlen(old_words)) != 0)
			continue;
		markup(out,
		       "<p class=\"quiet\">The release that saved this run counted within the byte: its %sis bit "
		       "%" PRIu64 " of the word.</p>\n",
		       old_words, bit);
		return;
	}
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
	explain_old_numbering(failures, out);
}
