#include "daemon/configuration.h"

#include <errno.h>

#include "base/log.h"
#include "report/plan_files.h"

int configuration_read(const struct daemon *daemon, struct settings *settings, struct tls *tls, struct error *error)
{
	const char *path = daemon->config_path ? daemon->config_path : DEFAULT_CONFIG;
	const int r = command_line_settings(daemon->command_line, path, daemon->config_path != NULL, daemon->catalog,
					    settings, error);
	if (r < 0 || tls_load(settings, tls, error) < 0)
		return -EINVAL;
	return plan_files_read(&settings->plan, daemon->catalog, error);
}

static bool plans_differ(const struct settings *first, const struct settings *second)
{
	json_auto_t *a = plan_to_json(&first->plan);
	json_auto_t *b = plan_to_json(&second->plan);
	return first->autostart != second->autostart || !json_equal(a, b);
}

static void name_what_needs_a_restart(const struct settings *in_force, const struct settings *fresh)
{
	json_auto_t *old = settings_to_json(in_force, SECTION_DAEMON);
	json_auto_t *wanted = settings_to_json(fresh, SECTION_DAEMON);
	for (const struct option_row *row = option_rows; row < option_rows + option_row_count; row++) {
		const json_t *before = json_object_get(old, row->name);
		const json_t *after = json_object_get(wanted, row->name);
		if ((before || after) && !json_equal(before, after))
			log_warning("%s changes only with a restart", row->name);
	}
}

/* A reload never cuts a burn-in short. An idle daemon acts on a changed plan as it would at start. */
static void apply_reloaded(struct daemon *daemon, const struct settings *fresh)
{
	const bool changed = plans_differ(&daemon->settings, fresh);
	plan_release_files(&daemon->settings.plan);
	daemon->settings.plan = fresh->plan;
	daemon->settings.without_profile = fresh->without_profile;
	daemon->settings.autostart = fresh->autostart;
	name_what_needs_a_restart(&daemon->settings, fresh);

	const bool running = supervisor_is_running(&daemon->supervisor);
	log_info("configuration reloaded%s", changed && running ? "; the active run keeps its plan" : "");
	struct error error;
	if (changed && !running && daemon_start_work(daemon, &error) < 0)
		log_error("%s", error.message);
}

void configuration_reload(struct daemon *daemon)
{
	struct settings fresh;
	struct tls tls = { NULL, NULL };
	daemon->reload_error = (struct error){ "" };
	if (configuration_read(daemon, &fresh, &tls, &daemon->reload_error) < 0)
		log_error("reload refused, so the old configuration stays: %s", daemon->reload_error.message);
	else
		apply_reloaded(daemon, &fresh);
	tls_clear(&tls);
	daemon->status_cache.good_until = 0;
	daemon->summed_status_cache.good_until = 0;
}
