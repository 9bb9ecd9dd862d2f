#include "sensors/files.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

FILE *open_in(const char *folder, const char *name)
{
	char path[PATH_MAX];
	return snprintf(path, sizeof path, "%s%s%s", folder, *name ? "/" : "", name) < PATH_MAX ? fopen(path, "re")
												: NULL;
}

struct maybe read_number(const char *folder, const char *name, const char *key)
{
	struct maybe number = { 0 };
	FILE *file = open_in(folder, name);
	if (!file)
		return number;

	char line[256];
	while (!number.known && fgets(line, sizeof line, file)) {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		const char *digits = text_trim(line + strlen(key));
		if (isdigit((unsigned char)*digits))
			number = known(strtoull(digits, NULL, 10));
	}
	fclose(file);
	return number;
}

void read_text(const char *folder, const char *name, char *text, size_t size)
{
	*text = '\0';
	FILE *file = open_in(folder, name);
	if (!file)
		return;
	char line[256];
	if (fgets(line, sizeof line, file))
		text_copy(text, size, text_trim(line));
	fclose(file);
}

glob_t find_paths(const char *folder, const char *pattern)
{
	glob_t found = { 0 };
	char whole[PATH_MAX];
	if (snprintf(whole, sizeof whole, "%s/%s", folder, pattern) < PATH_MAX)
		glob(whole, GLOB_BRACE, NULL, &found);
	return found;
}

struct maybe read_sum(const char *folder, const char *pattern, const char *key)
{
	glob_t found = find_paths(folder, pattern);
	struct maybe sum = { .known = found.gl_pathc > 0 };
	for (size_t i = 0; i < found.gl_pathc && sum.known; i++) {
		const struct maybe part = read_number(found.gl_pathv[i], "", key);
		sum = part.known ? known(sum.value + part.value) : part;
	}
	globfree(&found);
	return sum;
}

const char *host_root(void)
{
	const char *setting = getenv("SVMSOAK_HOST_ROOT");
	return setting ? setting : "";
}
