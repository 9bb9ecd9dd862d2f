/* The dashboard's files. They are the same in every daemon and hold no data, so they need no token. */
#include "daemon/call.h"

#define DASHBOARD_POLICY                                                                                               \
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "                \
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

struct web_file {
	const char *name;
	const char *bytes;
	size_t length;
};

#include "src/web/files.inc"

static const char *media_type_of(const char *name)
{
	const char *ending = strrchr(name, '.');
	if (strcmp(ending, ".js") == 0)
		return "text/javascript; charset=utf-8";
	if (strcmp(ending, ".css") == 0)
		return "text/css; charset=utf-8";
	return strcmp(ending, ".svg") == 0 ? "image/svg+xml" : "text/html; charset=utf-8";
}

static unsigned int send_file(struct request *request, const char *name)
{
	for (const struct web_file *file = web_files; file < web_files + COUNT_OF(web_files); file++)
		if (strcmp(file->name, name) == 0) {
			request->media_type = media_type_of(name);
			request->policy = DASHBOARD_POLICY;
			fwrite(file->bytes, 1, file->length, request->body);
			return MHD_HTTP_OK;
		}
	return error_set(&request->problem, MHD_HTTP_NOT_FOUND, "the dashboard has no file %.200s", name);
}

unsigned int get_dashboard(const struct call *call)
{
	return send_file(call->request, "index.html");
}

unsigned int get_web_file(const struct call *call)
{
	return send_file(call->request, call->request->path + strlen("/web/"));
}
