// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * test=txn: a scripted transaction, as in storage. The client issues each send, and the
 * server the reads, writes and replies. Every endpoint has one transaction in flight.
 */
#include "core/task/resource.h"
#include "modes/common/payload.h"
#include "modes/common/pool.h"
#include "modes/common/threads.h"
#include "modes/modes.h"

/* The script, with an empty send before it and an empty reply after it if it lacks them. */
#define MAX_STEPS	(KRPING_MAX_OPS + 2)
#define KEYS_MOST	(KRPING_MAX_OPS * sizeof(struct krping_advert))

struct step {
	enum krping_txn_op op;
	u32 len;
	u32 index;		/* among the sends, among the replies, or among the transfers */
};

struct endpoint {
	struct txn *txn;
	struct txn_thread *thread;
	struct krping_conn *conn;
	struct list_head ready;
	u64 key, n, started;
	u64 first;		/* the value of n when the clock started */
	u32 step;
	u32 taken;		/* receives */
	bool reading;
	bool replying;		/* it waits for the last transaction's reply to complete */
	struct krping_pool out, in;
	struct krping_payload *payloads;
	struct krping_advert *keys;	/* the server's copy */
};

struct txn_thread {
	struct krping_thread *thread;
	struct list_head ready;
	u32 busy;
	struct endpoint endpoints[];
};

struct txn {
	struct krping_session *s;
	struct step steps[MAX_STEPS];
	u32 nr_steps, sends, replies, transfers;
	u32 longest_send, longest_reply;
	u64 bytes;
	struct krping_threads *group;
};

static int txn_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		    struct seq_buf *why)
{
	static const struct krping_list nvme_read = {
		6, { KRPING_TXN_SEND, 64, KRPING_TXN_WRITE, SZ_4K, KRPING_TXN_REPLY, 16 }
	};
	int err = krping_payload_tune(opts, limits, why);
	u32 i, most;

	if (!err && opts->read_inv)
		err = krping_needs(limits[KRPING_LIMIT_READ_INV], "READ_WITH_INV", why);
	if (!opts->ops.n)
		opts->ops = nvme_read;
	krping_threads_defaults(opts, 4);
	for (i = 0; i < opts->ops.n && !err; i += 2) {
		most = min(krping_payload_most(opts, limits), limits[KRPING_LIMIT_MSG_BYTES]);
		if (opts->ops.v[i] == KRPING_TXN_SEND)
			most -= KEYS_MOST;
		err = krping_within("ops", opts->ops.v[i + 1], most, why);
	}
	return err;
}

static bool is_transfer(const struct step *step)
{
	return step->op == KRPING_TXN_READ || step->op == KRPING_TXN_WRITE;
}

static void add_step(struct txn *txn, enum krping_txn_op op, u32 len)
{
	struct step *step = &txn->steps[txn->nr_steps++];

	*step = (struct step){ op, len };
	txn->bytes += len;
	if (op == KRPING_TXN_SEND) {
		step->index = txn->sends++;
		txn->longest_send = max(txn->longest_send, len);
	} else if (op == KRPING_TXN_REPLY) {
		step->index = txn->replies++;
		txn->longest_reply = max(txn->longest_reply, len);
	} else {
		step->index = txn->transfers++;
	}
}

static void read_script(struct txn *txn, const struct krping_list *ops)
{
	u32 i;

	if (ops->v[0] != KRPING_TXN_SEND)
		add_step(txn, KRPING_TXN_SEND, 0);
	for (i = 0; i < ops->n; i += 2)
		add_step(txn, ops->v[i], ops->v[i + 1]);
	if (ops->v[ops->n - 2] != KRPING_TXN_REPLY)
		add_step(txn, KRPING_TXN_REPLY, 0);
}

/* The first send carries the transaction's keys after its payload. */
static u32 wire_len(const struct txn *txn, const struct step *step)
{
	return step->len + (step == txn->steps ? txn->transfers * sizeof(struct krping_advert) : 0);
}

static struct krping_pattern pattern_of(const struct endpoint *e, const struct step *step)
{
	return krping_noise(krping_mix(e->key, e->n * MAX_STEPS + (step - e->txn->steps)));
}

static struct krping_worker *worker(const struct endpoint *e)
{
	return e->conn->cq->owner;
}

static void count(struct endpoint *e, enum krping_counter counter, const struct step *step)
{
	if (e->txn->group->timed)
		krping_count(e->txn->s, counter, step->len, 1);
}

static void on_done(struct krping_queue *queue, u64 cookie, const struct ib_wc *wc)
{
	struct endpoint *e = queue->context;

	if (list_empty(&e->ready) && (queue->recv || e->reading || e->replying))
		list_add_tail(&e->ready, &e->thread->ready);
}

