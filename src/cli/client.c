#include "cli/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_ANSWER (64 * MIB)

enum {
	/* Each takes up to three descriptors while its name is looked up, and a process often has 1024. */
	MAX_AT_ONCE = 256,
	POLL_MSEC = 1000
};

struct transfer {
	struct client *client;
	CURL *curl;
	struct curl_slist *headers;
	FILE *answer; /* writes to `text` */
	char *text;
	size_t length;
	CURLcode code;
	long status;
	char trouble[CURL_ERROR_SIZE];
};

/* Taking less than was given ends the transfer. */
static size_t take_bytes(const char *bytes, size_t size, size_t count, void *answer)
{
	return (size_t)ftell(answer) + count > MAX_ANSWER ? 0 : fwrite(bytes, size, count, answer);
}

static void use_token(struct transfer *transfer)
{
	const struct client *client = transfer->client;
	curl_easy_setopt(transfer->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
	curl_easy_setopt(transfer->curl, CURLOPT_XOAUTH2_BEARER, client->tokens[client->token_in_use].text);
}

static void begin(struct transfer *transfer, struct client *client, const char *path, const char *content)
{
	CURL *curl = curl_easy_init();
	*transfer = (struct transfer){ client, curl, .code = CURLE_FAILED_INIT };
	transfer->answer = heap_stream(&transfer->text, &transfer->length);
	char url[sizeof client->url + 256];
	TEXT_FORMAT(url, "%s%s", client->url, path);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(client->timeout_usec / MSEC));
	curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer->answer);
	curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->trouble);
	if (content) {
		transfer->headers = curl_slist_append(NULL, "Content-Type: application/json");
		curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, content);
	}
	if (client->ca_file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, client->ca_file);
	if (client->token_count > 0)
		use_token(transfer);
}

/* Notes how a try ended. Returns whether the transfer is ready for another, with the next token. */
static bool tries_again(struct transfer *transfer, CURLcode code)
{
	struct client *client = transfer->client;
	transfer->code = code;
	fflush(transfer->answer);
	curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &transfer->status);
	if (transfer->status != 401 || client->token_in_use + 1 >= client->token_count)
		return false;
	client->token_in_use++;
	rewind(transfer->answer);
	use_token(transfer);
	return true;
}

static void release(struct transfer *transfer)
{
	curl_easy_cleanup(transfer->curl);
	curl_slist_free_all(transfer->headers);
	fclose(transfer->answer);
	free(transfer->text);
}

static int explain_no_answer(const struct transfer *transfer, bool names_daemon, struct error *error)
{
	const char *url = transfer->client->url;
	const char *cause = *transfer->trouble ? transfer->trouble : curl_easy_strerror(transfer->code);
	if (transfer->code == CURLE_PEER_FAILED_VERIFICATION || transfer->code == CURLE_SSL_CACERT_BADFILE)
		return error_set(error, -EIO, "cannot trust %s: %s. --ca-file names the certificate to trust",
				 names_daemon ? url : "it", cause);
	if (transfer->code == CURLE_WRITE_ERROR)
		return error_set(error, -EIO, "the answer%s%s is larger than %s", names_daemon ? " of " : "",
				 names_daemon ? url : "", units_exact_size(MAX_ANSWER).text);
	if (names_daemon)
		return error_set(error, -EAGAIN,
				 "cannot reach the daemon at %s: %s. Is it running? 'svmsoak run' needs none", url,
				 cause);
	if (transfer->code == CURLE_OPERATION_TIMEDOUT)
		return error_set(error, -EAGAIN, "no answer in %s",
				 units_exact_duration(transfer->client->timeout_usec).text);
	/* That is how a TLS server meets plain HTTP. */
	const bool may_want_tls = strncmp(url, "http:", 5) == 0 &&
				  (transfer->code == CURLE_GOT_NOTHING || transfer->code == CURLE_RECV_ERROR);
	return error_set(error, -EAGAIN, "no answer: %s%s", curl_easy_strerror(transfer->code),
			 may_want_tls ? "; does it need https?" : "");
}

static int explain_refusal(const struct transfer *transfer, const json_t *body, bool names_daemon, struct error *error)
{
	const struct client *client = transfer->client;
	const char *detail = member_text(body, "detail");
	error_format(error, "%s answered with status %ld: %s", names_daemon ? client->url : "it", transfer->status,
		     *detail ? detail : "that is not svmsoakd");
	if (transfer->status == 401 && *client->token_trouble.message)
		TEXT_APPEND(error->message, "; %s", client->token_trouble.message);
	if (transfer->status == 400)
		return -EINVAL;
	return transfer->status >= 500 ? -EAGAIN : -EIO;
}

static int read_answer(const struct transfer *transfer, bool names_daemon, json_t **answer, struct error *error)
{
	if (transfer->code != CURLE_OK)
		return explain_no_answer(transfer, names_daemon, error);
	json_auto_t *body = json_loadb(transfer->text, transfer->length, 0, NULL);
	if (transfer->status / 100 != 2 || !json_is_object(body))
		return explain_refusal(transfer, body, names_daemon, error);
	*answer = json_incref(body);
	return 0;
}

static int ask(struct client *client, const char *path, const char *content, json_t **answer, struct error *error)
{
	struct transfer transfer;
	begin(&transfer, client, path, content);
	while (tries_again(&transfer, curl_easy_perform(transfer.curl)))
		continue;
	const int r = read_answer(&transfer, true, answer, error);
	release(&transfer);
	return r;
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

/* Returns how many transfers have ended for good. */
static size_t collect_ended(CURLM *multi)
{
	size_t ended = 0;
	for (const CURLMsg *message = NULL; (message = curl_multi_info_read(multi, &(int){ 0 }));) {
		const CURLcode code = message->data.result;
		void *context = NULL;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &context);
		struct transfer *transfer = context;
		curl_multi_remove_handle(multi, transfer->curl);
		ended += !tries_again(transfer, code) || curl_multi_add_handle(multi, transfer->curl) != CURLM_OK;
	}
	return ended;
}

void client_get_all(struct client *clients, size_t count, const char *path, struct client_answer *answers)
{
	struct transfer *transfers = heap_zeroed(count, sizeof *transfers);
	CURLM *multi = curl_multi_init();
	/* libcurl could queue them itself, but counts the time in its queue against the timeout. */
	for (size_t begun = 0, ended = 0; ended < count; ended += collect_ended(multi)) {
		for (; begun < count && begun - ended < MAX_AT_ONCE; begun++) {
			begin(&transfers[begun], &clients[begun], path, NULL);
			ended += curl_multi_add_handle(multi, transfers[begun].curl) != CURLM_OK;
		}
		curl_multi_poll(multi, NULL, 0, POLL_MSEC, NULL);
		curl_multi_perform(multi, &(int){ 0 });
	}
	curl_multi_cleanup(multi);
	/* Parsing comes last, so that it takes no host's time. */
	for (size_t i = 0; i < count; i++) {
		read_answer(&transfers[i], false, &answers[i].body, &answers[i].error);
		release(&transfers[i]);
	}
	free(transfers);
}
