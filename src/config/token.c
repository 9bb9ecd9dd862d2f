#include "config/token.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

int token_read(const char *path, struct token *token, struct error *error)
{
	char *content = NULL;
	const int r = file_read_text(path, 4 * KIB, &content, error);
	if (r < 0)
		return r;
	const char *text = text_trim(content);
	size_t length = 0;
	while (isascii(text[length]) && isgraph(text[length]))
		length++;
	const bool is_token = length > 0 && length <= MAX_TOKEN && !text[length];
	*token = (struct token){ "" };
	memcpy(token->text, text, is_token ? length : 0);
	free(content);
	if (!is_token)
		return error_set(error, -EINVAL, "%s must hold a token: one word of 1 to %d ASCII characters", path,
				 MAX_TOKEN);
	return 0;
}

/* Writes under a temporary name and renames, so that a power cut leaves no empty token file. */
static int make_token(const char *path, struct error *error)
{
	char draft[PATH_MAX + 8];
	snprintf(draft, sizeof draft, "%s.XXXXXX", path);
	uint64_t random[4];
	const int file = getentropy(random, sizeof random) == 0 ? mkostemp(draft, O_CLOEXEC) : -1;
	if (file < 0)
		return error_set(error, -EIO, "cannot make the token file %s: %m", path);

	int r = 0;
	if (dprintf(file, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "\n", random[0], random[1], random[2],
		    random[3]) < 0 ||
	    fchmod(file, 0640) < 0 || fsync(file) < 0 || rename(draft, path) < 0) {
		r = error_set(error, -EIO, "cannot write the token file %s: %m", path);
		unlink(draft);
	}
	close(file);
	return r;
}

int token_read_or_make(const char *path, struct token *token, struct error *error)
{
	const int r = access(path, F_OK) < 0 && errno == ENOENT ? make_token(path, error) : 0;
	return r < 0 ? r : token_read(path, token, error);
}

bool token_matches(const struct token *token, const char *offered)
{
	struct token padded = { "" };
	memcpy(padded.text, offered, strnlen(offered, sizeof padded.text));
	volatile uint8_t difference = 0;
	for (size_t i = 0; i < sizeof padded.text; i++)
		difference |= (uint8_t)(padded.text[i] ^ token->text[i]);
	return difference == 0;
}