static int post_recv(struct endpoint *e, u32 index)
{
	struct ib_sge sge = krping_slice_sge(&e->in.slices[index], e->in.len);

	return krping_post_recv(e->conn, &e->conn->rq, index, &sge, 1);
}

static void prepare_payload(struct endpoint *e, const struct step *step, bool sink)
{
	struct krping_pattern pattern = pattern_of(e, step);

	krping_payload_move(&e->payloads[step->index], pattern.key >> (e->txn->s->client ? 0 : 32));
	if (e->txn->s->opts.validate)
		krping_slice_fill(&e->payloads[step->index].slice, step->len,
				  krping_flip(pattern, sink));
}

static int check_payload(struct endpoint *e, const struct step *step, const char *name)
{
	if (!e->txn->s->opts.validate)
		return 0;
	return krping_slice_check(worker(e), &e->payloads[step->index].slice, step->len,
				  pattern_of(e, step), name, e->n);
}

/* Open the client's buffers, and write their keys behind the first send's payload. */
static int advertise(struct endpoint *e, struct krping_chain *chain)
{
	const struct txn *txn = e->txn;
	const struct krping_slice *slice = e->out.slices;
	size_t keys = slice->offset + txn->steps->len;
	const struct step *step;
	int err = 0;

	for (step = txn->steps; step < txn->steps + txn->nr_steps && !err; step++) {
		struct krping_payload *payload = &e->payloads[step->index];
		struct krping_advert advert;

		if (!is_transfer(step))
			continue;
		prepare_payload(e, step, step->op == KRPING_TXN_WRITE);
		err = krping_payload_open(payload, payload->uses, chain);
		advert = krping_advert(payload->sge.addr, payload->slice.rkey, step->len);
		krping_buf_write(slice->buf, keys + step->index * sizeof(advert), &advert,
				 sizeof(advert));
	}
	return err;
}

static bool is_last(const struct txn *txn, const struct step *step)
{
	return step == txn->steps + txn->nr_steps - 1;
}

/* With server_inv, the last reply ends the first key. */
static bool invalidates(const struct txn *txn, const struct step *step)
{
	return txn->s->opts.server_inv && txn->transfers && is_last(txn, step);
}

static int send_message(struct endpoint *e, const struct step *step)
{
	const struct krping_slice *slice = &e->out.slices[step->index];
	struct ib_sge sge = krping_slice_sge(slice, wire_len(e->txn, step));
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = !!sge.length };
	struct krping_chain chain = {};
	int err = 0;

	if (e->txn->s->opts.validate)
		krping_slice_fill(slice, step->len, pattern_of(e, step));
	if (step == e->txn->steps)
		err = advertise(e, &chain);
	if (invalidates(e->txn, step)) {
		wr.opcode = IB_WR_SEND_WITH_INV;
		wr.ex.invalidate_rkey = be32_to_cpu(e->keys->rkey);
	}
	if (step == e->txn->steps || is_last(e->txn, step))
		wr.send_flags = IB_SEND_SIGNALED;
	krping_chain_add(&chain, &wr);
	count(e, KRPING_SENDS, step);
	if (err)
		return err;
	return krping_post(e->conn, chain.first);
}

static int take_message(struct endpoint *e, const struct step *step)
{
	const struct krping_slot *slot = &e->conn->rq.slots[step->index];
	const struct krping_slice *slice = &e->in.slices[step->index];
	const struct txn *txn = e->txn;
	int err = 0;

	e->taken++;
	if (slot->pending || slot->byte_len != wire_len(txn, step))
		return krping_fail(worker(e), -EBADMSG,
				   "a message of transaction %llu came out of order, or not with %u bytes",
				   e->n, wire_len(txn, step));
	if (invalidates(txn, step)) {
		if (!(slot->wc_flags & IB_WC_WITH_INVALIDATE) ||
		    slot->invalidated != e->payloads->slice.rkey)
			return krping_fail(worker(e), -EIO,
					   "the reply's completion does not name key %#x",
					   e->payloads->slice.rkey);
		krping_payload_invalidated(e->payloads);
	}
	if (step == txn->steps)
		krping_buf_read(slice->buf, slice->offset + step->len, e->keys,
				txn->transfers * sizeof(*e->keys));
	if (txn->s->opts.validate)
		err = krping_slice_check(worker(e), slice, step->len, pattern_of(e, step),
					 "a transaction's message", e->n);
	count(e, KRPING_RECVS, step);
	if (err)
		return err;
	return post_recv(e, step->index);
}

