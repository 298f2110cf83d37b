// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* All that happens off the clock: connections, queues and buffers. */
#include "core/task/resource.h"
#include "modes/txn/txn.h"

static struct krping_shape shape_of(const struct txn *txn)
{
	const struct txn_plan *plan = &txn->plan;
	const struct krping_session *s = txn->s;
	u32 len = plan->transfer_len[0];
	struct krping_shape shape = {
		/* A step may invalidate one key and register another. */
		.send = plan->depth * TXN_STEP_REQUESTS * plan->steps,
		.recv = plan->depth * (s->client ? plan->replies : plan->sends),
		.send_sge = 1, .recv_sge = 1,
	};

	if (!plan->storage)
		return shape;
	shape.send = plan->depth * TXN_IO_REQUESTS;
	if (s->client || !len)
		return shape;
	shape.send = plan->depth * (txn_rw_requests(s->limits, len) + 1);
	shape.send_sge = txn_rw_segments(s->limits, len);
	shape.rdma_ctxs = plan->depth * rdma_rw_mr_factor(s->path.ib, s->path.port,
							  DIV_ROUND_UP(len, PAGE_SIZE));
	return shape;
}

static int create_pools(struct txn_queue *queue)
{
	const struct txn_plan *plan = &queue->txn->plan;
	struct krping_session *s = queue->txn->s;
	u32 trailer = plan->tagged ? sizeof(struct txn_trailer) : 0;
	u32 send_len = plan->send_len + TXN_KEYS_MOST + trailer;
	u32 reply_len = max(plan->reply_len + trailer, 1U);
	u32 sends = plan->depth * plan->sends, replies = plan->depth * plan->replies;
	/* Some drivers refuse a SEND_WITH_INV whose source lacks the right that a DMA key has. */
	int access = s->opts.server_inv ? IB_ACCESS_LOCAL_WRITE : 0;
	bool client = s->client;
	int err;

	err = krping_pool_create(&queue->out, s, queue->conn, client ? sends : replies,
				 client ? send_len : reply_len, access, false);
	if (err)
		return err;
	return krping_pool_create(&queue->in, s, queue->conn, client ? replies : sends,
				  client ? reply_len : send_len, IB_ACCESS_LOCAL_WRITE, false);
}

static int equip(struct txn_queue *queue)
{
	const struct txn_plan *plan = &queue->txn->plan;
	struct krping_session *s = queue->txn->s;
	struct txn_wr *wrs;
	u32 tag;

	queue->commands = krping_alloc(&s->worker, plan->depth * sizeof(*queue->commands));
	wrs = krping_alloc(&s->worker, array3_size(plan->depth, plan->steps, sizeof(*wrs)));
	if (!wrs || create_pools(queue))
		return krping_error(&s->worker);
	for (tag = 0; tag < plan->depth; tag++) {
		queue->commands[tag].queue = queue;
		queue->commands[tag].tag = tag;
		queue->commands[tag].wrs = wrs + tag * plan->steps;
	}
	return s->client ? txn_client_open(queue) : txn_server_equip(queue);
}

static int setup_thread(struct txn *txn, u32 index)
{
	struct krping_plan plan = { .shape = shape_of(txn) };
	struct krping_session *s = txn->s;
	struct krping_worker *w = &s->worker;
	u32 qps = s->opts.qps, i;
	struct txn_thread *self = krping_alloc(w, struct_size(self, queues, qps));

	if (!self)
		return krping_error(w);
	self->txn = txn;
	self->thread = &txn->group->threads[index];
	self->thread->context = self;
	INIT_LIST_HEAD(&self->ready);
	INIT_LIST_HEAD(&self->free);
	INIT_LIST_HEAD(&self->unposted);
	if (s->client)
		plan.cq = krping_tracked_cq(w, s->path.ib, s->opts.cq, &plan.shape, qps, 0);
	else
		plan.cq = txn_server_cq(self, &plan.shape);
	self->thread->cq = plan.cq;
	for (i = 0; i < qps && !krping_error(w); i++) {
		struct txn_queue *queue = &self->queues[i];

		queue->txn = txn;
		queue->thread = self;
		queue->key = krping_mix(s->opts.seed, index * qps + i);
		queue->conn = krping_connect(s, &plan);
		if (queue->conn)
			equip(queue);
	}
	if (s->client || txn_server_guard(self))
		return krping_error(w);
	for (i = 0; i < qps && !krping_error(w); i++)
		txn_server_open(&self->queues[i]);
	return krping_error(w);
}

static u64 memory_cost(const struct txn *txn)
{
	const struct txn_plan *plan = &txn->plan;
	u64 each = (u64)plan->sends * plan->send_len + (u64)plan->replies * plan->reply_len;
	u32 i;

	for (i = 0; i < plan->transfers; i++)
		each += plan->transfer_len[i];
	return each * plan->depth * txn->s->opts.threads * txn->s->opts.qps;
}

int txn_run(struct krping_session *s)
{
	struct krping_phase_ops ops = { .thread = s->client ? txn_client_loop : txn_server_loop };
	struct txn *txn = krping_alloc(&s->worker, sizeof(*txn));
	struct krping_load load = { .meters = s->opts.threads };
	int err;
	u32 i;

	if (!txn)
		return krping_error(&s->worker);
	txn->s = s;
	txn->validate = s->opts.validate;
	txn->ramp = krping_peer_has(s, KRPING_RAMPS);
	txn_make_plan(&txn->plan, &s->opts, !s->opts.ops.n);
	txn->mover = txn->plan.storage ? &txn_by_rdma_rw : &txn_by_payloads;
	load.op_bytes = txn->plan.mean_bytes;
	load.several_qps = s->opts.threads * s->opts.qps > 1;
	load.one_by_one = txn->plan.depth * s->opts.qps == 1;
	if (s->client) {
		load.drivers = load.meters;
		load.samples = txn->plan.storage ? KRPING_KINDS : 1;
	}
	txn->group = krping_threads_create(s, &load, KRPING_PROMPT);
	err = txn->group ? krping_check_memory(&s->worker, memory_cost(txn)) :
			   krping_error(&s->worker);
	for (i = 0; i < load.meters && !err; i++)
		err = setup_thread(txn, i);
	if (err)
		return err;
	return krping_threads_run(txn->group, &ops);
}
