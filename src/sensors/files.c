#include "sensors/files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct maybe read_number(const char *folder, const char *name, const char *key)
{
	struct maybe number = { 0 };
	char path[PATH_MAX];
	FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
	if (!file)
		return number;

	char line[256];
	while (!number.known && fgets(line, sizeof line, file)) {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		char *end = NULL;
		number.value = strtoull(line + strlen(key), &end, 10);
		number.known = end != line + strlen(key);
	}
	fclose(file);
	return number;
}