static int transfer(struct endpoint *e, const struct step *step)
{
	struct krping_payload *payload = &e->payloads[step->index];
	bool read = step->op == KRPING_TXN_READ;
	struct ib_rdma_wr wr = {
		.wr = {
			.opcode		= read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE,
			.send_flags	= read ? IB_SEND_SIGNALED : 0,
			.sg_list	= &payload->sge,
			.num_sge	= 1,
		},
		.remote_addr	= be64_to_cpu(e->keys[step->index].addr),
		.rkey		= be32_to_cpu(e->keys[step->index].rkey),
	};
	struct krping_chain chain = {};
	int err;

	prepare_payload(e, step, read);
	err = krping_payload_open(payload, payload->uses, &chain);
	if (read && e->txn->s->opts.read_inv) {
		wr.wr.opcode = IB_WR_RDMA_READ_WITH_INV;
		wr.wr.ex.invalidate_rkey = payload->sge.lkey;
		krping_payload_invalidated(payload);
	}
	krping_chain_add(&chain, &wr.wr);
	count(e, read ? KRPING_READS : KRPING_WRITES, step);
	e->reading = read;
	if (err)
		return err;
	return krping_post(e->conn, chain.first);
}

/* Do this end's part of @step. Returns -EINPROGRESS if that has to wait for a completion. */
static int take_step(struct endpoint *e, const struct step *step)
{
	bool client = e->txn->s->client;
	int err;

	if (!is_transfer(step)) {
		if (step->op == (client ? KRPING_TXN_SEND : KRPING_TXN_REPLY))
			return send_message(e, step);
		if (e->taken == e->conn->rq.done)
			return -EINPROGRESS;
		/* The last transaction's WRITEs must be over before their keys end. */
		e->replying = step == e->txn->steps && !krping_idle(&e->conn->sq);
		return e->replying ? -EINPROGRESS : take_message(e, step);
	}
	if (client)
		return 0;
	err = e->reading ? 0 : transfer(e, step);
	if (err || !e->reading)
		return err;
	if (!krping_idle(&e->conn->sq))
		return -EINPROGRESS;
	e->reading = false;
	return check_payload(e, step, "the data that the server read");
}

/* Returns 1 if the endpoint has done its last. */
static int finish(struct endpoint *e)
{
	struct krping_thread *thread = e->thread->thread;
	const struct txn *txn = e->txn;
	const struct step *step;
	u64 now = ktime_get_ns();
	int err = 0;

	for (step = txn->steps; step < txn->steps + txn->nr_steps && !err; step++)
		if (is_transfer(step))
			err = check_payload(e, step,
					    step->op == KRPING_TXN_WRITE ?
						    "the data that the server wrote" :
						    "the client's source");
	if (err)
		return err;
	krping_hist_add(thread->hist, now - e->started);
	e->started = now;
	krping_stats_until(&thread->stats, now);
	thread->stats.iters++;
	thread->stats.bytes += txn->bytes;
	return krping_stop_at(&thread->stop, e->n + 1 - e->first, now);
}

/* Go on until the endpoint has to wait, or has had its turn. */
static int advance(struct endpoint *e)
{
	struct krping_thread *thread = e->thread->thread;
	const struct txn *txn = e->txn;
	int ret = 0;

	list_del_init(&e->ready);
	for (; e->step < txn->nr_steps; e->step++) {
		ret = take_step(e, &txn->steps[e->step]);
		if (ret)
			return ret == -EINPROGRESS ? 0 : ret;
	}
	if (txn->s->client) {
		ret = finish(e);
	} else {
		thread->answered++;
		thread->answered_bytes += txn->bytes;
	}
	e->n++;
	e->step = 0;
	if (ret > 0) {
		list_del_init(&e->ready);
		e->thread->busy--;
	} else if (list_empty(&e->ready)) {
		list_add_tail(&e->ready, &e->thread->ready);
	}
	return min(ret, 0);
}

/* The client has been driven only when it has had every reply. */
static bool over(struct txn_thread *self)
{
	const struct krping_threads *group = self->thread->group;

	return group->s->client ? !self->busy : krping_threads_settled(group);
}

static int txn_loop(struct krping_thread *thread)
{
	struct txn_thread *self = thread->context;
	struct krping_session *s = thread->group->s;
	struct endpoint *e;
	int err = 0;

	if (s->client) {
		krping_thread_start(thread);
		self->busy = s->opts.qps;
		for (e = self->endpoints; e < self->endpoints + s->opts.qps; e++) {
			e->first = e->n;
			e->started = thread->stats.start_ns;
			list_move_tail(&e->ready, &self->ready);
		}
	} else {
		krping_thread_driven(thread);
	}
	while (!err && !over(self)) {
		err = krping_wait(&thread->worker, !list_empty(&self->ready) || over(self),
				  "the next step of a transaction");
		if (!err && !list_empty(&self->ready))
			err = advance(list_first_entry(&self->ready, struct endpoint, ready));
	}
	return err;
}

