/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CAUSE_H
#define KRPING_CLI_CAUSE_H

#include "tools/krping/records/record.h"

struct cpu_use {
	double elapsed_ns, threads_ns, host_ns, cpus;
};

/* Sums over the rounds of one run. */
struct cause {
	double stall_ns, link_bits_per_s, mtu, polled, events;
	struct cpu_use cpu[2];		/* of the client and the server */
	struct json_object *counters;
};

void cause_add(struct cause *cause, struct json_object *record);
void cause_print(struct cause *cause);

#endif
