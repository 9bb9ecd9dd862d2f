#include "cli/host_list.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "config/options.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define DEFAULT_PORT (strrchr(DEFAULT_LISTEN, ':') + 1)

enum {
	MAX_ADDRESS = 500
};

struct url_part {
	char text[MAX_ADDRESS + 1];
};

/* Empty if the URL has no such part. */
static struct url_part part_of(CURLU *url, CURLUPart which)
{
	struct url_part part = { "" };
	char *text = NULL;
	if (curl_url_get(url, which, &text, 0) == CURLUE_OK)
		TEXT_COPY(part.text, text);
	curl_free(text);
	return part;
}

static bool add_url(struct host_list *list, CURLU *url, bool had_scheme)
{
	const struct url_part scheme = part_of(url, CURLUPART_SCHEME);
	struct url_part host = part_of(url, CURLUPART_HOST);
	struct url_part port = part_of(url, CURLUPART_PORT);
	struct url_part path = part_of(url, CURLUPART_PATH);
	if ((strcmp(scheme.text, "http") != 0 && strcmp(scheme.text, "https") != 0) ||
	    *part_of(url, CURLUPART_USER).text)
		return false;
	for (char *letter = host.text; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (!*port.text && !had_scheme)
		TEXT_COPY(port.text, DEFAULT_PORT);

	/* A path is kept, for a proxy that serves many daemons, but not the route that was pasted with it. */
	const char *route = strstr(path.text, "/v1/");
	int length = (int)(route ? (size_t)(route - path.text) : strlen(path.text));
	while (length > 0 && path.text[length - 1] == '/')
		length--;
	char address[2 * MAX_ADDRESS];
	char name[2 * MAX_ADDRESS];
	const bool shows_port = *port.text && strcmp(port.text, DEFAULT_PORT) != 0;
	TEXT_FORMAT(address, "%s://%s%s%s%.*s", scheme.text, host.text, *port.text ? ":" : "", port.text, length,
		    path.text);
	TEXT_FORMAT(name, "%s%s%s%.*s", host.text, shows_port ? ":" : "", shows_port ? port.text : "", length,
		    path.text);
	json_object_set_new(list->names, address, json_string(name));
	return true;
}

int host_list_add(struct host_list *list, const char *text, struct error *error)
{
	if (strpbrk(text, " \t"))
		return error_set(error, -EINVAL,
				 "'%.80s' is several words; give one host a line, and # before a remark", text);
	if (isalnum((unsigned char)*text) && strchr(text, '[') && !strstr(text, "://["))
		return error_set(error, -EINVAL, "'%.80s' is a range; 'scontrol show hostnames' lists its hosts", text);

	const bool has_scheme = strstr(text, "://") != NULL;
	const bool is_bare_ipv6 = inet_pton(AF_INET6, text, &(struct in6_addr){ 0 }) == 1;
	bool is_sound = strlen(text) <= MAX_ADDRESS;
	for (const char *letter = text; *letter; letter++)
		is_sound &= isascii(*letter) && isgraph(*letter);
	char whole[MAX_ADDRESS + 16];
	TEXT_FORMAT(whole, "%s%s%s%s",
		    has_scheme       ? ""
		    : list->uses_tls ? "https://"
				     : "http://",
		    is_bare_ipv6 ? "[" : "", text, is_bare_ipv6 ? "]" : "");
	CURLU *url = curl_url();
	is_sound =
		is_sound && curl_url_set(url, CURLUPART_URL, whole, 0) == CURLUE_OK && add_url(list, url, has_scheme);
	curl_url_cleanup(url);
	if (!is_sound)
		return error_set(error, -EINVAL, "'%.80s' is not a host, such as lab4, lab4:%s or https://lab4:%s",
				 text, DEFAULT_PORT, DEFAULT_PORT);
	return 0;
}

static char *unquote(char *text)
{
	const size_t length = strlen(text);
	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* Returns how many hosts the line has. */
static int read_line(struct host_list *list, char *line, struct error *error)
{
	int count = 0;
	line[strcspn(line, "#")] = '\0';
	line = text_trim(line + (strncmp(line, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0));
	/* As in the configuration, a semicolon can begin a comment too. */
	char *mark = strchr(line, ';');
	if (mark && (mark == line || isblank((unsigned char)mark[-1])))
		*mark = '\0';
	while (line) {
		const char *host = unquote(text_trim(strsep(&line, ",;")));
		if (*host && host_list_add(list, host, error) < 0)
			return -EINVAL;
		count += *host != '\0';
	}
	return count;
}

int host_list_read(struct host_list *list, const char *path, struct error *error)
{
	char *text = NULL;
	if (file_read_text(path, MIB, &text, error) < 0)
		return -EINVAL;
	/* A comment would otherwise swallow the hosts after it. */
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";
	bool has_hosts = false;
	int r = 0;
	char *rest = text;
	for (uint32_t number = 1; rest && r >= 0; number++) {
		struct error cause;
		r = read_line(list, strsep(&rest, line_end), &cause);
		has_hosts |= r > 0;
		if (r < 0)
			error_format(error, "%s:%u: %s", path, number, cause.message);
	}
	free(text);
	if (r < 0)
		return r;
	return has_hosts ? 0 : error_set(error, -EINVAL, "%s names no host", path);
}
