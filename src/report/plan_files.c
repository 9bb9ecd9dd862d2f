#include "report/plan_files.h"

#include "model/run.h"
#include "report/known_issues_file.h"
#include "report/limits_file.h"

int plan_files_read(struct plan *plan, const json_t *catalog, struct error *error)
{
	plan->limits = plan->known_issues = NULL;
	int r = limits_file_read(plan->limits_file, &plan->limits, error);
	if (r == 0)
		r = known_issues_file_read(plan->known_issues_file, catalog, &plan->known_issues, error);
	if (r < 0)
		plan_release_files(plan);
	return r;
}
