#include "daemon/access.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "config/address.h"
#include "config/paths.h"

enum {
	MIN_SOUND_TOKEN = 16
};

static int load_token(const struct path *file, struct token *token, struct error *error)
{
	const int r = token_read_or_make(file->text, token, error);
	struct stat status;
	if (r == 0 && stat(file->text, &status) == 0 && (status.st_mode & S_IRWXO))
		log_warning("%s is open to every user; run chmod o= on it", file->text);
	if (r == 0 && strlen(token->text) < MIN_SOUND_TOKEN)
		log_warning("the token in %s is short enough to be guessed", file->text);
	return r;
}

int access_open(struct access *access, const struct settings *settings, const char *state_dir, struct error *error)
{
	const struct path file = paths_file(settings->token_file, state_dir, TOKEN_NAME);
	const struct path read_file = paths_file(settings->read_token_file, state_dir, READ_TOKEN_NAME);
	access->on_loopback = address_is_loopback(&settings->listen);
	if (load_token(&file, &access->token, error) < 0 || load_token(&read_file, &access->read_token, error) < 0)
		return -EIO;
	if (token_matches(&access->token, access->read_token.text))
		return error_set(error, -EINVAL, "%s and %s must hold different tokens", file.text, read_file.text);
	return 0;
}

static unsigned int challenge(struct request *request, const char *why)
{
	request->header_name = MHD_HTTP_HEADER_WWW_AUTHENTICATE;
	TEXT_COPY(request->header_value, "Bearer realm=\"svmsoak\"");
	return error_set(&request->problem, MHD_HTTP_UNAUTHORIZED, "%s", why);
}

unsigned int access_identify(const struct access *access, struct request *request, enum right *held)
{
	static const char scheme[] = "Bearer ";
	const char *header = http_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
	if (!header)
		return challenge(request, "this request needs a token: send 'Authorization: Bearer TOKEN'");
	if (strncasecmp(header, scheme, strlen(scheme)) != 0)
		return challenge(request, "the Authorization header must be 'Bearer TOKEN'");
	char offered[2 * MAX_TOKEN];
	snprintf(offered, sizeof offered, "%s", header + strlen(scheme));
	const char *token = text_trim(offered);
	const bool controls = token_matches(&access->token, token);
	const bool reads = token_matches(&access->read_token, token);
	if (!controls && !reads)
		return challenge(request, "the token is not one of this daemon's");
	*held = controls ? RIGHT_TO_CONTROL : RIGHT_TO_READ;
	return MHD_HTTP_OK;
}

/* A web page could otherwise read the API through a name of its own that resolves to loopback. */
static bool names_loopback(const struct request *request)
{
	const char *host = http_header(request, MHD_HTTP_HEADER_HOST);
	union socket_address address;
	return host && address_parse(host, false, &address) == 0 && address_is_loopback(&address);
}

unsigned int access_check(const struct access *access, struct request *request, enum right needed)
{
	const bool is_local_read = access->on_loopback && needed != RIGHT_TO_CONTROL;
	if (is_local_read ? names_loopback(request) : needed == RIGHT_TO_PROBE)
		return MHD_HTTP_OK;
	if (is_local_read && !http_header(request, MHD_HTTP_HEADER_AUTHORIZATION))
		return error_set(&request->problem, MHD_HTTP_FORBIDDEN,
				 "without a token, the Host header must name a loopback address or localhost");
	enum right held = RIGHT_TO_PROBE;
	const unsigned int status = access_identify(access, request, &held);
	if (status == MHD_HTTP_OK && held < needed)
		return error_set(&request->problem, MHD_HTTP_FORBIDDEN, "that is the read-only token");
	return status;
}
