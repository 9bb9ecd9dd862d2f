#include "config/paths.h"

#include <stdio.h>
#include <stdlib.h>

struct path paths_state_dir(const struct settings *settings)
{
	static const struct {
		const char *variable;
		const char *below;
	} homes[] = { { "STATE_DIRECTORY", "" },
		      { "XDG_STATE_HOME", "/svmsoak" },
		      { "HOME", "/.local/state/svmsoak" } };

	struct path folder;
	memcpy(folder.text, settings->state_dir, sizeof folder.text);
	for (size_t i = 0; i < COUNT_OF(homes) && !*folder.text; i++) {
		const char *home = getenv(homes[i].variable);
		if (home && *home)
			snprintf(folder.text, sizeof folder.text, "%s%s", home, homes[i].below);
	}
	return folder;
}

struct path paths_file(const char *configured, const char *folder, const char *name)
{
	struct path file;
	if (*configured)
		snprintf(file.text, sizeof file.text, "%s", configured);
	else
		snprintf(file.text, sizeof file.text, "%s/%s", folder, name);
	return file;
}
