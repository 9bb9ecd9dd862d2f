/* The server's certificate and key. */
#pragma once

#include "base/error.h"
#include "config/plan.h"

/* The PEM texts. Both are NULL without TLS. */
struct tls {
	char *certificate;
	char *key;
};

#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

/* Refuses settings that would serve other hosts in the clear unasked, and files that cannot be served with. */
int tls_load(const struct settings *settings, struct tls *tls, struct error *error);
/* Due after a load that failed, too. */
void tls_clear(struct tls *tls);
