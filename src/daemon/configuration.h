/* Reading and reloading the daemon's configuration. */
#pragma once

#include "daemon/daemon.h"

/* Reads the file, its drop-ins, the flags and the limits, known issues and TLS files that they name. */
int configuration_read(const struct daemon *daemon, struct settings *settings, struct tls *tls, struct error *error);
/* A configuration with a mistake changes nothing, and is reported. */
void configuration_reload(struct daemon *daemon);
