// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The RDMA devices and their IP addresses, which are matched as the kernel's CM matches them. */
#include <arpa/inet.h>
#include <glob.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

#include "tools/krping/host/devices.h"
#include "tools/krping/util/file.h"
#include "tools/krping/util/text.h"

#define MAC_DIGITS	12
#define GUID_DIGITS	16
#define IPOIB_DIGITS	40

static char *read_digits(const char *dir, const char *name)
{
	char *text = file_line(dir, name), *from, *to = text;

	for (from = text; *from; from++)
		if (*from != ':')
			*to++ = *from;
	*to = '\0';
	return text;
}

/* iWARP's GID starts with its interface's MAC, and an IPoIB address ends with the port's GUID. */
static bool gid_fits(const struct host *host, const char *port_dir, const char *interface)
{
	__autofree char *dir = text_new("%s%s", host->interfaces_dir, interface);
	__autofree char *hardware = read_digits(dir, "/address");
	__autofree char *gid = read_digits(port_dir, "/gids/0");

	if (strlen(hardware) == MAC_DIGITS && hardware[strspn(hardware, "0")])
		return starts_with(gid, hardware);
	if (strlen(hardware) == IPOIB_DIGITS && strlen(gid) == 2 * GUID_DIGITS)
		return !strcmp(hardware + IPOIB_DIGITS - GUID_DIGITS, gid + GUID_DIGITS);
	return false;
}

static bool numeric(const struct sockaddr *addr, char text[NI_MAXHOST])
{
	return addr && (addr->sa_family == AF_INET || addr->sa_family == AF_INET6) &&
	       !getnameinfo(addr, addr->sa_family == AF_INET ? sizeof(struct sockaddr_in) :
								sizeof(struct sockaddr_in6),
			    text, NI_MAXHOST, NULL, 0, NI_NUMERICHOST);
}

static unsigned int prefix_bits(const struct sockaddr *mask)
{
	const struct sockaddr_in6 *mask6 = (const struct sockaddr_in6 *)mask;
	unsigned int bits = 0;

	if (!mask)
		return 0;
	if (mask->sa_family == AF_INET)
		return __builtin_popcount(((const struct sockaddr_in *)mask)->sin_addr.s_addr);
	for (size_t i = 0; i < sizeof(mask6->sin6_addr); i++)
		bits += __builtin_popcount(mask6->sin6_addr.s6_addr[i]);
	return bits;
}

static void add_address(struct port *port, const struct ifaddrs *ifa, u32 interface)
{
	u32 known = port->addresses.count;
	char text[NI_MAXHOST];

	if (!numeric(ifa->ifa_addr, text) || !strtab_add_new(&port->addresses, text))
		return;
	port->subnets = grow(port->subnets, known, sizeof(*port->subnets));
	port->subnets[known] = (struct subnet){ prefix_bits(ifa->ifa_netmask), interface };
}

static void find_interfaces(const struct host *host, struct port *port, const struct ifaddrs *ifa)
{
	__autofree char *pattern = text_new("%s/gid_attrs/ndevs/*", port->dir);
	struct strtab named = {};
	glob_t gids = {};

	/* On RoCE each GID names its interface, which may be a VLAN or a bond. */
	glob(pattern, GLOB_NOSORT, NULL, &gids);
	for (size_t i = 0; i < gids.gl_pathc; i++)
		strtab_take(&named, file_line(gids.gl_pathv[i], ""));
	globfree(&gids);
	for (; ifa; ifa = ifa->ifa_next) {
		/* An IPv4 alias is called eth0:1. */
		__autofree char *name = must(strndup(ifa->ifa_name, strcspn(ifa->ifa_name, ":")));
		u32 interface;

		if (!strtab_has(&named, name) && !gid_fits(host, port->dir, name))
			continue;
		interface = strtab_add(&port->interfaces, name);
		if (ifa->ifa_flags & IFF_UP)
			add_address(port, ifa, interface);
	}
	strtab_free(&named);
}

