/* devices and workloads, which list what a worker finds. */
#include <stdlib.h>

#include "base/json_util.h"
#include "cli/commands.h"
#include "report/text.h"
#include "supervisor/worker_query.h"

int command_devices(char *const *arguments)
{
	bool as_json = false;
	const struct own_flag own_flags[] = { { "json", "Print JSON", &as_json, NULL, NULL }, { 0 } };
	const struct command_line command_line = { "svmsoak devices [--json]", "List the OpenCL devices.", own_flags,
						   NO_OPTIONS, arguments };
	command_parse_or_exit(&command_line);

	struct error error;
	json_auto_t *inventory = NULL;
	if (worker_query_devices(&inventory, &error) < 0)
		return command_fail(&error, EXIT_FAILURE);
	if (as_json)
		json_print(inventory, stdout);
	else
		report_devices(inventory, stdout);
	return EXIT_SUCCESS;
}

int command_workloads(char *const *arguments)
{
	bool as_json = false;
	const struct own_flag own_flags[] = { { "json", "Print JSON", &as_json, NULL, NULL }, { 0 } };
	const struct command_line command_line = {
		"svmsoak workloads [--json]",
		"List the workloads and memory kinds, and what each device would run or skip.", own_flags, NO_OPTIONS,
		arguments
	};
	command_parse_or_exit(&command_line);

	struct error error;
	json_auto_t *catalog = NULL;
	json_auto_t *inventory = NULL;
	if (worker_query_catalog(&catalog, &error) < 0 || worker_query_devices(&inventory, &error) < 0)
		return command_fail(&error, EXIT_FAILURE);
	if (as_json) {
		json_object_set(catalog, "devices", json_object_get(inventory, "devices"));
		json_print(catalog, stdout);
	} else {
		report_workloads(catalog, inventory, stdout);
	}
	return EXIT_SUCCESS;
}
