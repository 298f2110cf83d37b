// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The client: it keeps iodepth= commands in flight on each connection, or issues them when due. */
#include "core/task/resource.h"
#include "modes/txn/txn.h"

static int post_recv(struct txn_queue *queue, u32 buffer)
{
	struct ib_sge sge = krping_slice_sge(&queue->in.slices[buffer], queue->in.len);

	return krping_post_recv(queue->conn, &queue->conn->rq, buffer, &sge, 1);
}

static void on_recv(struct krping_queue *rq, u64 buffer, const struct ib_wc *wc)
{
	struct txn_queue *queue = rq->context;
	struct txn_command *command = txn_take_message(queue, buffer, wc);

	if (command && !post_recv(queue, buffer) && list_empty(&command->node))
		list_add_tail(&command->node, &queue->thread->ready);
}

static int equip(struct txn_command *command)
{
	const struct txn *txn = command->queue->txn;
	struct krping_session *s = txn->s;
	int err;
	u32 i;

	INIT_LIST_HEAD(&command->node);
	command->payloads = krping_alloc(&s->worker,
					 txn->plan.transfers * sizeof(*command->payloads));
	err = krping_error(&s->worker);
	for (i = 0; i < txn->plan.transfers && !err; i++)
		err = krping_payload_init(&command->payloads[i], s, txn->plan.transfer_len[i],
					  KRPING_PEER_READS | KRPING_PEER_WRITES);
	return err;
}

int txn_client_open(struct txn_queue *queue)
{
	int err = 0;
	u32 i;

	INIT_LIST_HEAD(&queue->unposted);
	queue->conn->rq.on_done = on_recv;
	queue->conn->rq.context = queue;
	for (i = 0; i < queue->txn->plan.depth && !err; i++)
		err = equip(&queue->commands[i]);
	for (i = 0; i < queue->in.nr_slices && !err; i++)
		err = post_recv(queue, i);
	return err;
}

/* One post takes all that a connection has to send, as a block driver's plug does. */
static int post_all(struct txn_thread *self)
{
	struct txn_queue *queue;
	struct ib_send_wr *first;
	int err = 0;

	while (!err && (queue = list_first_entry_or_null(&self->unposted, struct txn_queue,
							 unposted))) {
		list_del_init(&queue->unposted);
		first = queue->chain.first;
		queue->chain.first = NULL;
		queue->chain.last->send_flags |= IB_SEND_SIGNALED;
		err = krping_post(queue->conn, first);
	}
	return err;
}

static int open_payloads(struct txn_command *command)
{
	const struct txn_script *script = command->script;
	const struct txn_step *step;
	int err = 0;

	for (step = script->steps; step < script->steps + script->nr_steps && !err; step++) {
		struct krping_payload *payload = &command->payloads[step->index];
		bool sink = step->op == KRPING_TXN_WRITE;

		if (!txn_is_transfer(step))
			continue;
		krping_payload_resize(payload, step->len,
				      sink ? KRPING_PEER_WRITES : KRPING_PEER_READS);
		txn_prepare_payload(command, step, sink);
		err = krping_payload_open(payload, payload->uses, &command->queue->chain);
	}
	return err;
}

static int check_payloads(struct txn_command *command)
{
	const struct txn_script *script = command->script;
	const struct txn_step *step;
	int err = 0;

	for (step = script->steps; step < script->steps + script->nr_steps && !err; step++)
		if (txn_is_transfer(step))
			err = txn_check_data(command, step, &command->payloads[step->index].slice,
					     step->op == KRPING_TXN_WRITE ?
						     "the data that the server wrote" :
						     "the client's source");
	return err;
}

static int finish(struct txn_command *command, u64 now)
{
	const struct txn_script *script = command->script;
	struct txn_queue *queue = command->queue;
	struct txn_thread *self = queue->thread;

	if (queue->txn->validate && check_payloads(command))
		return krping_error(txn_worker(queue));
	krping_meter_sample(self->thread->meter, script->kind, script->bytes,
			    now - command->started, now);
	queue->iters++;
	queue->bytes += script->bytes;
	queue->end_ns = now;
	command->script = NULL;
	self->busy--;
	list_add_tail(&command->node, &self->free);
	return 0;
}

