#include "daemon/problem.h"

#include <microhttpd.h>

#include "base/json_util.h"

void problem_write(unsigned int status, const char *detail, FILE *out)
{
	json_auto_t *problem = json_pack("{sssssiss}", "type", "about:blank", "title",
					 MHD_get_reason_phrase_for(status), "status", (int)status, "detail", detail);
	json_print(problem, out);
}
