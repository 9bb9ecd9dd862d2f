/* The commands of svmsoak. Each takes the arguments after its name, and returns the exit status. */
#pragma once

#include "config/command_line.h"
#include "model/verdict.h"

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
int command_print_verdict(const json_t *run, bool as_json);
/* What `run` and `check` share. It adds the flags --config and --json, and CHECK_OPTIONS make the run a check. */
int command_run_plan(struct command_line command_line);
