#include "report/formats.h"

#include <errno.h>
#include <strings.h>

#include "base/json_util.h"
#include "report/ci_formats.h"
#include "report/html.h"
#include "report/known_issues_file.h"
#include "report/text.h"

static const struct format formats[] = {
	{ "text", "text/plain; charset=utf-8", report_whole_run },
	{ "html", "text/html; charset=utf-8", report_html },
	{ "json", "application/json", json_print },
	{ "junit", "application/xml", report_junit },
	{ "ocp", "application/x-ndjson", report_ocp },
	{ "known-issues", "text/plain; charset=utf-8", report_known_issues },
};

int format_find(const char *name, const struct format **format, struct error *error)
{
	for (size_t i = 0; i < COUNT_OF(formats); i++)
		if (strcasecmp(name, formats[i].name) == 0) {
			*format = &formats[i];
			return 0;
		}
	return error_set(error, -EINVAL, "unknown format '%.80s': expected " FORMAT_NAMES, name);
}
