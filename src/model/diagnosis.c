#include "model/diagnosis.h"

#include <string.h>

#include "base/json_util.h"
#include "base/text.h"

static const char *const cause_names[CAUSE_COUNT] = { "", "unknown", "bad_read", "wrong_data", "stuck_cell" };

bool diagnosis_blames_driver(const struct diagnosis *diagnosis)
{
	return strstr(diagnosis->summary, BLAMES_DRIVER);
}

json_t *diagnosis_to_json(const struct diagnosis *diagnosis)
{
	json_t *bits = json_array();
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++)
		if (diagnosis->to_one[bit] || diagnosis->to_zero[bit])
			json_array_append_new(bits, json_pack("{sisIsI}", "bit", bit, "to_one",
							      (json_int_t)diagnosis->to_one[bit], "to_zero",
							      (json_int_t)diagnosis->to_zero[bit]));
	json_t *ranges = json_array();
	for (uint32_t i = 0; i < smaller(diagnosis->range_count, DIAGNOSIS_RANGES); i++) {
		json_t *range = json_object();
		member_set_hex(range, "offset", diagnosis->ranges[i].offset);
		member_set_count(range, "length", diagnosis->ranges[i].length);
		json_array_append_new(ranges, range);
	}

	json_t *object = json_pack("{ssss}", "summary", diagnosis->summary, "cause", cause_names[diagnosis->cause]);
	member_set_text(object, "origin", diagnosis->origin);
	member_set_count(object, "wrong_bytes", diagnosis->wrong_bytes);
	json_object_set_new(object, "bits", bits);
	member_set_count(object, "range_count", diagnosis->range_count);
	json_object_set_new(object, "ranges", ranges);
	if (diagnosis->stride)
		member_set_count(object, "stride", diagnosis->stride);
	return object;
}

void diagnosis_from_json(struct diagnosis *diagnosis, const json_t *object)
{
	*diagnosis = (struct diagnosis){ .wrong_bytes = member_count(object, "wrong_bytes"),
					 .range_count = (uint32_t)member_count(object, "range_count"),
					 .stride = member_count(object, "stride") };
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		if (member_is(object, "cause", cause_names[cause]))
			diagnosis->cause = cause;
	TEXT_COPY(diagnosis->summary, member_text(object, "summary"));
	TEXT_COPY(diagnosis->origin, member_text(object, "origin"));

	FOR_EACH(entry, json_object_get(object, "bits")) {
		const uint64_t bit = member_count(entry, "bit") % DIAGNOSIS_BITS;
		diagnosis->to_one[bit] = (uint32_t)member_count(entry, "to_one");
		diagnosis->to_zero[bit] = (uint32_t)member_count(entry, "to_zero");
	}
	const json_t *ranges = json_object_get(object, "ranges");
	for (size_t i = 0; i < smaller(json_array_size(ranges), DIAGNOSIS_RANGES); i++) {
		member_hex(json_array_get(ranges, i), "offset", &diagnosis->ranges[i].offset);
		diagnosis->ranges[i].length = member_count(json_array_get(ranges, i), "length");
	}
}
