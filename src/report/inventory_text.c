#include <string.h>

#include "base/json_util.h"
#include "base/text.h"
#include "base/units.h"
#include "report/text.h"

static void print_fact(const char *label, const char *value, FILE *out)
{
	if (*value)
		report_line(out, "  %-11s %s", label, value);
}

static void print_device(const json_t *device, FILE *out)
{
	report_device_heading(device, out);
	static const char *const keys[] = { "id",     "serial", "pci",         "platform",
					    "driver", "opencl", "unified_svm", "unusable" };
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		print_fact(keys[i], member_text(device, keys[i]), out);

	char text[512];
	TEXT_FORMAT(text, "%s%s, at most %s in one allocation", units_size(member_count(device, "memory_bytes")).text,
		    member_flag(device, "in_host_memory") ? " of the host's" : "",
		    units_size(member_count(device, "max_allocation_bytes")).text);
	print_fact("memory", text, out);

	json_auto_t *kinds = json_array();
	text[0] = '\0';
	FOR_EACH(offer, json_object_get(device, "workloads"))
		if (member_is(offer, "state", "ready") && sentences_add(kinds, member_text(offer, "kind")))
			TEXT_APPEND(text, "%s%s", *text ? ", " : "", member_text(offer, "kind"));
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

	FOR_EACH(address, json_object_get(inventory, "missing_cards"))
		report_line(out, "The card at %s is on the PCI bus, and OpenCL does not list it.", text_of(address));
	const json_t *advice = json_object_get(inventory, "advice");
	if (json_array_size(advice) > 0)
		fputs("\nNo GPU was found:\n", out);
	FOR_EACH(sentence, advice)
		report_line(out, "  - %s", text_of(sentence));
}

static void print_summaries(const char *heading, const json_t *entries, FILE *out)
{
	fprintf(out, "%s\n", heading);
	FOR_EACH(entry, entries)
		report_line(out, "  %-16s %s", member_text(entry, "name"), member_text(entry, "summary"));
}

static bool kind_is_offered(const json_t *offers, const char *kind)
{
	FOR_EACH(offer, offers)
		if (member_is(offer, "state", "ready") && member_is(offer, "kind", kind))
			return true;
	return false;
}

static void append_cell(char *row, size_t room, const char *kind, const char *text)
{
	text_append(row, room, " %-*s", (int)larger(strlen("concurrent"), strlen(kind)), text);
}

static size_t number_reason(json_t *reasons, const char *reason)
{
	sentences_add(reasons, reason);
	size_t number = 0;
	while (strcmp(element_text(reasons, number), reason) != 0)
		number++;
	return number + 1;
}

/* Offers come by workload, each with every kind in the same order. Kinds that the device lacks get no column. */
static void print_offers(const json_t *offers, FILE *out)
{
	const char *first = member_text(json_array_get(offers, 0), "name");
	json_auto_t *reasons = json_array();
	json_auto_t *absences = json_array();
	char row[2048];
	TEXT_FORMAT(row, "  %-8s", "");
	for (size_t i = 0;
	     i < json_array_size(offers) && strcmp(member_text(json_array_get(offers, i), "name"), first) == 0; i++) {
		const json_t *offer = json_array_get(offers, i);
		const char *kind = member_text(offer, "kind");
		if (kind_is_offered(offers, kind))
			append_cell(row, sizeof row, kind, kind);
		else
			json_array_append_new(absences, json_sprintf("%s: %s", kind, member_text(offer, "reason")));
	}

	const char *workload = "";
	FOR_EACH(offer, offers) {
		if (strcmp(member_text(offer, "name"), workload) != 0) {
			workload = member_text(offer, "name");
			text_trim(row);
			report_line(out, "%s", row);
			TEXT_FORMAT(row, "  %-8s", workload);
		}
		if (!kind_is_offered(offers, member_text(offer, "kind")))
			continue;
		char cell[32];
		TEXT_COPY(cell, *member_text(offer, "mode") ? member_text(offer, "mode") : "yes");
		if (!member_is(offer, "state", "ready"))
			TEXT_FORMAT(cell, "no (%zu)", number_reason(reasons, member_text(offer, "reason")));
		append_cell(row, sizeof row, member_text(offer, "kind"), cell);
	}
	text_trim(row);
	report_line(out, "%s", row);
	for (size_t i = 0; i < json_array_size(reasons); i++)
		report_line(out, "  (%zu) %s", i + 1, element_text(reasons, i));
	FOR_EACH(absence, absences)
		report_line(out, "  skipped: %s", text_of(absence));
}

void report_workloads(const json_t *catalog, const json_t *inventory, FILE *out)
{
	print_summaries("Workloads:", json_object_get(catalog, "workloads"), out);
	print_summaries("\nMemory kinds:", json_object_get(catalog, "kinds"), out);
	FOR_EACH(device, json_object_get(inventory, "devices")) {
		fputc('\n', out);
		report_device_heading(device, out);
		print_offers(json_object_get(device, "workloads"), out);
	}
}
