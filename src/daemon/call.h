/* One request on its way through a route, and the functions that answer one. Each returns the HTTP status. */
#pragma once

#include "daemon/daemon.h"
#include "daemon/http.h"

struct call {
	struct daemon *daemon;
	struct request *request;
	uint64_t run_id; /* from the path */
};

/* Takes the reference. */
unsigned int call_answer(const struct call *call, json_t *body);
/* For a result of 0 or a negative errno. */
unsigned int call_status_of(int result);
/* The run that the path names, if it is the one in memory; else NULL. */
struct run *call_live_run(const struct call *call);
/* The run that the path names, as `--json` saves it. */
int call_load_run(const struct call *call, json_t **run);
/* The answer to /v1/status, or NULL. */
json_t *call_make_status(const struct call *call);

unsigned int get_status(const struct call *call);
unsigned int get_run(const struct call *call);
unsigned int get_devices(const struct call *call);
unsigned int get_workloads(const struct call *call);
unsigned int get_profiles(const struct call *call);
unsigned int get_token(const struct call *call);
unsigned int get_health(const struct call *call);

unsigned int get_runs(const struct call *call);
unsigned int get_failures(const struct call *call);
unsigned int get_samples(const struct call *call);

unsigned int get_report(const struct call *call);
unsigned int get_metrics(const struct call *call);

unsigned int get_dashboard(const struct call *call);
unsigned int get_web_file(const struct call *call);

unsigned int post_run(const struct call *call);
unsigned int post_stop(const struct call *call);
unsigned int post_pause(const struct call *call);
unsigned int post_resume(const struct call *call);
