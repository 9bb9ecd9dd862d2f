#include "harness/verify/votes.h"

#include "base/text.h"

enum {
	MAX_NAMED_UNITS = 4
};

void unit_set_add(struct unit_set *set, uint64_t unit)
{
	if (unit >= MAX_COMPUTE_UNITS || set->has[unit])
		return;
	set->has[unit] = true;
	set->count++;
}

struct unit_names unit_set_names(const struct unit_set *set)
{
	struct unit_names names = { "" };
	if (set->count > 0)
		TEXT_FORMAT(names.text, ", on compute unit%s", text_plural(set->count));
	for (uint32_t unit = 0, named = 0; named < smaller(set->count, MAX_NAMED_UNITS); unit++)
		if (set->has[unit])
			TEXT_APPEND(names.text, "%s %u", named++ ? "," : "", unit);
	if (set->count > MAX_NAMED_UNITS)
		TEXT_APPEND(names.text, " and %u more", set->count - MAX_NAMED_UNITS);
	return names;
}

/* Boyer and Moore's vote: it finds the majority if there is one, and otherwise some digest that others differ from. */
static uint64_t find_majority(const struct tile_result *tiles, uint32_t count, uint32_t canary_tile)
{
	uint64_t candidate = 0;
	for (uint32_t i = 0, lead = 0; i < count; i++) {
		const uint64_t digest = tiles[i].digest - (i == canary_tile);
		candidate = lead == 0 ? digest : candidate;
		lead = digest == candidate ? lead + 1 : lead - 1;
	}
	return candidate;
}

void votes_count(struct votes *votes, const struct tile_result *tiles, uint32_t count, uint32_t canary_tile)
{
	*votes = (struct votes){ .digest = find_majority(tiles, count, canary_tile) };
	for (uint32_t i = 0; i < count; i++) {
		const uint64_t digest = tiles[i].digest - (i == canary_tile);
		if (i == canary_tile && tiles[i].digest == votes->digest) {
			votes->canary_is_missing = true;
		} else if (digest != votes->digest) {
			votes->wrong_tiles++;
			votes->wrong_digest = digest;
			unit_set_add(&votes->wrong_units, tiles[i].unit);
		}
	}
}
