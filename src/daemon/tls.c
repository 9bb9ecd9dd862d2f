#include "daemon/tls.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>

#include "base/file.h"
#include "config/address.h"

#define MAX_PEM (256 * KIB)

static int read_pem(const char *option, const char *path, char **text, struct error *error)
{
	struct error cause;
	const int r = file_read_text(path, MAX_PEM, text, &cause);
	return r < 0 ? error_set(error, r, "bad %s: %s", option, cause.message) : 0;
}

static enum MHD_Result answer_nobody(void *userdata, struct MHD_Connection *connection, const char *path,
				     const char *method, const char *version, const char *upload, size_t *upload_size,
				     void **state)
{
	return MHD_NO;
}

static bool can_serve_with(const struct tls *tls)
{
	struct MHD_Daemon *trial = MHD_start_daemon(MHD_USE_TLS | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL,
						    answer_nobody, NULL, MHD_OPTION_HTTPS_MEM_CERT, tls->certificate,
						    MHD_OPTION_HTTPS_MEM_KEY, tls->key, MHD_OPTION_END);
	if (trial)
		MHD_stop_daemon(trial);
	return trial != NULL;
}

int tls_load(const struct settings *settings, struct tls *tls, struct error *error)
{
	*tls = (struct tls){ NULL, NULL };
	if (!*settings->tls_cert != !*settings->tls_key)
		return error_set(error, -EINVAL, "tls_cert and tls_key must be set together");
	if (!*settings->tls_cert && !address_is_loopback(&settings->listen) && !settings->allow_plain_http)
		return error_set(
			error, -EINVAL,
			"%s is not a loopback address, so set tls_cert and tls_key; or set allow_plain_http to "
			"let tokens travel unencrypted",
			address_format(&settings->listen).text);
	if (!*settings->tls_cert)
		return 0;

	int r = read_pem("tls_cert", settings->tls_cert, &tls->certificate, error);
	if (r == 0)
		r = read_pem("tls_key", settings->tls_key, &tls->key, error);
	if (r == 0 && !can_serve_with(tls))
		r = error_set(error, -EINVAL,
			      "tls_cert %s and tls_key %s must be a PEM certificate and its key, with no passphrase",
			      settings->tls_cert, settings->tls_key);
	return r;
}

void tls_clear(struct tls *tls)
{
	free(tls->certificate);
	free(tls->key);
	*tls = (struct tls){ NULL, NULL };
}
