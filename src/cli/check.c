#include "cli/commands.h"

int command_check(char *const *arguments)
{
	return command_run_plan((struct command_line){
		.usage = "svmsoak check [--config FILE] [--devices LIST] [--json|--verbose]",
		.summary = "Judge what the cards say of themselves, with no load, allocation or lock. Exit status: 0 "
			   "pass, 1 fail, 2 usage or configuration error, 3 incomplete.",
		.reach = CHECK_OPTIONS,
		.arguments = arguments,
	});
}
