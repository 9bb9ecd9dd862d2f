#include "cli/repro/program_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/c_literal.h"
#include "base/heap.h"
#include "base/text.h"

#define PART_MARK "\n//:"

enum {
	MAX_PARTS = 64
};

static const char support[] = {
#include "src/cli/repro/support.c.in.inc"
	0
};

struct part {
	const char *name;
	const char *text;
	bool is_used;
};

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

static bool has_name(const char *text, const char *name)
{
	for (const char *found = text; (found = strstr(found, name)); found++)
		if ((found == text || !is_in_name(found[-1])) && !is_in_name(found[strlen(name)]))
			return true;
	return false;
}

static size_t split_parts(char *text, struct part *parts)
{
	size_t count = 0;
	for (char *mark; count < MAX_PARTS && (mark = strstr(text, PART_MARK)); count++) {
		*mark = '\0';
		text = mark + strlen(PART_MARK);
		parts[count].name = text_trim(strsep(&text, "\n"));
		parts[count].text = text;
	}
	return count;
}

static void write_support(FILE *out, const struct statements *statements)
{
	char *text = memcpy(heap_zeroed(sizeof support, 1), support, sizeof support);
	struct part parts[MAX_PARTS];
	const size_t count = split_parts(text, parts);
	for (size_t i = count; i-- > 0;) {
		const char *name = parts[i].name;
		parts[i].is_used = !*name || has_name(statements->set_up, name) || has_name(statements->lap, name);
		for (size_t later = i + 1; later < count; later++)
			parts[i].is_used |= parts[later].is_used && *name && has_name(parts[later].text, name);
	}
	for (size_t i = 0; i < count; i++)
		if (parts[i].is_used)
			fprintf(out, "%s\n", parts[i].text);
	free(text);
}

char *program_text(const struct statements *statements, struct repetition repetition, struct program_device device)
{
	char *text = NULL;
	size_t length = 0;
	FILE *out = heap_stream(&text, &length);
	fprintf(out,
		"/* The threads repeat lap(), at the end of this file, until it fails or either limit is reached. */\n"
		"#define THREADS %" PRIu64 "\n#define LAPS %" PRIu64 "\n#define SECONDS %" PRIu64
		"\n#define HANG_SECONDS %" PRIu64 "\n"
		"/* Two arguments can replace these: part of a device's name, and which of those that have it. */\n"
		"#define DEVICE_NAME ",
		repetition.threads, repetition.laps, repetition.seconds, repetition.hang_seconds);
	c_literal_write(out, device.name);
	fprintf(out, "\n#define DEVICE_NUMBER %u\n\n", device.number);
	if (has_name(statements->lap, "EXPECT_BYTES") || has_name(statements->lap, "EXPECT_VALUE"))
		fprintf(out, "#define ANY_WRONG_VALUE %d\n\n", repetition.takes_any_wrong_value);
	write_support(out, statements);
	fprintf(out, "%s\nstatic void set_up(void)\n{\n%s}\n\nstatic void lap(void)\n{\n%s}\n", statements->globals,
		statements->set_up, statements->lap);
	fclose(out);
	return text;
}
