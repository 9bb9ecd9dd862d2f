#include "cli/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_util.h"
#include "base/text.h"

#define TIMEOUT_SECONDS 20L
#define MAX_ANSWER (64 * MIB)

struct reply {
	CURLcode code;
	long status;
	json_t *body;
	char trouble[CURL_ERROR_SIZE];
};

static struct reply fetch(const struct client *client, const char *path, const char *content)
{
	struct reply reply = { .code = CURLE_OUT_OF_MEMORY };
	char *text = NULL;
	size_t length = 0;
	CURL *curl = curl_easy_init();
	FILE *sink = curl ? open_memstream(&text, &length) : NULL;
	if (!sink) {
		curl_easy_cleanup(curl);
		return reply;
	}
	char url[sizeof client->url + 256];
	TEXT_FORMAT(url, "%s%s", client->url, path);
	struct curl_slist *headers = content ? curl_slist_append(NULL, "Content-Type: application/json") : NULL;
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_MAXFILESIZE, (long)MAX_ANSWER);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, sink);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reply.trouble);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	if (content)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, content);
	if (client->ca_file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, client->ca_file);
	if (client->token_count > 0) {
		curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
		curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, client->tokens[client->token_in_use].text);
	}
	reply.code = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
	curl_easy_cleanup(curl);
	curl_slist_free_all(headers);
	fclose(sink);
	reply.body = json_loadb(text, length, 0, NULL);
	free(text);
	return reply;
}

static int explain_no_answer(const struct client *client, const struct reply *reply, struct error *error)
{
	const char *cause = *reply->trouble ? reply->trouble : curl_easy_strerror(reply->code);
	if (reply->code == CURLE_PEER_FAILED_VERIFICATION || reply->code == CURLE_SSL_CACERT_BADFILE)
		return error_set(error, -EIO, "cannot trust %s: %s. --ca-file names the certificate to trust",
				 client->url, cause);
	return error_set(error, -EAGAIN, "cannot reach the daemon at %s: %s. Is it running? 'svmsoak run' needs none",
			 client->url, cause);
}

static int explain_refusal(const struct client *client, const struct reply *reply, struct error *error)
{
	const char *detail = member_text(reply->body, "detail");
	error_format(error, "%s answered with status %ld: %s", client->url, reply->status,
		     *detail ? detail : "that is not svmsoakd");
	if (reply->status == 401 && *client->token_trouble.message)
		TEXT_APPEND(error->message, "; %s", client->token_trouble.message);
	if (reply->status == 400)
		return -EINVAL;
	return reply->status >= 500 ? -EAGAIN : -EIO;
}

static int ask(struct client *client, const char *path, const char *content, json_t **answer, struct error *error)
{
	struct reply reply = fetch(client, path, content);
	while (reply.status == 401 && client->token_in_use + 1 < client->token_count) {
		json_decref(reply.body);
		client->token_in_use++;
		reply = fetch(client, path, content);
	}
	json_auto_t *body = reply.body;
	if (reply.code != CURLE_OK)
		return explain_no_answer(client, &reply, error);
	if (reply.status / 100 != 2 || !json_is_object(body))
		return explain_refusal(client, &reply, error);
	*answer = json_incref(body);
	return 0;
}

int client_get(struct client *client, const char *path, json_t **answer, struct error *error)
{
	return ask(client, path, NULL, answer, error);
}

int client_post(struct client *client, const char *path, const json_t *body, json_t **answer, struct error *error)
{
	char *content = body ? json_dumps(body, JSON_COMPACT) : strdup("");
	const int r = content ? ask(client, path, content, answer, error) : error_set(error, -ENOMEM, "out of memory");
	free(content);
	return r;
}