static int equip(struct endpoint *e)
{
	static const unsigned int uses[][2] = {
		[KRPING_TXN_READ]	= { KRPING_OUR_SINK, KRPING_PEER_READS },
		[KRPING_TXN_WRITE]	= { KRPING_OUR_SOURCE, KRPING_PEER_WRITES },
	};
	struct txn *txn = e->txn;
	struct krping_session *s = txn->s;
	u32 send_len = txn->longest_send + KEYS_MOST, reply_len = max(txn->longest_reply, 1U), i;
	/* Some drivers refuse a SEND_WITH_INV whose source lacks the right that a DMA key has. */
	int access = s->opts.server_inv ? IB_ACCESS_LOCAL_WRITE : 0;
	bool client = s->client;
	int err;

	e->payloads = krping_alloc(&s->worker, txn->transfers * sizeof(*e->payloads));
	e->keys = krping_alloc(&s->worker, KEYS_MOST);
	err = krping_error(&s->worker);
	if (!err)
		err = krping_pool_create(&e->out, s, e->conn, client ? txn->sends : txn->replies,
					 client ? send_len : reply_len, access, false);
	if (!err)
		err = krping_pool_create(&e->in, s, e->conn, e->conn->rq.depth,
					 client ? reply_len : send_len, IB_ACCESS_LOCAL_WRITE,
					 false);
	for (i = 0; i < e->in.nr_slices && !err; i++)
		err = post_recv(e, i);
	for (i = 0; i < txn->nr_steps && !err; i++)
		if (is_transfer(&txn->steps[i]))
			err = krping_payload_init(&e->payloads[txn->steps[i].index], s,
						  txn->steps[i].len,
						  uses[txn->steps[i].op][client]);
	e->conn->sq.on_done = on_done;
	e->conn->sq.context = e;
	e->conn->rq.on_done = on_done;
	e->conn->rq.context = e;
	return err;
}

static int setup_thread(struct txn *txn, u32 index)
{
	struct krping_session *s = txn->s;
	struct txn_thread *self;
	struct krping_plan plan = {
		.shape = {
			/* A step may invalidate one key and register another. */
			.send = 3 * txn->nr_steps, .recv = s->client ? txn->replies : txn->sends,
			.send_sge = 1, .recv_sge = 1,
		},
	};
	u32 qps = s->opts.qps, i;

	self = krping_alloc(&s->worker, struct_size(self, endpoints, qps));
	if (!self)
		return krping_error(&s->worker);
	self->thread = &txn->group->threads[index];
	self->thread->context = self;
	INIT_LIST_HEAD(&self->ready);
	plan.cq = krping_tracked_cq(&s->worker, s->path.ib, s->opts.cq, &plan.shape, qps, 0);
	self->thread->cq = plan.cq;
	for (i = 0; i < qps && !krping_error(&s->worker); i++) {
		struct endpoint *e = &self->endpoints[i];

		e->txn = txn;
		e->thread = self;
		e->key = krping_mix(s->opts.seed, index * qps + i);
		INIT_LIST_HEAD(&e->ready);
		e->conn = krping_connect(s, &plan);
		if (e->conn)
			equip(e);
	}
	return krping_error(&s->worker);
}

static int txn_run(struct krping_session *s)
{
	struct txn *txn = krping_alloc(&s->worker, sizeof(*txn));
	struct krping_phase_ops ops = { .thread = txn_loop };
	u32 threads = s->opts.threads, i;
	int err;

	if (!txn)
		return krping_error(&s->worker);
	txn->s = s;
	read_script(txn, &s->opts.ops);
	txn->group = krping_threads_create(s, threads, true);
	err = krping_error(&s->worker);
	if (!err)
		err = krping_check_memory(&s->worker, txn->bytes * threads * s->opts.qps);
	for (i = 0; i < threads && !err; i++)
		err = setup_thread(txn, i);
	if (err)
		return err;
	return krping_threads_run(txn->group, &ops);
}

const struct krping_mode krping_txn = {
	.name		= "txn",
	.options	= KRPING_PAYLOAD_OPTIONS
			  " ops count duration warmup validate seed qps threads",
	.invalidates	= true,
	.check		= krping_threads_check,
	.tune		= txn_tune,
	.client		= txn_run,
	.server		= txn_run,
};
