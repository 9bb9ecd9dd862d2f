#include "daemon/routes.h"

#include "base/text.h"
#include "base/units.h"
#include "daemon/bounds.h"
#include "daemon/call.h"
#include "daemon/openapi.h"

#define HTTP_CONTENT_TOO_LARGE 413 /* libmicrohttpd has had three names for it */

static unsigned int get_openapi(const struct call *call)
{
	return call_answer(call, openapi_document());
}

const struct route routes[] = {
	{ "GET", "/v1/status", get_status, RIGHT_TO_READ },
	{ "GET", "/v1/devices", get_devices, RIGHT_TO_READ },
	{ "GET", "/v1/workloads", get_workloads, RIGHT_TO_READ },
	{ "GET", "/v1/profiles", get_profiles, RIGHT_TO_READ },
	{ "GET", "/v1/token", get_token, RIGHT_TO_READ },
	{ "GET", "/v1/runs", get_runs, RIGHT_TO_READ },
	{ "POST", "/v1/runs", post_run, RIGHT_TO_CONTROL },
	{ "GET", "/v1/runs/{id}", get_run, RIGHT_TO_READ },
	{ "POST", "/v1/runs/{id}/stop", post_stop, RIGHT_TO_CONTROL },
	{ "POST", "/v1/runs/{id}/pause", post_pause, RIGHT_TO_CONTROL },
	{ "POST", "/v1/runs/{id}/resume", post_resume, RIGHT_TO_CONTROL },
	{ "GET", "/v1/runs/{id}/failures", get_failures, RIGHT_TO_READ },
	{ "GET", "/v1/runs/{id}/samples", get_samples, RIGHT_TO_READ },
	{ "GET", "/v1/runs/{id}/report", get_report, RIGHT_TO_READ },
	{ "GET", "/metrics", get_metrics, RIGHT_TO_READ },
	{ "GET", "/", get_dashboard, RIGHT_TO_PROBE },
	{ "GET", "/web/{file}", get_web_file, RIGHT_TO_PROBE },
	{ "GET", "/healthz", get_health, RIGHT_TO_PROBE },
	{ "GET", "/openapi.json", get_openapi, RIGHT_TO_READ },
	{ NULL, NULL, NULL, RIGHT_TO_READ },
};

static bool matches(const char *pattern, const char *path, uint64_t *run_id)
{
	const size_t lead = strcspn(pattern, "{");
	if (!pattern[lead] || strncmp(pattern, path, lead) != 0)
		return !pattern[lead] && strcmp(pattern, path) == 0;
	if (strcmp(pattern + lead, "{file}") == 0)
		return true;
	const size_t length = strspn(path + lead, "0123456789");
	char digits[32];
	TEXT_FORMAT(digits, "%.*s", (int)length, path + lead);
	return length < sizeof digits && units_parse_integer(digits, run_id) == 0 &&
	       strcmp(pattern + lead + strlen("{id}"), path + lead + length) == 0;
}

static const struct route *find_route(struct call *call)
{
	const char *method = strcmp(call->request->method, "HEAD") == 0 ? "GET" : call->request->method;
	for (const struct route *route = routes; route->path; route++)
		if (strcmp(route->method, method) == 0 && matches(route->path, call->request->path, &call->run_id))
			return route;
	return NULL;
}

static unsigned int refuse_unrouted(struct call *call)
{
	struct request *request = call->request;
	for (const struct route *route = routes; route->path; route++)
		if (matches(route->path, request->path, &call->run_id))
			TEXT_APPEND(request->header_value, "%s%s", *request->header_value ? ", " : "",
				    strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
	if (!*request->header_value)
		return error_set(&request->problem, MHD_HTTP_NOT_FOUND, "there is no route %.200s; try /v1/status",
				 request->path);
	request->header_name = MHD_HTTP_HEADER_ALLOW;
	return error_set(&request->problem, MHD_HTTP_METHOD_NOT_ALLOWED, "%.16s is not allowed here, only %s",
			 request->method, request->header_value);
}

static unsigned int answer(void *owner, struct request *request)
{
	struct call call = { .daemon = owner, .request = request };
	const struct route *route = find_route(&call);
	const enum right unrouted = strcmp(request->method, "POST") == 0 ? RIGHT_TO_CONTROL : RIGHT_TO_READ;
	const unsigned int status = access_check(&call.daemon->access, request, route ? route->needs : unrouted);
	if (status != MHD_HTTP_OK)
		return status;
	if (request->content_is_too_large)
		return error_set(&request->problem, HTTP_CONTENT_TOO_LARGE,
				 "the body is larger than the limit of %d KiB", MAX_BODY / 1024);
	return route ? route->answer(&call) : refuse_unrouted(&call);
}

/* Probes and the status are cheap, and a stop must not wait behind those who only read. */
static bool is_urgent(struct request *request)
{
	const struct route *route = find_route(&(struct call){ .request = request });
	return route && (route->needs != RIGHT_TO_READ || route->answer == get_status);
}

struct http_service routes_service(struct daemon *daemon)
{
	return (struct http_service){ answer, is_urgent, daemon };
}
