// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Addresses as a user gives them: ports, and host names, which the module cannot look up. */
#include <arpa/inet.h>
#include <netdb.h>

#include "lib/address.h"
#include "tools/krping/cmd/resolve.h"
#include "tools/krping/records/settings.h"

static const char * const address_items[] = { "addr", "addr6", "src", NULL };

/* A mistyped number is for the module to refuse: the resolver takes 10.1.2 for 10.1.0.2. */
static bool is_name(const char *host)
{
	struct in_addr number;

	return host[strspn(host, "0123456789.")] && !strpbrk(host, ":/%") &&
	       !inet_aton(host, &number);
}

static bool is_loopback(const struct sockaddr *addr)
{
	if (addr->sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)addr)->sin6_addr);
	return ntohl(((const struct sockaddr_in *)addr)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

/* Returns a numeric address, or @host if it is no name. An unknown one ends the program. */
char *resolve_host(const char *host, int family)
{
	const struct addrinfo hints = { .ai_family = family, .ai_socktype = SOCK_STREAM };
	struct addrinfo *all, *one;
	char text[NI_MAXHOST];
	int error;

	if (!is_name(host))
		return must(strdup(host));
	error = getaddrinfo(host, NULL, &hints, &all);
	if (error)
		errx(EXIT_USAGE, "cannot resolve \"%s\": %s", host, gai_strerror(error));
	/* A host's own name often has 127.0.1.1 too, which leads to no RDMA device. */
	for (one = all; one && is_loopback(one->ai_addr); one = one->ai_next)
		;
	if (!one)
		errx(EXIT_USAGE, "%s is on no RDMA interface, only on the loopback one; %s", host,
		     "give the address of one, or write \"loopback,dev=DEVICE\"");
	error = getnameinfo(one->ai_addr, one->ai_addrlen, text, sizeof(text), NULL, 0,
			    NI_NUMERICHOST);
	freeaddrinfo(all);
	if (error)
		errx(EXIT_USAGE, "cannot resolve \"%s\": %s", host, gai_strerror(error));
	return must(strdup(text));
}

/* @address may have a port. */
static int family_of(const char *address)
{
	__autofree char *copy = must(strdup(address));
	char *host = copy;

	krping_split_port(&host);
	if (!*host || is_name(host))
		return AF_UNSPEC;
	return strchr(host, ':') ? AF_INET6 : AF_INET;
}

/* Both addresses must be of one family, so whichever is known first decides. */
static int family_asked(const char *line)
{
	struct json_object *items = items_parse(line);
	int family = AF_UNSPEC, i;

	for (i = 0; address_items[i] && !family; i++)
		family = family_of(string_of(items, address_items[i]));
	if (!family && member(items, "addr6"))
		family = AF_INET6;
	json_object_put(items);
	return family;
}

/* All else stays as it was typed, since a refusal quotes it. */
char *resolve_command(const char *line)
{
	__autofree char *copy = must(strdup(line));
	char *rest = copy, *item, *resolved = NULL;
	int family = family_asked(line);

	while ((item = strsep(&rest, ","))) {
		__autofree char *name = item_name(item), *value = item_value(item);
		char *host = value;
		const char *port = krping_split_port(&host);

		if (among(name, address_items) && is_name(host)) {
			__autofree char *address = resolve_host(host, family);

			family = family_of(address);
			text_add(&resolved, ",", port ? "%s=[%s]:%s" : "%s=%s", name, address,
				 port);
		} else {
			text_add(&resolved, ",", "%s", item);
		}
	}
	return resolved;
}

unsigned int parse_port(const char *text)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (*end || !value || value > U16_MAX)
		errx(EXIT_USAGE, "--port takes 1 to %u, not \"%s\"", U16_MAX, text);
	return value;
}
