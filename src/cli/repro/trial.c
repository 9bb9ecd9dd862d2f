#include "cli/repro/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define COMPILER_TIMEOUT (5 * MINUTE)
#define TIME_TO_DIE (5 * SECOND)
#define MAX_OUTPUT (16 * MIB)
#define FAILED_IN_LAP "FAIL in lap "

struct trial_path {
	char text[PATH_MAX + 16];
};

static struct trial_path path_of(const struct trial *trial, const char *name)
{
	struct trial_path path;
	snprintf(path.text, sizeof path.text, "%s/%s", trial->folder, name);
	return path;
}

/* Polls, since a process that is stuck in a kernel driver may outlive SIGKILL. */
static bool has_ended_within(pid_t pid, uint64_t usec, int *status)
{
	for (const uint64_t deadline = clock_usec() + usec; clock_usec() < deadline; clock_sleep(2 * MSEC))
		if (waitpid(pid, status, WNOHANG) != 0)
			return true;
	return false;
}

/* The command finds the folder in $1. Gives its wait status, -ETIME if it had to be killed, or another error. */
static int run_in_shell(const struct trial *trial, const char *command, uint64_t timeout_usec)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, path_of(trial, "output").text,
					 O_WRONLY | O_CREAT | O_TRUNC, 0600);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	char *const arguments[] = { "sh", "-c", (char *)command, "sh", (char *)trial->folder, NULL };
	pid_t pid = 0;
	const int code = posix_spawn(&pid, "/bin/sh", &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	int status = -ECHILD;
	if (code != 0 || has_ended_within(pid, timeout_usec, &status))
		return code ? -code : status;
	kill(pid, SIGKILL);
	has_ended_within(pid, TIME_TO_DIE, &status);
	return -ETIME;
}

/* NULL if there is none. The caller frees it. */
static char *read_output(const struct trial *trial)
{
	char *output = NULL;
	file_read_text(path_of(trial, "output").text, MAX_OUTPUT, &output, &(struct error){ 0 });
	return output;
}

int trial_open(struct trial *trial, const char *program, struct error *error)
{
	const char *place = getenv("TMPDIR");
	snprintf(trial->folder, sizeof trial->folder, "%s/svmsoak-XXXXXX", place && *place ? place : P_tmpdir);
	FILE *file = mkdtemp(trial->folder) ? fopen(path_of(trial, "program.c").text, "we") : NULL;
	const bool written = file && fputs(program, file) >= 0;
	if (!file || fclose(file) != 0 || !written)
		return error_set(error, -EIO, "cannot write a program to try in %s: %m", trial->folder);
	if (run_in_shell(trial, "exec ${CC:-cc} -w \"$1/program.c\" -o \"$1/program\" -pthread -lOpenCL",
			 COMPILER_TIMEOUT) == 0)
		return 0;
	char *output = read_output(trial);
	error_format(error,
		     "a program cannot be tried, which takes a C compiler (cc, or the one in CC) and OpenCL's headers "
		     "and library: %.400s",
		     output ? text_trim(output) : "");
	free(output);
	return -ENOEXEC;
}

static struct trial_result read_verdict(const char *verdict)
{
	static const char *const words[] = {
		[TRIAL_WRONG] = ": wrong", [TRIAL_CRASH] = ": crash", [TRIAL_HANG] = ": hang"
	};
	char *rest = NULL;
	struct trial_result result = { TRIAL_HANG, .lap = strtoull(verdict + strlen(FAILED_IN_LAP), &rest, 10) };
	while (result.outcome != TRIAL_OTHER &&
	       strncmp(rest, words[result.outcome], strlen(words[result.outcome])) != 0)
		result.outcome--;
	return result;
}

/* The program of a script has no watchdog and no laps to tell of: it crashes, never ends, or says FAIL or an error. */
struct trial_result trial_run(const struct trial *trial, uint64_t timeout_usec)
{
	const uint64_t began = clock_usec();
	const int status = run_in_shell(trial, "ulimit -c 0; exec \"$1/program\"", timeout_usec);
	char *output = read_output(trial);
	const char *verdict = output ? strstr(output, FAILED_IN_LAP) : NULL;
	struct trial_result result = { .outcome = TRIAL_OTHER };
	if (verdict)
		result = read_verdict(verdict);
	else if (status == 0 && output && strstr(output, "pass\n"))
		result.outcome = TRIAL_PASS;
	else if (output && strstr(output, "FAIL, with other data"))
		result.outcome = TRIAL_OTHER_VALUE;
	else if (status == -ETIME)
		result.outcome = TRIAL_HANG;
	else if (status > 0 && WIFSIGNALED(status) && WTERMSIG(status) != SIGKILL)
		result.outcome = TRIAL_CRASH;
	else if (status > 0 && WEXITSTATUS(status) == 1 && output &&
		 (strstr(output, "FAIL\n") || strstr(output, ": error ")))
		result.outcome = TRIAL_WRONG;
	result.usec = clock_usec() - began;
	free(output);
	return result;
}

void trial_close(const struct trial *trial)
{
	static const char *const names[] = { "program.c", "program", "output" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		unlink(path_of(trial, names[i]).text);
	rmdir(trial->folder);
}
