/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_DEVICES_H
#define KRPING_CLI_DEVICES_H

#include "tools/krping/host/host.h"
#include "tools/krping/util/pool.h"

/* A target is one port of an RDMA device. */
struct target {
	char *device;
	char *name;		/* the device's, or DEVICE/PORT if it has several */
	bool active;
	struct pool addresses;
};

struct targets {
	struct target *all;
	size_t count;
};

struct targets host_list_targets(const struct host *host);
const char *target_address(const struct target *target, int family);
bool target_leads_to(const struct target *target, const char *address);
void targets_free(struct targets *targets);

#endif
