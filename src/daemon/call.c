#include "daemon/call.h"

#include <errno.h>

#include "base/json_util.h"
#include "supervisor/run_loader.h"

unsigned int call_answer(const struct call *call, json_t *body)
{
	json_print(body, call->request->body);
	json_decref(body);
	return MHD_HTTP_OK;
}

unsigned int call_status_of(int result)
{
	if (result == -EINVAL)
		return MHD_HTTP_BAD_REQUEST;
	if (result == -ENOENT)
		return MHD_HTTP_NOT_FOUND;
	return result < 0 ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_OK;
}

struct run *call_live_run(const struct call *call)
{
	struct run *run = call->daemon->supervisor.recorder.run;
	return run && run->id == call->run_id ? run : NULL;
}

int call_load_run(const struct call *call, json_t **run)
{
	return run_loader_load(&call->daemon->supervisor.recorder, call->run_id, run, &call->request->problem);
}