static void add_port(const struct host *host, struct ports *ports, const char *port_dir,
		     const struct ifaddrs *ifa)
{
	const char *device = port_dir + strlen(host->devices_dir);
	__autofree char *state = file_line(port_dir, "/state");
	__autofree char *second = file_line(port_dir, "/../2/state");
	struct port *port;

	ports->all = grow(ports->all, ports->count, sizeof(*ports->all));
	port = &ports->all[ports->count++];
	port->device = must(strndup(device, strcspn(device, "/")));
	port->name = text_new("%s%s", port->device, *second ? strrchr(port_dir, '/') : "");
	port->active = strstr(state, "ACTIVE");
	port->dir = must(strdup(port_dir));
	find_interfaces(host, port, ifa);
}

struct ports host_list_ports(const struct host *host)
{
	__autofree char *pattern = text_new("%s*/ports/*", host->devices_dir);
	struct ports ports = {};
	struct ifaddrs *interfaces;
	glob_t dirs = {};

	if (getifaddrs(&interfaces))
		err(EXIT_USAGE, "cannot list the interfaces");
	glob(pattern, 0, NULL, &dirs);
	for (size_t i = 0; i < dirs.gl_pathc; i++)
		add_port(host, &ports, dirs.gl_pathv[i], interfaces);
	globfree(&dirs);
	freeifaddrs(interfaces);
	return ports;
}

/* RoCE has a GID for each IP address, with IPv4 mapped into IPv6. */
static bool gid_is_address(const char *gid_file, const struct port *port)
{
	__autofree char *line = file_line(gid_file, "");
	char text[INET6_ADDRSTRLEN];
	struct in6_addr gid;

	if (inet_pton(AF_INET6, line, &gid) != 1)
		return false;
	if (IN6_IS_ADDR_V4MAPPED(&gid))
		inet_ntop(AF_INET, &gid.s6_addr32[3], text, sizeof(text));
	else
		inet_ntop(AF_INET6, &gid, text, sizeof(text));
	return strtab_has(&port->addresses, text);
}

/* Whether more than the name of @interface, which other network namespaces use too, says so. */
bool port_owns(const struct host *host, const struct port *port, const char *interface)
{
	__autofree char *pattern = text_new("%s/gids/*", port->dir);
	bool owns = gid_fits(host, port->dir, interface);
	glob_t gids = {};

	glob(pattern, GLOB_NOSORT, NULL, &gids);
	for (size_t i = 0; i < gids.gl_pathc && !owns; i++)
		owns = gid_is_address(gids.gl_pathv[i], port);
	globfree(&gids);
	return owns;
}

/* Its best address in @family, or NULL. IPv4 comes first, and a link-local one last. */
const char *port_address(const struct port *port, int family)
{
	const char *best = NULL;
	int best_rank = 0;

	for (size_t i = 0; i < port->addresses.count; i++) {
		const char *address = port->addresses.texts[i];
		bool ipv6 = strchr(address, ':');
		int rank = !ipv6 ? 3 : strchr(address, '%') ? 1 : 2;

		if (rank > best_rank && family != (ipv6 ? AF_INET : AF_INET6)) {
			best = address;
			best_rank = rank;
		}
	}
	return best;
}

/* Whether the route to @address starts at one of @port's addresses. Nothing is sent. */
bool port_leads_to(const struct port *port, const char *address)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM };
	struct sockaddr_storage source;
	socklen_t len = sizeof(source);
	char text[NI_MAXHOST];
	struct addrinfo *info;
	bool found;
	int fd;

	if (getaddrinfo(address, NULL, &hints, &info))
		return false;
	fd = socket(info->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	found = fd >= 0 && !connect(fd, info->ai_addr, info->ai_addrlen) &&
		!getsockname(fd, (struct sockaddr *)&source, &len) &&
		numeric((struct sockaddr *)&source, text);
	if (fd >= 0)
		close(fd);
	freeaddrinfo(info);
	return found && strtab_has(&port->addresses, text);
}

void ports_free(struct ports *ports)
{
	for (size_t i = 0; i < ports->count; i++) {
		free(ports->all[i].device);
		free(ports->all[i].name);
		free(ports->all[i].dir);
		free(ports->all[i].subnets);
		strtab_free(&ports->all[i].interfaces);
		strtab_free(&ports->all[i].addresses);
	}
	free(ports->all);
}
