/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_DEVICES_H
#define KRPING_CLI_DEVICES_H

#include "tools/krping/records/record.h"

/* A target is one port of an RDMA device. */
struct target {
	char *device;
	char *name;		/* the device's, or DEVICE/PORT if it has several */
	bool active;
	struct json_object *addresses;	/* a list of strings */
};

struct targets {
	struct target *all;
	size_t count;
};

struct targets targets_find(void);
const char *target_address(const struct target *target, int family);
bool target_has(const struct target *target, const char *address);
char *source_towards(const char *address);
void targets_free(struct targets *targets);

#endif
