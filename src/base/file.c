#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/heap.h"
#include "base/units.h"

int file_read_text(const char *path, uint64_t limit, char **text, struct error *error)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return error_set(error, errno == ENOENT ? -ENOENT : -EIO, "cannot open %s: %m", path);

	char *content = heap_zeroed(limit + 2, 1);
	const size_t length = fread(content, 1, limit + 1, file);
	int r = 0;
	if (ferror(file))
		r = error_set(error, -EIO, "cannot read %s: %m", path);
	else if (length > limit)
		r = error_set(error, -EFBIG, "%s is larger than the limit of %s", path, units_exact_size(limit).text);
	else if (strlen(content) != length)
		r = error_set(error, -EINVAL, "%s holds NUL bytes; save it as UTF-8", path);
	fclose(file);
	if (r < 0)
		free(content);
	else
		*text = content;
	return r;
}
