#include "config/address.h"

#include <arpa/inet.h>
#include <errno.h>

#include "base/text.h"
#include "base/units.h"

int address_parse(const char *text, bool port_required, union socket_address *address)
{
	const bool bracketed = text[0] == '[';
	const char *host_begin = text + bracketed;
	const size_t host_length = strcspn(host_begin, bracketed ? "]" : ":");
	char host[INET6_ADDRSTRLEN];
	if (host_length >= sizeof host || (bracketed && host_begin[host_length] != ']'))
		return -EINVAL;
	TEXT_FORMAT(host, "%.*s", (int)host_length, host_begin);

	const char *rest = host_begin + host_length + bracketed;
	uint64_t port = 0;
	if ((*rest || port_required) && (*rest != ':' || units_parse_integer(rest + 1, &port) < 0 || port > UINT16_MAX))
		return -EINVAL;

	memset(address, 0, sizeof *address);
	if (bracketed) {
		address->ipv6.sin6_family = AF_INET6;
		address->ipv6.sin6_port = htons((uint16_t)port);
		return inet_pton(AF_INET6, host, &address->ipv6.sin6_addr) == 1 ? 0 : -EINVAL;
	}
	address->ipv4.sin_family = AF_INET;
	address->ipv4.sin_port = htons((uint16_t)port);
	const char *numeric = strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host;
	return inet_pton(AF_INET, numeric, &address->ipv4.sin_addr) == 1 ? 0 : -EINVAL;
}

struct address_text address_format(const union socket_address *address)
{
	struct address_text result;
	char host[INET6_ADDRSTRLEN] = "";
	if (address->any.sa_family == AF_INET6) {
		inet_ntop(AF_INET6, &address->ipv6.sin6_addr, host, sizeof host);
		TEXT_FORMAT(result.text, "[%s]:%u", host, ntohs(address->ipv6.sin6_port));
	} else {
		inet_ntop(AF_INET, &address->ipv4.sin_addr, host, sizeof host);
		TEXT_FORMAT(result.text, "%s:%u", host, ntohs(address->ipv4.sin_port));
	}
	return result;
}

bool address_is_loopback(const union socket_address *address)
{
	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&address->ipv6.sin6_addr);
	return ntohl(address->ipv4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}
