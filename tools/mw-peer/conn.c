// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One accepted connection and its queue pair. */
#include "tools/mw-peer/peer.h"

#define RNR_FOREVER	7

/* @conn takes over the caller's id. Post its receives, then accept. */
int conn_prepare(struct conn *conn, struct caller *caller, struct device *dev, struct ibv_pd *pd,
		 u32 depth)
{
	struct ibv_qp_init_attr attr = {
		.send_cq	= dev->cq,
		.recv_cq	= dev->cq,
		.cap		= { depth, depth, 1, 1 },
		.qp_type	= IBV_QPT_RC,
	};

	*conn = (struct conn){ .id = caller->id };
	caller->id = NULL;
	conn->id->context = conn;
	return rdma_create_qp(conn->id, pd, &attr) ? -errno : 0;
}

int conn_accept(struct conn *conn, const struct caller *caller, const struct device *dev)
{
	const struct ibv_device_attr *attr = &dev->attr;
	u8 greeting[KRPING_GREETING_LEN];
	struct rdma_conn_param param = {
		.private_data		= greeting,
		.private_data_len	= sizeof(greeting),
		.responder_resources	= min(caller->responder_resources, attr->max_qp_rd_atom),
		.initiator_depth	= min(caller->initiator_depth, attr->max_qp_init_rd_atom),
		.rnr_retry_count	= RNR_FOREVER,
	};

	krping_greeting_encode(&(struct krping_greeting){ .version = KRPING_VERSION }, greeting);
	return rdma_accept(conn->id, &param) ? -errno : 0;
}

int conn_post_recv(struct conn *conn, struct work *work, struct ibv_mr *mr, void *buf, u32 len)
{
	struct ibv_sge sge = { (uintptr_t)buf, len, mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = (uintptr_t)work, .sg_list = &sge, .num_sge = 1 }, *bad;

	work->done = false;
	return -ibv_post_recv(conn->id->qp, &wr, &bad);
}

/* Its completions may still be queued: call device_reap() before their struct work is reused. */
void conn_close(struct conn *conn)
{
	if (!conn->id)
		return;
	if (conn->id->qp) {
		if (!conn->ended)
			rdma_disconnect(conn->id);
		rdma_destroy_qp(conn->id);
	}
	rdma_destroy_id(conn->id);
	conn->id = NULL;
}
