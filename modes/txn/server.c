// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The server does all its work in completion handlers. For io the RDMA core calls them, from
 * one of its pooled queues, and for txn the test's thread does. Each command waits only for its
 * own completions, whose order among the others does not matter.
 */
#include "core/task/resource.h"
#include "modes/txn/txn.h"

/* What may go unsignalled. Each has a request of its own, so that a failure can name it. */
static const u8 opcodes[] = {
	IB_WR_SEND, IB_WR_RDMA_WRITE, IB_WR_RDMA_READ, IB_WR_RDMA_READ_WITH_INV, IB_WR_REG_MR,
	IB_WR_LOCAL_INV,
};

static int post_recv(struct txn_request *request)
{
	struct txn_queue *queue = request->queue;
	struct ib_sge sge = krping_slice_sge(&queue->in.slices[request->buffer], queue->in.len);
	struct ib_recv_wr wr = { .wr_cqe = &request->cqe, .sg_list = &sge, .num_sge = 1 };
	int err;

	krping_trace_recv(txn_worker(queue), queue->conn->qp, &wr);
	err = ib_post_recv(queue->conn->qp, &wr, NULL);
	if (unlikely(err))
		return krping_conn_refused(queue->conn, "receive", err);
	request->pending = true;
	queue->thread->recvs_posted++;
	return 0;
}

static struct ib_cqe *unsignalled_cqe(struct txn_queue *queue, enum ib_wr_opcode opcode)
{
	size_t i = ARRAY_SIZE(opcodes) - 1;

	while (i && opcodes[i] != opcode)
		i--;
	return &queue->unsignalled[i].cqe;
}

/* The send queue has room for every command's requests. @awaited is for the last, or NULL. */
static void post(struct txn_queue *queue, const struct krping_chain *chain,
		 struct txn_request *awaited)
{
	struct ib_send_wr *wr;
	int err;

	for (wr = chain->first; wr; wr = wr->next)
		wr->wr_cqe = unsignalled_cqe(queue, wr->opcode);
	if (awaited) {
		chain->last->wr_cqe = &awaited->cqe;
		chain->last->send_flags |= IB_SEND_SIGNALED;
		awaited->opcode = chain->last->opcode;
	}
	krping_trace_send(txn_worker(queue), queue->conn->qp, chain->first);
	err = ib_post_send(queue->conn->qp, chain->first, NULL);
	if (unlikely(err)) {
		krping_conn_refused(queue->conn, krping_opcode_name(chain->last->opcode), err);
	} else if (awaited) {
		awaited->pending = true;
		queue->thread->busy++;
	}
}

/*
 * Go on until @command has to wait for a message or a READ. A command that comes before the last
 * reply of its place has completed waits for that, since a WRITE may still be reading its source.
 */
static void advance(struct txn_command *command)
{
	const struct txn_script *script = command->script;
	struct txn_queue *queue = command->queue;
	struct txn_request *awaited = NULL;
	struct krping_chain chain = {};

	if (!script || command->request->pending)
		return;
	while (!awaited) {
		const struct txn_step *step = &script->steps[command->step];

		if (step->op == KRPING_TXN_SEND && step->index >= command->arrived)
			break;
		if (step->op == KRPING_TXN_REPLY)
			txn_add_message(command, step, &chain);
		if (txn_is_transfer(step) && queue->txn->mover->start(command, step, &chain))
			return;
		command->reading = step->op == KRPING_TXN_READ;
		if (txn_is_transfer(step))
			txn_count(queue->txn, command->reading ? KRPING_READS : KRPING_WRITES,
				  step->len);
		if (command->reading || txn_is_last(command, step))
			awaited = command->request;
		command->step++;
	}
	if (command->step == script->nr_steps) {
		command->script = NULL;
		queue->thread->thread->answered++;
		queue->thread->thread->answered_bytes += script->bytes;
	}
	if (chain.first)
		post(queue, &chain, awaited);
}

