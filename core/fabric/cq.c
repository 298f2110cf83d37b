// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues in the three contexts. */
#include <linux/log2.h>

#include "core/fabric/cq.h"
#include "core/task/resource.h"

#define EVENT_MS		100
#define POLLER_MS	2000

/* Roughly what a driver keeps for an entry, for the memory cap. */
#define DRIVER_CQE_BYTES	128

static atomic_t next_vector;

/* Some drivers call this with the queue locked, so it can only wake. */
static void on_completion(struct ib_cq *ib, void *context)
{
	struct krping_cq *cq = context;

	if (in_serving_softirq())
		WRITE_ONCE(cq->deferred, true);
	WRITE_ONCE(cq->events, cq->events + 1);
	/* Pairs with event_due(). */
	smp_store_release(&cq->armed, false);
	krping_kick(READ_ONCE(cq->owner));
}

static void raise_overrun(struct krping_cq *cq)
{
	WRITE_ONCE(cq->overrun, true);
	WRITE_ONCE(cq->alert, true);
	krping_kick(READ_ONCE(cq->owner));
}

static void on_event(struct ib_event *event, void *context)
{
	struct krping_cq *cq = context;

	krping_trace_event(READ_ONCE(cq->owner), KRPING_TRACE_EVENT, 0, event->event, 0);
	raise_overrun(cq);
}

/* For a done(): pass the completion on to the owner. */
void krping_cq_deliver(struct krping_cq *cq, const struct ib_wc *wc)
{
	if (kfifo_in_spinlocked(&cq->fifo, wc, 1, &cq->lock))
		krping_kick(READ_ONCE(cq->owner));
	else
		raise_overrun(cq);
}

/* The done() that does only that, on a queue of our own. */
void krping_cqe_done(struct ib_cq *ib, struct ib_wc *wc)
{
	krping_cq_deliver(ib->cq_context, wc);
}

static bool event_due(struct krping_cq *cq)
{
	/* Pairs with on_completion(). */
	return smp_load_acquire(&cq->armed) && cq->polled;
}

static void cq_destroy(void *object)
{
	struct krping_cq *cq = object;

	if (cq->direct)
		krping_check_destroyed(cq, "a completion queue", ib_destroy_cq_user(cq->ib, NULL));
	else
		ib_free_cq(cq->ib);
}

/* A poller that others keep busy for all of the wait has long passed our completions. */
static void run_poller(struct ib_cq *ib)
{
	unsigned long limit = krping_in_ms(POLLER_MS);

	local_bh_disable();
	ib->comp_handler(ib, ib->cq_context);
	local_bh_enable();
	if (ib->poll_ctx != IB_POLL_SOFTIRQ) {
		flush_work(&ib->work);
		return;
	}
	while (test_bit(IRQ_POLL_F_SCHED, &ib->iop.state) && time_before(jiffies, limit))
		schedule_timeout_uninterruptible(1);
}

/*
 * No done() of ours may run after this, even for a completion that raised no event. Others use the
 * queue too, so only the core may poll it. Its first run may have been about to end.
 */
static void cq_return(struct krping_cq *cq)
{
	run_poller(cq->ib);
	run_poller(cq->ib);
	if (cq->ib->poll_ctx == IB_POLL_SOFTIRQ)
		synchronize_rcu();
	ib_cq_pool_put(cq->ib, cq->entries);
}

/*
 * A soft device that raises events from a tasklet may free the queue under it: rxe does in
 * Linux 6.1. So let an event that is due arrive, and its tasklet return.
 */
static void cq_free(void *object)
{
	struct krping_cq *cq = object;

	if (!cq->ib)
		return;
	list_del(&cq->source.node);
	if (cq->pooled) {
		cq_return(cq);
		return;
	}
	if (!ib_uses_virt_dma(cq->ib->device)) {
		cq_destroy(cq);
		return;
	}
	if (cq->direct)
		krping_wait_until(cq->owner, !event_due(cq), KRPING_WAIT_ALWAYS,
				  krping_in_ms(EVENT_MS));
	if (cq->on_the_clock && (!cq->direct || READ_ONCE(cq->deferred))) {
		krping_free_later(cq, cq_destroy);
		return;
	}
	if (!cq->direct)
		synchronize_rcu();
	else if (READ_ONCE(cq->deferred))
		synchronize_rcu_expedited();
	cq_destroy(cq);
}