/* Go on until @command has to wait for a reply, or has ended by @now. */
static int advance(struct txn_command *command, u64 now)
{
	const struct txn_script *script = command->script;
	struct txn_queue *queue = command->queue;

	for (; command->step < script->nr_steps; command->step++) {
		const struct txn_step *step = &script->steps[command->step];

		if (step->op == KRPING_TXN_REPLY && step->index >= command->arrived)
			return 0;
		if (step->op != KRPING_TXN_SEND)
			continue;
		txn_add_message(command, step, &queue->chain);
		if (list_empty(&queue->unposted))
			list_add_tail(&queue->unposted, &queue->thread->unposted);
	}
	return finish(command, now);
}

static int issue(struct txn_command *command, u64 now)
{
	struct txn_thread *self = command->queue->thread;
	struct krping_meter *meter = self->thread->meter;
	int err;

	txn_begin(command);
	command->started = meter->period ? krping_meter_next(meter) : now;
	meter->begun++;
	self->busy++;
	err = open_payloads(command);
	if (!err)
		err = advance(command, now);
	/* Filling takes long, and the commands before should not wait for that. */
	if (!err && self->txn->validate) {
		err = post_all(self);
		krping_progress(meter->w);
	}
	return err;
}

/* Unless it is paced, each connection has at least one command, however late it starts. */
static bool has_ended(const struct txn_queue *queue, const struct krping_meter *meter, u64 now)
{
	u64 issued = queue->next - queue->first;

	if (meter->period && krping_meter_over(meter, now))
		return true;
	return issued && krping_stop_at(&meter->stop, issued, now);
}

static struct txn_command *first_of(struct list_head *commands)
{
	return list_first_entry_or_null(commands, struct txn_command, node);
}

/* Returns with free commands left only if the next is not due yet. */
static int issue_all(struct txn_thread *self, u64 now)
{
	const struct krping_meter *meter = self->thread->meter;
	struct txn_command *command;
	int err = 0;

	while (!err && (command = first_of(&self->free))) {
		bool ended = has_ended(command->queue, meter, now);

		if (!ended && meter->period && now < krping_meter_next(meter))
			break;
		list_del_init(&command->node);
		if (!ended)
			err = issue(command, now);
	}
	return err;
}

static int advance_all(struct txn_thread *self, u64 now)
{
	struct txn_command *command;
	int err = 0;

	while (!err && (command = first_of(&self->ready))) {
		list_del_init(&command->node);
		err = advance(command, now);
	}
	return err;
}

static int await_reply(struct txn_thread *self)
{
	static const char what[] = "the next step of a transaction";
	struct krping_meter *meter = self->thread->meter;

	if (list_empty(&self->free))
		return krping_wait(meter->w, !list_empty(&self->ready), what);
	return krping_meter_wait(meter, !list_empty(&self->ready), krping_meter_next(meter), what);
}

/* The connections take turns. */
static void free_all(struct txn_thread *self, struct txn_queue *end)
{
	struct txn_queue *queue;
	u32 tag;

	for (tag = 0; tag < self->txn->plan.depth; tag++)
		for (queue = self->queues; queue < end; queue++)
			list_add_tail(&queue->commands[tag].node, &self->free);
	for (queue = self->queues; queue < end; queue++) {
		queue->first = queue->next;
		queue->iters = 0;
		queue->bytes = 0;
	}
}

int txn_client_loop(struct krping_thread *thread)
{
	struct txn_thread *self = thread->context;
	struct txn_queue *queue, *end = self->queues + self->txn->s->opts.qps;
	struct krping_meter *meter = thread->meter;
	u64 now, last;
	int err;

	free_all(self, end);
	now = krping_meter_start(meter);
	last = now;
	for (;;) {
		err = advance_all(self, now);
		if (!err)
			err = issue_all(self, now);
		if (!err)
			err = post_all(self);
		if (err || (!self->busy && list_empty(&self->free)))
			break;
		err = await_reply(self);
		if (err)
			break;
		now = ktime_get_ns();
	}
	for (queue = self->queues; queue < end; queue++) {
		if (!queue->iters)
			continue;
		krping_meter_qp(meter, queue->iters, queue->bytes, queue->end_ns - meter->start_ns);
		last = max(last, queue->end_ns);
	}
	krping_meter_stop(meter, last);
	return err;
}
