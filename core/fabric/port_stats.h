/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_PORT_STATS_H
#define KRPING_CORE_FABRIC_PORT_STATS_H

#include <rdma/ib_mad.h>

#define KRPING_PORT_COUNTERS	13

/* A port, and room to ask its performance agent. */
struct krping_port {
	struct ib_device *ib;
	u32 number;
	struct net *net;
	int ifindex;
	struct ib_mad question, answer;
};

extern const char * const krping_port_counter_names[KRPING_PORT_COUNTERS];

void krping_port_stats_read(struct krping_port *port, u64 *values);

#endif
