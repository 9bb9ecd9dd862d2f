#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "model/json_util.h"
#include "report/text.h"

static void print_fact(const char *label, const char *value, FILE *out)
{
	if (*value)
		report_line(out, "  %-10s %s", label, value);
}

static bool offers_kind(const json_t *offers, size_t index)
{
	return strcmp(member_text(json_array_get(offers, index), "state"), "ready") == 0;
}

static void print_device(const json_t *device, FILE *out)
{
	report_device_heading(device, out);
	static const char *const keys[] = { "id", "pci", "platform", "driver", "opencl", "unusable" };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		print_fact(keys[i], member_text(device, keys[i]), out);

	char text[512];
	TEXT_FORMAT(text, "%s%s, at most %s in one allocation", units_size(member_count(device, "memory_bytes")).text,
		    member_flag(device, "in_host_memory") ? " of the host's" : "",
		    units_size(member_count(device, "max_allocation_bytes")).text);
	print_fact("memory", text, out);

	const json_t *offers = json_object_get(device, "workloads");
	json_auto_t *kinds = json_array();
	text[0] = '\0';
	for (size_t i = 0; i < json_array_size(offers); i++) {
		const char *kind = member_text(json_array_get(offers, i), "kind");
		if (offers_kind(offers, i) && sentences_add(kinds, kind))
			TEXT_APPEND(text, "%s%s", *text ? ", " : "", kind);
	}
	print_fact("kinds", text, out);
}

void report_devices(const json_t *inventory, FILE *out)
{
	const json_t *devices = json_object_get(inventory, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++) {
		if (i > 0)
			fputc('\n', out);
		print_device(json_array_get(devices, i), out);
	}
	if (json_array_size(devices) == 0)
		report_line(out, "OpenCL lists no device. Platforms: %s.",
			    *member_text(inventory, "platforms") ? member_text(inventory, "platforms") : "none");
	if (*member_text(inventory, "problem"))
		report_line(out, "Problem: %s.", member_text(inventory, "problem"));

	const json_t *advice = json_object_get(inventory, "advice");
	if (json_array_size(advice) > 0)
		fputs("\nNo GPU was found:\n", out);
	for (size_t i = 0; i < json_array_size(advice); i++)
		report_line(out, "  - %s", element_text(advice, i));
}

static void print_summaries(const char *heading, const json_t *entries, FILE *out)
{
	fprintf(out, "%s\n", heading);
	for (size_t i = 0; i < json_array_size(entries); i++)
		report_line(out, "  %-12s %s", member_text(json_array_get(entries, i), "name"),
			    member_text(json_array_get(entries, i), "summary"));
}

/* The offers come workload by workload, each with every kind in the catalog's order. */
static void print_offers(const json_t *kinds, const json_t *offers, FILE *out)
{
	char row[1024];
	TEXT_FORMAT(row, "  %-12s", "");
	for (size_t i = 0; i < json_array_size(kinds); i++)
		TEXT_APPEND(row, " %-13s", member_text(json_array_get(kinds, i), "name"));

	json_auto_t *reasons = json_array();
	const char *workload = "";
	for (size_t i = 0; i < json_array_size(offers); i++) {
		const json_t *offer = json_array_get(offers, i);
		if (strcmp(member_text(offer, "name"), workload) != 0) {
			workload = member_text(offer, "name");
			text_trim(row);
			report_line(out, "%s", row);
			TEXT_FORMAT(row, "  %-12s", workload);
		}
		char cell[32];
		TEXT_COPY(cell, *member_text(offer, "mode") ? member_text(offer, "mode") : "yes");
		if (!offers_kind(offers, i)) {
			sentences_add(reasons, member_text(offer, "reason"));
			size_t number = 0;
			while (strcmp(element_text(reasons, number), member_text(offer, "reason")) != 0)
				number++;
			TEXT_FORMAT(cell, "skipped (%zu)", number + 1);
		}
		TEXT_APPEND(row, " %-13s", cell);
	}
	text_trim(row);
	report_line(out, "%s", row);
	for (size_t i = 0; i < json_array_size(reasons); i++)
		report_line(out, "  (%zu) %s", i + 1, element_text(reasons, i));
}

void report_workloads(const json_t *catalog, const json_t *inventory, FILE *out)
{
	print_summaries("Workloads:", json_object_get(catalog, "workloads"), out);
	print_summaries("\nMemory kinds:", json_object_get(catalog, "kinds"), out);
	const json_t *devices = json_object_get(inventory, "devices");
	for (size_t i = 0; i < json_array_size(devices); i++) {
		fputc('\n', out);
		report_device_heading(json_array_get(devices, i), out);
		print_offers(json_object_get(catalog, "kinds"),
			     json_object_get(json_array_get(devices, i), "workloads"), out);
	}
}
