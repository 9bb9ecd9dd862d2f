#include "cli/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/json_util.h"

#define TIMEOUT_SECONDS 10L
#define LARGEST_ANSWER (64 * MIB)

static CURLcode fetch(const char *url, FILE *body, long *status)
{
	CURL *curl = curl_easy_init();
	if (!curl)
		return CURLE_FAILED_INIT;
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)LARGEST_ANSWER);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
	const CURLcode code = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, status);
	curl_easy_cleanup(curl);
	return code;
}

int client_get(const char *base_url, const char *path, json_t **answer, struct error *error)
{
	const size_t base_length = strlen(base_url);
	char url[2048];
	TEXT_FORMAT(url, "%.*s%s", (int)(base_length - (base_length && base_url[base_length - 1] == '/')), base_url,
		    path);

	char *text = NULL;
	size_t length = 0;
	FILE *body = open_memstream(&text, &length);
	if (!body)
		return error_set(error, -ENOMEM, "out of memory");
	long status = 0;
	const CURLcode code = fetch(url, body, &status);
	fclose(body);
	json_auto_t *parsed = json_loadb(text, length, 0, NULL);
	free(text);

	if (code != CURLE_OK)
		return error_set(error, -EIO,
				 "cannot reach the daemon at %s: %s. Is it running? 'svmsoak run' needs none", base_url,
				 curl_easy_strerror(code));
	if (status != 200 || !json_is_object(parsed))
		return error_set(error, -EIO, "%s answered with status %ld: %s", url, status,
				 *member_text(parsed, "detail") ? member_text(parsed, "detail")
								: "that is not svmsoakd");
	*answer = json_incref(parsed);
	return 0;
}