static void on_success(struct txn_request *request, const struct ib_wc *wc)
{
	struct txn_command *command = request->command;
	const struct txn_step *read = NULL;

	if (request->recv) {
		command = txn_take_message(request->queue, request->buffer, wc);
		if (command && !post_recv(request))
			advance(command);
		return;
	}
	if (command->reading)
		read = &command->script->steps[command->step - 1];
	command->reading = false;
	if (!request->queue->txn->mover->end(command, read))
		advance(command);
}

/* Once the server is closed, its connections and buffers may be gone. */
static void handle(struct txn_thread *self, struct txn_request *request, const struct ib_wc *wc)
{
	struct krping_worker *w = &self->thread->worker;
	struct krping_cq *cq = self->thread->cq;
	bool due = request->pending;

	request->pending = false;
	if (request->recv)
		self->recvs_posted -= due;
	else
		self->busy -= due;
	if (unlikely(self->closed))
		return;
	krping_trace_wc(w, request->queue->conn->qp, wc, request->recv, request->opcode);
	if (unlikely(wc->status))
		krping_request_failed(cq, request->queue->conn, request->recv, request->opcode, wc);
	else if (unlikely(!due))
		krping_stray(cq, wc, "twice, or for a request that was not signalled");
	else if (likely(!krping_error(w)))
		on_success(request, wc);
}

static void on_wc(struct krping_cq *cq, const struct ib_wc *wc)
{
	struct txn_request *request = container_of(wc->wr_cqe, struct txn_request, cqe);
	struct txn_thread *self = cq->context;
	unsigned long offset = (unsigned long)request - (unsigned long)self->requests;

	if (unlikely(offset >= self->nr_requests * sizeof(*request) || offset % sizeof(*request)))
		krping_stray(cq, wc, "with the wr_id of no request");
	else
		handle(self, request, wc);
}

static void done_in_workqueue(struct ib_cq *ib, struct ib_wc *wc)
{
	struct txn_request *request = container_of(wc->wr_cqe, struct txn_request, cqe);
	struct txn_thread *self = request->queue->thread;
	u64 start = local_clock();

	mutex_lock(&self->lock);
	self->thread->worker.trace->now = start;
	handle(self, request, wc);
	self->handler_ns += local_clock() - start;
	krping_moved(&self->thread->worker);
	if (unlikely(self->waiter))
		krping_kick(self->waiter);
	mutex_unlock(&self->lock);
	cond_resched();
}

static void set_waiter(struct txn_thread *self, struct krping_worker *w)
{
	mutex_lock(&self->lock);
	self->waiter = w;
	mutex_unlock(&self->lock);
}

static int await_sends(struct txn_thread *self, struct krping_worker *w, const char *what)
{
	int err;

	set_waiter(self, w);
	err = krping_wait(w, !READ_ONCE(self->busy), what);
	set_waiter(self, NULL);
	return err;
}

static u32 requests_of_queue(const struct txn_plan *plan)
{
	return ARRAY_SIZE(opcodes) + plan->depth + plan->depth * plan->sends;
}

/* The requests are allocated first, so that they last as long as a completion may come. */
struct krping_cq *txn_server_cq(struct txn_thread *self, const struct krping_shape *shape)
{
	struct krping_session *s = self->txn->s;
	u64 entries = s->opts.qps * krping_shape_entries(shape);
	struct krping_cq *cq;

	mutex_init(&self->lock);
	self->nr_requests = s->opts.qps * requests_of_queue(&self->txn->plan);
	self->requests = krping_alloc(&s->worker,
				      array_size(self->nr_requests, sizeof(*self->requests)));
	if (self->txn->plan.storage)
		cq = krping_cq_from_pool(&s->worker, s->path.ib, IB_POLL_WORKQUEUE,
					 min_t(u64, entries, U32_MAX));
	else
		cq = krping_cq_create(&s->worker, s->path.ib, s->opts.cq, entries, 0);
	if (cq) {
		cq->on_wc = on_wc;
		cq->context = self;
	}
	return cq;
}

static void guard_stop(void *object)
{
	struct txn_thread *self = *(struct txn_thread **)object;

	mutex_lock(&self->lock);
	self->closed = true;
	self->waiter = &self->txn->s->worker;
	mutex_unlock(&self->lock);
}

