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

/* The first line of a file, or "". */
static char *read_line(const char *dir, const char *name)
{
	__autofree char *path = text_new("%s%s", dir, name);
	char line[128];
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, sizeof(line), file))
		*line = '\0';
	if (file)
		fclose(file);
	return must(strndup(line, strcspn(line, "\n")));
}

static char *read_digits(const char *dir, const char *name)
{
	char *text = read_line(dir, name), *from, *to = text;

	for (from = text; *from; from++)
		if (*from != ':')
			*to++ = *from;
	*to = '\0';
	return text;
}

/* iWARP's GID starts with its interface's MAC, and an IPoIB address ends with the port's GUID. */
static bool gid_fits(const struct host *host, const char *port, const char *interface)
{
	__autofree char *dir = text_new("%s%s", host->interfaces_dir, interface);
	__autofree char *hardware = read_digits(dir, "/address");
	__autofree char *gid = read_digits(port, "/gids/0");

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

static struct pool addresses_of(const struct host *host, const char *port,
				const struct ifaddrs *ifa)
{
	__autofree char *pattern = text_new("%s/gid_attrs/ndevs/*", port);
	struct pool addresses = {}, named = {};
	char text[NI_MAXHOST];
	glob_t gids = {};
	size_t i;

	/* On RoCE each GID names its interface, which may be a VLAN or a bond. */
	glob(pattern, GLOB_NOSORT, NULL, &gids);
	for (i = 0; i < gids.gl_pathc; i++)
		pool_take(&named, read_line(gids.gl_pathv[i], ""));
	globfree(&gids);
	for (; ifa; ifa = ifa->ifa_next) {
		/* An IPv4 alias is called eth0:1. */
		__autofree char *name = must(strndup(ifa->ifa_name, strcspn(ifa->ifa_name, ":")));

		if ((ifa->ifa_flags & IFF_UP) && numeric(ifa->ifa_addr, text) &&
		    (pool_has(&named, name) || gid_fits(host, port, name)))
			pool_add(&addresses, text);
	}
	pool_free(&named);
	return addresses;
}

static void add_target(const struct host *host, struct targets *targets, const char *port,
		       const struct ifaddrs *ifa)
{
	const char *device = port + strlen(host->devices_dir);
	__autofree char *state = read_line(port, "/state");
	__autofree char *second = read_line(port, "/../2/state");
	struct target *target;

	targets->all = grow(targets->all, targets->count, sizeof(*targets->all));
	target = &targets->all[targets->count++];
	target->device = must(strndup(device, strcspn(device, "/")));
	target->name = text_new("%s%s", target->device, *second ? strrchr(port, '/') : "");
	target->active = strstr(state, "ACTIVE");
	target->addresses = addresses_of(host, port, ifa);
}

struct targets host_list_targets(const struct host *host)
{
	__autofree char *pattern = text_new("%s*/ports/*", host->devices_dir);
	struct targets targets = {};
	struct ifaddrs *interfaces;
	glob_t ports = {};
	size_t i;

	if (getifaddrs(&interfaces))
		err(EXIT_USAGE, "cannot list the interfaces");
	glob(pattern, 0, NULL, &ports);
	for (i = 0; i < ports.gl_pathc; i++)
		add_target(host, &targets, ports.gl_pathv[i], interfaces);
	globfree(&ports);
	freeifaddrs(interfaces);
	return targets;
}

/* Its best address in @family, or NULL. IPv4 comes first, and a link-local one last. */
const char *target_address(const struct target *target, int family)
{
	const char *best = NULL;
	int best_rank = 0;
	size_t i;

	for (i = 0; i < target->addresses.count; i++) {
		const char *address = target->addresses.texts[i];
		bool ipv6 = strchr(address, ':');
		int rank = !ipv6 ? 3 : strchr(address, '%') ? 1 : 2;

		if (rank > best_rank && family != (ipv6 ? AF_INET : AF_INET6)) {
			best = address;
			best_rank = rank;
		}
	}
	return best;
}

/* Whether the route to @address starts at one of @target's addresses. Nothing is sent. */
bool target_leads_to(const struct target *target, const char *address)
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
	return found && pool_has(&target->addresses, text);
}

void targets_free(struct targets *targets)
{
	size_t i;

	for (i = 0; i < targets->count; i++) {
		free(targets->all[i].device);
		free(targets->all[i].name);
		pool_free(&targets->all[i].addresses);
	}
	free(targets->all);
}
