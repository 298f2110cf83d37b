// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues: their depth, their events, and flushes that come late. */
#include <linux/hrtimer.h>
#include <linux/irq_work.h>

#include "card.h"

/* It follows the driver's own object, in the memory that the RDMA core allocates. */
struct card_cq {
	struct ib_cq *ib;
	ib_comp_handler handler;	/* the consumer's */
	struct irq_work interrupt;
	int armed;
	struct ib_wc next;
	bool held;			/* @next is a flush whose time has not come */
	bool due;			/* it has come since */
	struct hrtimer timer;
};

static struct card_cq *to_card(struct ib_cq *ib)
{
	return (void *)ib + soft->size_ib_cq;
}

static void on_interrupt(struct irq_work *work)
{
	struct card_cq *cq = container_of(work, struct card_cq, interrupt);

	cq->handler(cq->ib, cq->ib->cq_context);
}

/* The driver calls this with its queue locked, so it must not take card_lock. */
static void raise_event(struct ib_cq *ib, void *context)
{
	struct card_cq *cq = to_card(ib);

	if (!xchg(&cq->armed, false))
		return;
	soft_disarm(ib);
	if (way_hardirq)
		irq_work_queue(&cq->interrupt);
	else
		on_interrupt(&cq->interrupt);
}

static enum hrtimer_restart on_flush_due(struct hrtimer *timer)
{
	struct card_cq *cq = container_of(timer, struct card_cq, timer);

	WRITE_ONCE(cq->due, true);
	raise_event(cq->ib, NULL);
	return HRTIMER_NORESTART;
}

static int card_create_cq(struct ib_cq *ib, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs)
{
	struct card_cq *cq = to_card(ib);
	int err;

	if (way_cq_memory && attr->cqe > way_cq_memory)
		return -ENOMEM;
	cq->ib = ib;
	cq->interrupt = IRQ_WORK_INIT_HARD(on_interrupt);
	hrtimer_init(&cq->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	cq->timer.function = on_flush_due;
	err = soft->create_cq(ib, attr, attrs);
	if (!err && way_cq_one_short && !ib->uobject)
		ib->cqe = roundup_pow_of_two(attr->cqe) - 1;
	return err;
}

static int card_destroy_cq(struct ib_cq *ib, struct ib_udata *udata)
{
	hrtimer_cancel(&to_card(ib)->timer);
	irq_work_sync(&to_card(ib)->interrupt);
	return soft->destroy_cq(ib, udata);
}

/* Returns whether @cq->next has to wait. */
static bool hold(struct card_cq *cq)
{
	ktime_t time = card_flush_time(&cq->next);

	if (!time || !ktime_before(ktime_get(), time))
		return false;
	if (!cq->held) {
		WRITE_ONCE(cq->due, false);
		hrtimer_start(&cq->timer, time, HRTIMER_MODE_ABS_SOFT);
	}
	return true;
}

static int card_poll_cq(struct ib_cq *ib, int most, struct ib_wc *wc)
{
	struct card_cq *cq = to_card(ib);
	int n;

	guard(spinlock_irqsave)(&card_lock);
	for (n = 0; n < most && (cq->held || soft->poll_cq(ib, 1, &cq->next) == 1); n++) {
		WRITE_ONCE(cq->held, hold(cq));
		if (cq->held)
			break;
		card_retire(&cq->next);
		wc[n] = cq->next;
	}
	return n;
}

static int card_req_notify_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	struct card_cq *cq = to_card(ib);
	bool missed;

	if (ib->uobject)
		return soft->req_notify_cq(ib, flags);
	seen.armings++;
	/* ib_alloc_cq() sets its handler only after the queue is made. */
	if (!cq->handler) {
		cq->handler = ib->comp_handler;
		ib->comp_handler = raise_event;
	}
	/* Pairs with raise_event(): on_flush_due() sees the arming, or we see that it has run. */
	smp_store_mb(cq->armed, true);
	missed = soft->req_notify_cq(ib, flags | IB_CQ_REPORT_MISSED_EVENTS);
	if (READ_ONCE(cq->held))
		missed = READ_ONCE(cq->due);
	if (!way_no_missed)
		return missed && (flags & IB_CQ_REPORT_MISSED_EVENTS);
	if (missed && (flags & IB_CQ_NEXT_COMP))
		raise_event(ib, NULL);
	return 0;
}

void card_wrap_cq(struct ib_device *ib)
{
	ib->ops.size_ib_cq += sizeof(struct card_cq);
	ib->ops.create_cq = card_create_cq;
	ib->ops.destroy_cq = card_destroy_cq;
	ib->ops.poll_cq = card_poll_cq;
	ib->ops.req_notify_cq = card_req_notify_cq;
}
