/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The floor for "make bench": bare verbs between two ends on one host, with no checks. */
#ifndef KRPING_FLOOR_H
#define KRPING_FLOOR_H

#include <linux/sizes.h>
#include <rdma/rdma_cm.h>

#define FLOOR_BYTES	SZ_64K		/* of the sink, and of the source that follows it */
#define FLOOR_SENDS	128
#define FLOOR_RECVS	512
#define FLOOR_PATIENCE	(30 * HZ)

struct floor_end {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *send_cq, *recv_cq;
	struct ib_mr *mr;
	struct completion answered, completed;
	struct floor_end *peer;
	u8 *buf;
};

struct floor_link {
	struct floor_end client, server;
	struct rdma_cm_id *listener;
};

int floor_connect(struct floor_link *link, __be32 addr);
void floor_disconnect(struct floor_link *link);
int floor_post_recvs(struct floor_end *end, int n);

#endif