static bool guard_drained(void *object)
{
	struct txn_thread *self = *(struct txn_thread **)object;

	return !READ_ONCE(self->busy) && !READ_ONCE(self->recvs_posted);
}

/* A context gives its memory regions back to its queue pair, so it goes before that does. */
static void guard_detach(void *object)
{
	struct txn_thread *self = *(struct txn_thread **)object;
	const struct txn *txn = self->txn;
	u32 i, tag;

	for (i = 0; txn->mover->abandon && i < txn->s->opts.qps; i++)
		for (tag = 0; tag < txn->plan.depth; tag++)
			txn->mover->abandon(&self->queues[i].commands[tag]);
}

static const struct krping_resource_ops guard_ops = {
	.stop = guard_stop, .drained = guard_drained, .detach = guard_detach,
};

/* Have the teardown end the handlers. Call it when all else is made, and before any post. */
int txn_server_guard(struct txn_thread *self)
{
	struct krping_worker *w = &self->txn->s->worker;
	struct txn_thread **guard = krping_resource_alloc(w, sizeof(*guard), &guard_ops);

	if (guard)
		*guard = self;
	return krping_error(w);
}

int txn_server_equip(struct txn_queue *queue)
{
	const struct txn *txn = queue->txn;
	struct txn_thread *self = queue->thread;
	u32 n = requests_of_queue(&txn->plan), i;
	struct txn_request *request = self->requests + (queue - self->queues) * n;
	int err = 0;

	for (i = 0; i < n; i++) {
		request[i].cqe.done = txn->plan.storage ? done_in_workqueue : krping_cqe_done;
		request[i].queue = queue;
	}
	queue->unsignalled = request;
	for (i = 0; i < ARRAY_SIZE(opcodes); i++)
		request++->opcode = opcodes[i];
	for (i = 0; i < txn->plan.depth && !err; i++) {
		struct txn_command *command = &queue->commands[i];

		command->request = request++;
		command->request->command = command;
		command->keys = krping_alloc(&txn->s->worker,
					     txn->plan.transfers * sizeof(*command->keys));
		err = txn->mover->equip(command);
	}
	queue->recvs = request;
	return err ? err : krping_error(&txn->s->worker);
}

static int register_pool(struct txn_queue *queue, const struct krping_pool *pool)
{
	struct txn_thread *self = queue->thread;
	struct ib_send_wr *wr, *next;
	int err = 0;

	for (wr = pool->unposted.first; wr && !err; wr = next) {
		struct krping_chain chain = {};

		next = wr->next;
		krping_chain_add(&chain, wr);
		mutex_lock(&self->lock);
		post(queue, &chain, queue->commands->request);
		mutex_unlock(&self->lock);
		err = await_sends(self, &queue->txn->s->worker, "a buffer to be registered");
	}
	return err ? err : krping_error(&queue->txn->s->worker);
}

int txn_server_open(struct txn_queue *queue)
{
	int err = register_pool(queue, &queue->out);
	u32 i;

	if (!err)
		err = register_pool(queue, &queue->in);
	mutex_lock(&queue->thread->lock);
	for (i = 0; i < queue->in.nr_slices && !err; i++) {
		queue->recvs[i].recv = true;
		queue->recvs[i].buffer = i;
		err = post_recv(&queue->recvs[i]);
	}
	mutex_unlock(&queue->thread->lock);
	return err;
}

/* The client has been driven only when it has had every reply. */
int txn_server_loop(struct krping_thread *thread)
{
	struct txn_thread *self = thread->context;
	struct krping_worker *w = &thread->worker;
	int err;

	if (self->txn->plan.storage)
		krping_set_wait_policy(w, KRPING_SLEEPING);
	krping_thread_driven(thread);
	err = krping_wait(w, krping_threads_settled(thread->group),
			  "the next step of a transaction");
	if (!err)
		err = await_sends(self, w, "the last reply to complete");
	mutex_lock(&self->lock);
	thread->meter->handler_ns = self->handler_ns;
	self->handler_ns = 0;
	mutex_unlock(&self->lock);
	return err;
}
