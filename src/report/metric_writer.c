#include "report/metric_writer.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

void metric_begin(struct metric_writer *writer, const char *name, const char *help)
{
	const char *suffix = strrchr(name, '_');
	writer->name = name;
	fprintf(writer->out, "# HELP svmsoak_%s %s\n# TYPE svmsoak_%s %s\n", name, help, name,
		suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

static void write_label_value(const char *raw, FILE *out)
{
	char text[1024];
	TEXT_COPY(text, raw);
	for (const char *next = text; *next; next++) {
		if (*next == '"' || *next == '\\')
			fputc('\\', out);
		fputc(*next, out);
	}
}

void metric_put(const struct metric_writer *writer, const char *const *labels, double value)
{
	if (isnan(value))
		return;
	fprintf(writer->out, "svmsoak_%s", writer->name);
	for (const char *const *label = labels; label && *label; label += 2) {
		fprintf(writer->out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
		write_label_value(label[1], writer->out);
		fputc('"', writer->out);
	}
	fprintf(writer->out, "%s %.16g\n", labels ? "}" : "", value);
}
