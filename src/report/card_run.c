#include "report/card_run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"
#include "model/run.h"
#include "report/saved_run.h"

static int refuse_choice(const json_t *run, const char *problem, struct error *error)
{
	char cards[SENTENCE_SIZE] = "";
	FOR_EACH(device, json_object_get(run, "devices"))
		TEXT_APPEND(cards, "%s%s (%s, %s)", *cards ? ", " : "", saved_device_title(device).text,
			    member_text(device, *member_text(device, "serial") ? "serial" : "id"),
			    member_text(device, "verdict"));
	return error_set(error, -EINVAL, "%s; the run has %s", problem, *cards ? cards : "no device");
}

int card_run_select(const json_t *run, const char *selector, json_t **device, struct error *error)
{
	size_t matches = 0;
	FOR_EACH(saved, json_object_get(run, "devices")) {
		struct device candidate;
		device_from_json(&candidate, saved);
		if ((!selector || device_matches(&candidate, selector)) && matches++ == 0)
			*device = saved;
	}
	if (matches == 1)
		return 0;
	char problem[SENTENCE_SIZE] = "name one card with --devices";
	if (selector)
		TEXT_FORMAT(problem, "'%.80s' names %s, and a bundle is about one", selector,
			    matches ? "several cards" : "no card");
	return refuse_choice(run, problem, error);
}

static json_t *own_records(const json_t *run, const json_t *device)
{
	json_t *records = json_array();
	FOR_EACH(record, json_object_get(run, "failures"))
		if (member_is(record, "device", member_text(device, "id")) ||
		    (!*member_text(record, "device") && !member_is(record, "check", "card.missing")))
			json_array_append_new(records, json_deep_copy(record));
	return records;
}

/* A record of the host that failed the run, such as its third crash, may be this card's doing. */
static void judge_alone(const json_t *run, const json_t *device, json_t *alone)
{
	json_t *reasons = saved_reasons_of(run, device);
	json_t *findings = json_array();
	const json_t *failing = NULL;
	FOR_EACH(finding, json_object_get(run, "findings")) {
		if (array_has_text(json_object_get(finding, "checks"), "card.missing"))
			continue;
		json_array_append_new(findings, json_deep_copy(finding));
		if (!member_is(finding, "effect", "fails"))
			continue;
		failing = failing ? failing : finding;
		json_array_append_new(reasons, json_sprintf("%s: %s", member_text(finding, "title"),
							    member_text(finding, "message")));
	}
	const json_t *advised = failing && !member_is(device, "verdict", "fail") ? failing : device;
	member_set_text(alone, "verdict", failing ? "fail" : member_text(device, "verdict"));
	member_set_text(alone, "action", member_text(advised, "action"));
	member_set_text(alone, "advice", member_text(advised, "advice"));
	json_object_set_new(alone, "reasons", reasons);
	json_object_set_new(alone, "findings", findings);
}

json_t *card_run_make(const json_t *run, const json_t *device)
{
	/* Only what is known to say nothing of other cards is taken over. */
	static const char *const kept[] = { "id",   "state",   "check",   "stopped", "plan",           "limits",
					    "host", "version", "started", "ended",   "machine_crashes" };
	json_t *alone = json_object();
	for (size_t i = 0; i < COUNT_OF(kept); i++)
		json_object_set_new(alone, kept[i], json_deep_copy(json_object_get(run, kept[i])));
	judge_alone(run, device, alone);
	json_object_set_new(json_object_get(alone, "plan"), "devices", json_pack("[s]", member_text(device, "id")));
	member_set_seconds(alone, "tested_seconds", member_usec(device, "tested_seconds"));
	json_object_set_new(alone, "devices", json_pack("[o]", json_deep_copy(device)));
	json_object_set_new(alone, "failures", own_records(run, device));
	json_object_set_new(alone, "samples", saved_items_of(run, "samples", device));
	card_run_hide_others(run, device, alone);
	return alone;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the JSON, which the parser has bounded */
static void hide(json_t *value, const char *name, size_t length)
{
	const char *key = NULL;
	json_t *member = NULL;
	json_object_foreach(value, key, member)
		hide(member, name, length);
	FOR_EACH(element, value)
		hide(element, name, length);
	for (const char *found = NULL; (found = text_find_word(text_of(value), name, length));) {
		const char *text = text_of(value);
		json_auto_t *hidden = json_sprintf("%.*s(...)%s", (int)(found - text), text, found + length);
		json_string_set(value, text_of(hidden));
	}
}

void card_run_hide_others(const json_t *run, const json_t *device, json_t *value)
{
	static const char *const keys[] = { "serial", "id", "uuid", "pci" };
	FOR_EACH(other, json_object_get(run, "devices"))
		for (size_t i = 0; i < COUNT_OF(keys); i++) {
			const char *name = member_text(other, keys[i]);
			/* The kernel may leave out the function. Slices of one card share all but their ids. */
			const size_t length = strcmp(keys[i], "pci") == 0 ? strcspn(name, ".") : strlen(name);
			if (length >= MIN_NAME_LENGTH && !text_find_word(member_text(device, keys[i]), name, length))
				hide(value, name, length);
		}
}
