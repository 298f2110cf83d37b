/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_DEVICES_H
#define KRPING_CLI_DEVICES_H

#include "tools/krping/host/host.h"
#include "tools/krping/util/strtab.h"

/* One port of an RDMA device. */
struct port {
	char *device;
	char *name;		/* the device's, or DEVICE/PORT if it has several */
	char *dir;		/* in sysfs */
	bool active;
	struct strtab interfaces, addresses;
	struct subnet {
		unsigned int bits;
		u32 interface;	/* a number in @interfaces */
	} *subnets;		/* of each address */
};

struct ports {
	struct port *all;
	size_t count;
};

struct ports host_list_ports(const struct host *host);
bool port_owns(const struct host *host, const struct port *port, const char *interface);
const char *port_address(const struct port *port, int family);
bool port_leads_to(const struct port *port, const char *address);
void ports_free(struct ports *ports);

#endif