static const struct krping_resource_ops cq_ops = { .free = cq_free };

/* Drivers give their first vectors to the CPUs of the device's node: cpumask_local_spread(). */
static u32 pick_vector(struct ib_device *ib)
{
	u32 vectors = max(ib->num_comp_vectors, 1);
	int node = ibdev_to_node(ib);

	if (node != NUMA_NO_NODE)
		vectors = min_not_zero(vectors, (u32)cpumask_weight(cpumask_of_node(node)));
	return (u32)atomic_inc_return(&next_vector) % vectors;
}

/* The RDMA core's IB_POLL_DIRECT queues cannot be armed, so one could only spin on them. */
static struct ib_cq *create_ib_cq(struct krping_cq *cq, struct ib_device *ib,
				  enum krping_cq_mode mode, u32 entries)
{
	struct ib_cq_init_attr attr = { .cqe = entries, .comp_vector = pick_vector(ib) };

	if (cq->direct)
		return ib_create_cq(ib, on_completion, on_event, cq, &attr);
	return ib_alloc_cq(ib, cq, entries, attr.comp_vector,
			   mode == KRPING_CQ_SOFTIRQ ? IB_POLL_SOFTIRQ : IB_POLL_WORKQUEUE);
}

/* Handle at most @batch completions, which is no more than KRPING_POLL_BATCH. Returns how many. */
int krping_cq_poll_some(struct krping_cq *cq, int batch)
{
	int n, i;

	if (likely(cq->direct))
		n = ib_poll_cq(cq->ib, batch, cq->wc);
	else
		n = kfifo_out(&cq->fifo, cq->wc, batch);
	if (unlikely(n < 0 || n > batch)) {
		krping_fail(cq->owner, -EIO, "ib_poll_cq() for %d completions returned %d", batch,
			    n);
		return 0;
	}
	if (!n)
		return 0;
	cq->polled = true;
	krping_trace_tick(cq->owner);
	for (i = 0; i < n; i++)
		cq->on_wc(cq, &cq->wc[i]);
	return n;
}

/* ib_req_notify_cq() for a direct queue, with its answer. */
int krping_cq_notify(struct krping_cq *cq, enum ib_cq_notify_flags flags)
{
	int missed;

	WRITE_ONCE(cq->armed, true);
	cq->polled = false;
	missed = ib_req_notify_cq(cq->ib, flags);
	/* What was missed raises no event, so it must not make one seem due. */
	if (missed)
		WRITE_ONCE(cq->armed, false);
	if (missed < 0)
		krping_fail_call(cq->owner, missed, "arm the completion queue");
	return missed;
}

static int answer_alert(struct krping_cq *cq, const char *waiting_for)
{
	/* Whoever raises the alert has marked the connection first. */
	smp_store_mb(cq->alert, false);
	cq->alert_polls = 0;
	if (READ_ONCE(cq->overrun))
		return krping_error_report(cq->owner->error, &(struct krping_wire_verdict) {
						.err = -EIO, .event = IB_EVENT_CQ_ERR + 1 },
					   "the completion queue overran, though it has room for every request");
	return cq->on_alert ? cq->on_alert(cq, waiting_for) : 0;
}

/* As the RDMA core's pollers do: poll after an event, and arm again once the queue is empty. */
static int poll_after_event(struct krping_cq *cq)
{
	int n;

	if (READ_ONCE(cq->armed))
		return 0;
	n = krping_cq_poll(cq);
	if (n && n < KRPING_POLL_BATCH)
		krping_cq_notify(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS);
	return n;
}

static int source_poll(struct krping_source *source, const struct krping_wait *wait)
{
	struct krping_cq *cq = krping_cq_of(source);
	bool alert = READ_ONCE(cq->alert);
	int n, err;

	if (unlikely(cq->owner->policy == KRPING_EVENTS) && cq->direct && !alert)
		return poll_after_event(cq);
	n = krping_cq_poll(cq);
	if (likely(!alert) || (wait->flags & KRPING_WAIT_ALWAYS))
		return n;
	/* What completed before a connection broke still counts. */
	if (n && ++cq->alert_polls <= cq->entries)
		return n;
	err = answer_alert(cq, wait->what);
	/* The break itself may be what is waited for. */
	return err ? err : n + 1;
}

