/* Socket addresses as text. */
#pragma once

#include "config/plan.h"

struct address_text {
	char text[INET6_ADDRSTRLEN + 16];
};

/* HOST:PORT, where HOST is an IPv4 address, an IPv6 address in brackets or "localhost". No name is looked up. */
int address_parse(const char *text, bool port_required, union socket_address *address);
struct address_text address_format(const union socket_address *address);
bool address_is_loopback(const union socket_address *address);
