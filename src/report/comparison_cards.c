/* Follows each card through its runs: which of them are its, whether one failed, and what it was warned of. */
#include <string.h>

#include "base/clock.h"
#include "base/json_util.h"
#include "base/text.h"
#include "model/verdict.h"
#include "report/comparison.h"

static time_t time_of(const json_t *device, const char *key)
{
	return clock_parse(member_text(device, key));
}

static time_t end_of(const json_t *device)
{
	return time_of(device, json_object_get(device, "ended") ? "ended" : "started");
}

static bool agree_in(const json_t *first, const json_t *second, const char *key)
{
	return member_is(first, key, member_text(second, key));
}

/*
 * Only a serial number follows a card to another host or slot, since some drivers make the UUID of the PCI address.
 * Even that may be a whole board's, or a filler: no card is in two places at once.
 */
static bool is_same_card(const json_t *first, const json_t *second)
{
	const bool have_serials = *member_text(first, "serial") && *member_text(second, "serial");
	if (!agree_in(first, second, "name") || (have_serials && !agree_in(first, second, "serial")))
		return false;
	if (agree_in(first, second, "host") && agree_in(first, second, "id"))
		return true;
	const bool overlap = time_of(first, "started") <= end_of(second) && time_of(second, "started") <= end_of(first);
	return have_serials && agree_in(first, second, "uuid") && !overlap;
}

static json_t *find_card(const json_t *candidates, const json_t *device)
{
	FOR_EACH(runs, candidates) {
		bool fits = false;
		bool has_other_serial = false;
		FOR_EACH(run, runs) {
			fits |= is_same_card(run, device);
			has_other_serial |= *member_text(run, "serial") && *member_text(device, "serial") &&
					    !agree_in(run, device, "serial");
		}
		if (fits && !has_other_serial)
			return runs;
	}
	return NULL;
}

/* Of two runs that began in the same second, the worse one counts. */
static bool is_newer(const json_t *first, const json_t *second)
{
	const time_t later = time_of(first, "started") - time_of(second, "started");
	return later ? later > 0 : verdict_read(first) > verdict_read(second);
}

/* `index` has the cards that were seen with each serial number, and in each place. */
static void add_device(json_t *cards, json_t *index, json_t *device)
{
	char keys[2][512] = { "", "" };
	TEXT_FORMAT(keys[0], "place %s %s", member_text(device, "host"), member_text(device, "id"));
	TEXT_FORMAT(keys[1], "serial %s", member_text(device, "serial"));
	const size_t key_count = *member_text(device, "serial") ? 2 : 1;
	json_t *runs = NULL;
	for (size_t i = 0; i < key_count && !runs; i++)
		runs = find_card(json_object_get(index, keys[i]), device);
	if (!runs) {
		runs = json_array();
		json_array_append_new(cards, runs);
	}
	size_t place = 0;
	while (place < json_array_size(runs) && !is_newer(device, json_array_get(runs, place)))
		place++;
	json_array_insert(runs, place, device);
	for (size_t i = 0; i < key_count; i++) {
		if (!json_object_get(index, keys[i]))
			json_object_set_new(index, keys[i], json_array());
		json_array_append(json_object_get(index, keys[i]), runs);
	}
}

static void note_earlier_runs(const json_t *runs)
{
	json_auto_t *failed = json_array();
	for (size_t i = json_array_size(runs); i-- > 0;) {
		json_t *device = json_array_get(runs, i);
		member_set_count(device, "runs", json_array_size(runs));
		json_object_set_new(device, "failed_earlier", json_copy(failed));
		if (member_is(device, "verdict", "fail"))
			sentences_add(failed, member_text(device, "file"));
	}
}

json_t *comparison_cards(const json_t *digests)
{
	json_t *cards = json_array();
	json_auto_t *index = json_object();
	FOR_EACH(run, digests)
		FOR_EACH(device, json_object_get(run, "devices"))
			add_device(cards, index, device);
	FOR_EACH(runs, cards)
		note_earlier_runs(runs);
	return cards;
}

/* Adds to the object where the run's or device's digest is from. */
static json_t *with_place(json_t *object, const json_t *digest)
{
	static const char *const keys[] = { "file", "host", "device", "serial" };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		member_set_text(object, keys[i], member_text(digest, keys[i]));
	return object;
}

json_t *comparison_count_cards(const json_t *cards)
{
	json_t *counts = json_pack("{sIsisisisi}", "all", (json_int_t)json_array_size(cards), "pass", 0, "fail", 0,
				   "incomplete", 0, "pending", 0);
	json_t *failed_earlier = json_array();
	FOR_EACH(runs, cards) {
		json_t *newest = json_array_get(runs, 0);
		const char *verdict = member_text(newest, "verdict");
		member_set_count(counts, verdict, member_count(counts, verdict) + 1);
		if (!member_is(newest, "verdict", "fail") &&
		    json_array_size(json_object_get(newest, "failed_earlier")) > 0)
			json_array_append_new(failed_earlier,
					      with_place(json_pack("{sssO}", "verdict", verdict, "files",
								   json_object_get(newest, "failed_earlier")),
							 newest));
	}
	json_object_set_new(counts, "failed_earlier", failed_earlier);
	return counts;
}

/* `holder` is the digest of a run or of a device. */
static void add_warnings(json_t *warnings, const json_t *holder)
{
	FOR_EACH(warning, json_object_get(holder, "warnings"))
		json_array_append_new(warnings, with_place(json_copy(warning), holder));
}

json_t *comparison_warnings(const json_t *digests)
{
	json_t *warnings = json_array();
	FOR_EACH(run, digests) {
		add_warnings(warnings, run);
		FOR_EACH(device, json_object_get(run, "devices"))
			add_warnings(warnings, device);
	}
	return warnings;
}
