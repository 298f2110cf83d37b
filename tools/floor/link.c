// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making and ending the connection. It is for soft devices, whose addresses are pointers. */
#include "floor.h"

static int on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct floor_end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		end->id = id;
	complete(&end->answered);
	return 0;
}

static void on_completion(struct ib_cq *cq, void *context)
{
	complete(&((struct floor_end *)context)->completed);
}

static int await(struct completion *done)
{
	return wait_for_completion_timeout(done, FLOOR_PATIENCE) ? 0 : -ETIMEDOUT;
}

int floor_post_recvs(struct floor_end *end, int n)
{
	struct ib_sge sge = { (uintptr_t)end->buf, FLOOR_BYTES, end->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .sg_list = &sge, .num_sge = 1 };
	int err = 0;

	while (n-- > 0 && !err)
		err = ib_post_recv(end->id->qp, &wr, NULL);
	return err;
}

static int create_queues(struct floor_end *end)
{
	struct ib_cq_init_attr cq = { .cqe = 2 * FLOOR_RECVS };
	struct ib_qp_init_attr qp = {
		.cap = { FLOOR_SENDS + 1, FLOOR_RECVS, 1, 1 },
		.qp_type = IB_QPT_RC, .sq_sig_type = IB_SIGNAL_REQ_WR,
	};
	struct ib_device *ib = end->id->device;
	int err;

	if (!ib || !ib_uses_virt_dma(ib))
		return -ENODEV;
	end->buf = kzalloc(2 * FLOOR_BYTES, GFP_KERNEL);
	end->pd = ib_alloc_pd(ib, 0);
	end->send_cq = ib_create_cq(ib, on_completion, NULL, end, &cq);
	end->recv_cq = ib_create_cq(ib, on_completion, NULL, end, &cq);
	if (!end->buf || IS_ERR(end->pd) || IS_ERR(end->send_cq) || IS_ERR(end->recv_cq))
		return -ENOMEM;
	qp.send_cq = end->send_cq;
	qp.recv_cq = end->recv_cq;
	err = rdma_create_qp(end->id, end->pd, &qp);
	if (err)
		return err;
	return floor_post_recvs(end, FLOOR_RECVS);
}

static int register_buffer(struct floor_end *end)
{
	struct ib_reg_wr reg = {
		.wr	= { .opcode = IB_WR_REG_MR, .send_flags = IB_SEND_SIGNALED },
		.access	= IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ,
	};
	struct scatterlist sg;
	struct ib_wc wc;
	int err;

	end->mr = ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, 2 * FLOOR_BYTES / PAGE_SIZE + 1);
	if (IS_ERR(end->mr))
		return PTR_ERR(end->mr);
	sg_init_one(&sg, end->buf, 2 * FLOOR_BYTES);
	sg_dma_address(&sg) = (uintptr_t)end->buf;
	sg_dma_len(&sg) = sg.length;
	if (ib_map_mr_sg(end->mr, &sg, 1, NULL, PAGE_SIZE) != 1)
		return -EIO;
	reg.mr = end->mr;
	reg.key = end->mr->rkey;
	ib_req_notify_cq(end->send_cq, IB_CQ_NEXT_COMP);
	err = ib_post_send(end->id->qp, &reg.wr, NULL);
	if (!err)
		err = await(&end->completed);
	if (!err && (ib_poll_cq(end->send_cq, 1, &wc) != 1 || wc.status))
		err = -EIO;
	return err;
}

static int create_id(struct rdma_cm_id **id, struct floor_end *end, struct floor_end *peer)
{
	init_completion(&end->answered);
	init_completion(&end->completed);
	end->peer = peer;
	*id = rdma_create_id(&init_net, on_cm_event, end, RDMA_PS_TCP, IB_QPT_RC);
	return PTR_ERR_OR_ZERO(*id);
}

static int dial(struct floor_link *link, struct sockaddr *to, struct rdma_conn_param *param)
{
	struct floor_end *client = &link->client;
	int err = rdma_resolve_addr(client->id, NULL, to, 2000);

	if (!err)
		err = await(&client->answered);
	if (!err)
		err = rdma_resolve_route(client->id, 2000);
	if (!err)
		err = await(&client->answered);
	if (!err)
		err = create_queues(client);
	if (err)
		return err;
	return rdma_connect(client->id, param);
}

static int answer(struct floor_end *server, struct rdma_conn_param *param)
{
	int err = await(&server->answered);

	if (!err)
		err = create_queues(server);
	if (err)
		return err;
	rdma_lock_handler(server->id);
	err = rdma_accept(server->id, param);
	rdma_unlock_handler(server->id);
	if (!err)
		err = await(&server->peer->answered);
	if (err)
		return err;
	return await(&server->answered);
}

/* @link is zeroed. Call floor_disconnect() whatever this returns. */
int floor_connect(struct floor_link *link, __be32 addr)
{
	struct rdma_conn_param param = {
		.responder_resources = 16, .initiator_depth = 16,
		.retry_count = 6, .rnr_retry_count = 7,
	};
	static u16 port = 20000;
	struct sockaddr_in sin = { AF_INET, htons(++port), { addr } };
	int err = create_id(&link->listener, &link->server, &link->client);

	if (!err)
		err = create_id(&link->client.id, &link->client, &link->server);
	if (!err)
		err = rdma_bind_addr(link->listener, (struct sockaddr *)&sin);
	if (!err)
		err = rdma_listen(link->listener, 1);
	if (!err)
		err = dial(link, (struct sockaddr *)&sin, &param);
	if (!err)
		err = answer(&link->server, &param);
	if (!err)
		err = register_buffer(&link->client);
	if (err)
		return err;
	return register_buffer(&link->server);
}

static void close_end(struct floor_end *end)
{
	struct ib_qp *qp;

	if (IS_ERR_OR_NULL(end->id))
		return;
	qp = end->id->qp;
	rdma_destroy_id(end->id);
	if (qp)
		ib_destroy_qp(qp);
	/* rxe of Linux 6.1 may still be raising an event. */
	synchronize_rcu();
	if (!IS_ERR_OR_NULL(end->mr))
		ib_dereg_mr(end->mr);
	if (!IS_ERR_OR_NULL(end->send_cq))
		ib_destroy_cq(end->send_cq);
	if (!IS_ERR_OR_NULL(end->recv_cq))
		ib_destroy_cq(end->recv_cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	kfree(end->buf);
}

void floor_disconnect(struct floor_link *link)
{
	if (!IS_ERR_OR_NULL(link->client.id))
		rdma_disconnect(link->client.id);
	if (!IS_ERR_OR_NULL(link->listener))
		rdma_destroy_id(link->listener);
	close_end(&link->client);
	close_end(&link->server);
}
