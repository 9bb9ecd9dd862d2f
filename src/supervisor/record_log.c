#include "supervisor/record_log.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"

#define FAILURE_MESSAGE_ID "6d1c0f3b8a5e4c47b2a9e07d5f3c9a18"

static struct quantity decimal(struct maybe number)
{
	return number.known ? units_decimal(number.value) : (struct quantity){ "" };
}

static struct quantity hex(struct maybe number)
{
	return number.known ? units_hex(number.value) : (struct quantity){ "" };
}

/* A driver breaks the same rule on every kind of memory. Once is enough, as for any check in a brief log. */
static bool is_already_logged(const struct run *run, const struct failure *record)
{
	if (record->category != CLASS_CONFORMANCE && !log_is_brief())
		return false;
	for (const struct failure *earlier = run->failures; earlier < record; earlier++)
		if (earlier->category == record->category && strcmp(earlier->check, record->check) == 0 &&
		    strcmp(earlier->device, record->device) == 0 &&
		    failure_is_warning(earlier) == failure_is_warning(record) &&
		    !earlier->known_issue_line == !record->known_issue_line)
			return true;
	return false;
}

void record_log_write(const struct run *run, const struct run_device *device, const struct failure *record)
{
	const bool is_harmless = failure_is_harmless(record) && !plan_fails_on(&run->plan, record);
	if (is_already_logged(run, record) || (is_harmless && log_is_brief()))
		return;
	char message[2 * SENTENCE_SIZE];
	TEXT_FORMAT(message, "%s%s%s", device ? device_title(&device->device).text : "", device ? ": " : "",
		    failure_class_name(record->category));
	if (*record->workload)
		TEXT_APPEND(message, " in %s", failure_place(record).text);
	if (*record->workload && record->round.known)
		TEXT_APPEND(message, ", round %" PRIu64, record->round.value);
	if (record->known_issue_line)
		TEXT_APPEND(message, " (known issue, line %" PRIu64 ")", record->known_issue_line);
	TEXT_APPEND(message, ": %s", record->message);
	if (*record->diagnosis.summary)
		TEXT_APPEND(message, "; diagnosis: %s", record->diagnosis.summary);

	const struct quantity numbers[] = { units_decimal(run->id), units_decimal(record->id), decimal(record->round),
					    hex(record->seed),      hex(record->offset),       hex(record->expected),
					    hex(record->actual) };
	const struct log_field fields[] = {
		{ "MESSAGE_ID", FAILURE_MESSAGE_ID },
		{ "SVMSOAK_DEVICE", record->device },
		{ "SVMSOAK_WORKLOAD", record->workload },
		{ "SVMSOAK_KIND", record->kind },
		{ "SVMSOAK_CLASS", failure_class_name(record->category) },
		{ "SVMSOAK_SEVERITY", failure_severity(record) },
		{ "SVMSOAK_CHECK", record->check },
		{ "SVMSOAK_RUN", numbers[0].text },
		{ "SVMSOAK_FAILURE", numbers[1].text },
		{ "SVMSOAK_ROUND", numbers[2].text },
		{ "SVMSOAK_SEED", numbers[3].text },
		{ "SVMSOAK_OFFSET", numbers[4].text },
		{ "SVMSOAK_EXPECTED", numbers[5].text },
		{ "SVMSOAK_ACTUAL", numbers[6].text },
	};
	log_with_fields(failure_is_warning(record) ? LOG_WARNING : LOG_ERR, message, fields, COUNT_OF(fields));
}
