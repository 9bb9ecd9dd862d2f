#include "config/catalog.h"

#include <errno.h>

#include "base/json_util.h"
#include "base/text.h"

/* An entry such as unified-N stands for its members. */
static bool entry_names(const json_t *entry, const char *name)
{
	FOR_EACH(member, json_object_get(entry, "members"))
		if (strcmp(text_of(member), name) == 0)
			return true;
	return strcmp(member_text(entry, "name"), name) == 0;
}

static int check_names(const struct name_list *list, const char *option, const json_t *catalog, struct error *error)
{
	const json_t *entries = json_object_get(catalog, option);
	for (uint32_t n = 0; n < list->count; n++) {
		char offered[SENTENCE_SIZE] = "";
		bool exists = strcmp(list->names[n], "all") == 0;
		FOR_EACH(entry, entries) {
			exists |= entry_names(entry, list->names[n]);
			TEXT_APPEND(offered, "%s, ", member_text(entry, "name"));
		}
		if (!exists)
			return error_set(error, -EINVAL, "bad %s '%s': expected %sor all", option, list->names[n],
					 offered);
	}
	return 0;
}

int catalog_check_plan(const json_t *catalog, const struct plan *plan, struct error *error)
{
	const int r = check_names(&plan->workloads, "workloads", catalog, error);
	return r < 0 ? r : check_names(&plan->kinds, "kinds", catalog, error);
}