static bool source_arm(struct krping_source *source)
{
	struct krping_cq *cq = krping_cq_of(source);

	return !cq->direct || READ_ONCE(cq->armed) ||
	       !krping_cq_notify(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS);
}

static const struct krping_source_ops source_ops = { .poll = source_poll, .arm = source_arm };

static struct krping_cq *cq_new(struct krping_worker *w, struct ib_device *ib, bool direct,
				u64 entries, size_t extra)
{
	size_t fifo_bytes = direct ? 0 : roundup_pow_of_two(entries) * sizeof(struct ib_wc);
	struct krping_cq *cq;
	size_t size;

	if (entries > ib->attrs.max_cqe) {
		krping_fail(w, -EINVAL, "the queues need %llu completions, and %s holds %d; %s",
			    entries, dev_name(&ib->dev), ib->attrs.max_cqe,
			    "lower txdepth=, rxdepth= or qps=");
		return NULL;
	}
	size = size_add(sizeof(*cq), extra);
	cq = krping_resource_alloc(w, size_add(size, fifo_bytes), &cq_ops);
	if (!cq || krping_charge(w, cq, (u64)roundup_pow_of_two(entries) * DRIVER_CQE_BYTES))
		return NULL;
	cq->owner = w;
	cq->direct = direct;
	cq->entries = entries;
	cq->source.ops = &source_ops;
	spin_lock_init(&cq->lock);
	INIT_LIST_HEAD(&cq->conns);
	if (!direct && kfifo_init(&cq->fifo, (void *)cq + size, fifo_bytes)) {
		krping_fail(w, -EINVAL, "a completion queue needs room for two");
		return NULL;
	}
	return cq;
}

static struct krping_cq *cq_open(struct krping_cq *cq, struct ib_cq *ib_cq)
{
	if (IS_ERR(ib_cq)) {
		krping_fail_call(cq->owner, PTR_ERR(ib_cq), "create a completion queue");
		return NULL;
	}
	cq->ib = ib_cq;
	list_add_tail(&cq->source.node, &cq->owner->sources);
	return cq;
}

/* A queue for so many completions, with @extra bytes for its user. */
struct krping_cq *krping_cq_create(struct krping_worker *w, struct ib_device *ib,
				   enum krping_cq_mode mode, u64 entries, size_t extra)
{
	struct krping_cq *cq = cq_new(w, ib, mode == KRPING_CQ_DIRECT, entries, extra);

	return cq ? cq_open(cq, create_ib_cq(cq, ib, mode, entries)) : NULL;
}

/*
 * A share of one of the RDMA core's queues. That outlives the test, so the caller must drain
 * its queue pairs before anything that their requests point at is released.
 */
struct krping_cq *krping_cq_from_pool(struct krping_worker *w, struct ib_device *ib,
				      enum ib_poll_context context, u32 entries)
{
	struct krping_cq *cq = cq_new(w, ib, false, entries, 0);

	if (!cq)
		return NULL;
	cq->pooled = true;
	return cq_open(cq, ib_cq_pool_get(ib, entries, -1, context));
}

/*
 * Let another worker wait on @cq and post to its connections. Of the two workers,
 * only the caller may be running; both must outlive the connections.
 */
void krping_cq_lend(struct krping_cq *cq, struct krping_worker *to)
{
	if (!cq->closed)
		list_move_tail(&cq->source.node, &to->sources);
	WRITE_ONCE(cq->owner, to);
}

/* Keep the waits from polling or arming @cq, until it is lent to a worker again. */
void krping_cq_withhold(struct krping_cq *cq)
{
	list_del_init(&cq->source.node);
}

/*
 * The same for good, once one of its queue pairs is destroyed. Some drivers leave that one's
 * entries in the queue, and follow their pointers into freed memory when they are polled.
 */
void krping_cq_close(struct krping_cq *cq)
{
	cq->closed = true;
	krping_cq_withhold(cq);
}
