#include "report/pairs.h"

#include <inttypes.h>

#include "base/json_util.h"
#include "base/text.h"

struct remarks pair_remarks(const json_t *pair, const char *separator)
{
	struct remarks remarks = { "" };
	if (!member_is(pair, "state", "ran"))
		TEXT_APPEND(remarks.text, "%s%s%s%s", separator, member_text(pair, "state"),
			    *member_text(pair, "reason") ? ": " : "", member_text(pair, "reason"));
	else if (*member_text(pair, "mode"))
		TEXT_APPEND(remarks.text, "%s%s", separator, member_text(pair, "mode"));
	static const char *const rare_counts[] = { "warnings", "inconclusive", "refused" };
	for (size_t i = 0; i < COUNT_OF(rare_counts); i++)
		if (member_count(pair, rare_counts[i]))
			TEXT_APPEND(remarks.text, "%s%s: %" PRIu64, separator, rare_counts[i],
				    member_count(pair, rare_counts[i]));
	return remarks;
}

static bool is_skipped_for(const json_t *pair, const char *reason)
{
	return member_is(pair, "state", "skipped") && member_is(pair, "reason", reason);
}

static bool rules_out_kind(const json_t *pairs, const char *reason, const char *kind)
{
	FOR_EACH(pair, pairs)
		if (member_is(pair, "kind", kind) && !is_skipped_for(pair, reason))
			return false;
	return true;
}

static json_t *describe_skip(const json_t *pairs, const char *reason)
{
	json_auto_t *workloads = json_array();
	json_auto_t *kinds = json_array();
	char workload_names[512] = "";
	char kind_names[1024] = "";
	bool whole_kinds = true;
	FOR_EACH(pair, pairs) {
		if (!is_skipped_for(pair, reason))
			continue;
		if (sentences_add(workloads, member_text(pair, "name")))
			TEXT_APPEND(workload_names, "%s%s", *workload_names ? ", " : "", member_text(pair, "name"));
		if (sentences_add(kinds, member_text(pair, "kind"))) {
			TEXT_APPEND(kind_names, "%s%s", *kind_names ? ", " : "", member_text(pair, "kind"));
			whole_kinds &= rules_out_kind(pairs, reason, member_text(pair, "kind"));
		}
	}
	return json_pack("{ssso}", "reason", reason, "what",
			 whole_kinds ? json_string(kind_names) : json_sprintf("%s on %s", workload_names, kind_names));
}

json_t *pairs_skips(const json_t *pairs)
{
	json_auto_t *reasons = json_array();
	json_t *skips = json_array();
	FOR_EACH(pair, pairs)
		if (member_is(pair, "state", "skipped") && sentences_add(reasons, member_text(pair, "reason")))
			json_array_append_new(skips, describe_skip(pairs, member_text(pair, "reason")));
	return skips;
}
