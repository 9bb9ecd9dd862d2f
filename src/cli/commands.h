/* The commands of svmsoak. Each takes the arguments after its name, and returns the exit status. */
#pragma once

#include "config/command_line.h"
#include "model/verdict.h"

#define VERBOSE_FLAG(is_set)                                                                                           \
	{                                                                                                              \
		"verbose", "After the summary, show each device's workloads and notes, and every record", &(is_set),   \
			NULL, NULL                                                                                     \
	}

int command_run(char *const *arguments);
int command_check(char *const *arguments);
int command_devices(char *const *arguments);
int command_workloads(char *const *arguments);
int command_status(char *const *arguments);
int command_start(char *const *arguments);
int command_stop(char *const *arguments);
int command_pause(char *const *arguments);
int command_resume(char *const *arguments);
int command_wait(char *const *arguments);
int command_runs(char *const *arguments);
int command_failures(char *const *arguments);
int command_report(char *const *arguments);
int command_bundle(char *const *arguments);
int command_compare(char *const *arguments);
int command_baseline(char *const *arguments);
int command_replay(char *const *arguments);
int command_selftest(char *const *arguments);

/* An array for a "FILE..." operand, which the caller frees. */
const char **command_room_for_operands(char *const *arguments);
/* Exits after printing the help, or a mistake in the arguments. */
void command_parse_or_exit(const struct command_line *command_line);
/* Returns the status to exit with, once standard output is written. */
int command_flush(int exit_status);
/* Logs the error, and returns the status. */
int command_fail(const struct error *error, int exit_status);
/* Prints a run that has ended, on standard error if the output fails. Returns the exit status for its verdict. */
int command_print_run(const json_t *run, bool as_json, bool verbose);
int command_print_verdict(const json_t *run, bool as_json);
/* From now on a closed pipe makes writes fail, and does not end the program. */
void command_outlive_output(void);
/* For a command that has printed its verdict: repeats it on standard error if the output failed. Returns its status. */
int command_keep_verdict(enum verdict verdict);
/* What `run` and `check` share. It adds the flags --config and --json, and CHECK_OPTIONS make the run a check. */
int command_run_plan(struct command_line command_line);
