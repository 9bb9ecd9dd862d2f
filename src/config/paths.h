/* Where the daemon keeps its files. Its client looks there too. */
#pragma once

#include "base/error.h"
#include "config/plan.h"

#define DEFAULT_CONFIG SYSCONFDIR "/svmsoak/svmsoak.conf"
#define SERVICE_STATE_DIR "/var/lib/svmsoak" /* the unit's StateDirectory= */
#define TOKEN_NAME "token"
#define READ_TOKEN_NAME "read-token"

struct path {
	char text[PATH_MAX];
};

/* state_dir, else systemd's state directory, else the XDG one. Empty if there is none. */
struct path paths_state_dir(const struct settings *settings);
/* The file that the configuration names, else the one called `name` in the folder. */
struct path paths_file(const char *configured, const char *folder, const char *name);
