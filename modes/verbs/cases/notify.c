// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* notify.*: when a completion queue raises an event. These cases poll and arm for themselves. */
#include "modes/verbs/verbs.h"

#define ROUNDS		4

/* One end's completion queue, under watch. */
struct watch {
	struct verbs_trial *t;
	enum verbs_side side;
	struct krping_cq *cq;
	u32 events;		/* when it was last armed */
};

static struct watch watch(struct verbs_trial *t, enum verbs_side side)
{
	struct verbs_link *link = verbs_open(t, &(struct verbs_setup) {
		.context = KRPING_CQ_DIRECT });

	return (struct watch){ t, side, link->sq.cq };
}

static bool mine(const struct watch *w)
{
	return verbs_at(w->t, w->side);
}

static bool raised(const struct watch *w)
{
	return READ_ONCE(w->cq->events) != w->events;
}

static void poll_until(struct watch *w, struct verbs_req *req)
{
	unsigned long deadline = jiffies + w->t->w->timeout;

	while (mine(w) && !verbs_over(req) && time_before(jiffies, deadline))
		if (!krping_cq_poll(w->cq))
			verbs_within(w->t, false, 1);
	if (mine(w) && !verbs_over(req))
		verbs_blame(w->t, req, "never completed");
}

/* Start a transfer, and return the request that it completes at the watched end. */
static struct verbs_req *provoke(struct watch *w, unsigned int flags)
{
	struct verbs_transfer *x = VERBS_MOVE(w->t, .len = w->t->terms.page + 24, .flags = flags);

	verbs_launch(w->t);
	return w->side == VERBS_CLIENT ? x->send : x->recv;
}

/* Finish it without the waits' help. */
static void settle(struct watch *w)
{
	struct verbs_trial *t = w->t;
	struct verbs_transfer *last = &t->batch[t->nr_batched - 1];

	poll_until(w, w->side == VERBS_CLIENT ? last->send : last->recv);
	verbs_land(t);
}

static int arm(struct watch *w, enum ib_cq_notify_flags flags)
{
	if (!mine(w))
		return 0;
	w->events = READ_ONCE(w->cq->events);
	return krping_cq_notify(w->cq, flags);
}

/* Polling could keep a card from raising the event, so wait for that first. */
static void expect_event(struct watch *w, struct verbs_req *req, const char *armed)
{
	struct verbs_trial *t = w->t;

	if (!mine(w) || verbs_within(t, raised(w), t->grace))
		return;
	krping_cq_poll(w->cq);
	if (!verbs_over(req)) {
		poll_until(w, req);
		verbs_within(t, raised(w), t->grace);
	}
	if (!raised(w))
		verbs_blame(t, req, "completed, but raised no event on a queue that was %s", armed);
}

static void expect_none(struct watch *w, u32 since, const char *armed)
{
	if (mine(w))
		verbs_linger(w->t);
	if (mine(w) && READ_ONCE(w->cq->events) != since)
		verbs_fail(w->t, "a queue raised an event, although it was %s", armed);
}

/* Take the queue from the waits, and use up the arming that they may have left on it. */
static void take_over(struct watch *w)
{
	if (mine(w))
		krping_cq_withhold(w->cq);
	arm(w, IB_CQ_NEXT_COMP);
	expect_event(w, provoke(w, 0), "armed");
	settle(w);
	if (mine(w))
		verbs_linger(w->t);
}

static void armed(struct verbs_trial *t)
{
	struct watch w = watch(t, t->c->arg);
	u32 i;

	take_over(&w);
	for (i = 0; i < ROUNDS; i++) {
		arm(&w, IB_CQ_NEXT_COMP);
		expect_event(&w, provoke(&w, i % 2 ? IB_SEND_SOLICITED : 0), "armed");
		settle(&w);
	}
}

static void one_shot(struct verbs_trial *t)
{
	struct watch w = watch(t, t->c->arg);
	u32 events;

	take_over(&w);
	events = mine(&w) ? READ_ONCE(w.cq->events) : 0;
	provoke(&w, IB_SEND_SOLICITED);
	settle(&w);
	expect_none(&w, events, "not armed again after its last");
}

static void asked_for(struct verbs_trial *t)
{
	struct watch w = watch(t, VERBS_SERVER);

	take_over(&w);
	arm(&w, IB_CQ_SOLICITED);
	provoke(&w, 0);
	settle(&w);
	expect_event(&w, provoke(&w, IB_SEND_SOLICITED), "armed for solicited messages");
	settle(&w);
}

static void unsolicited(struct verbs_trial *t)
{
	struct watch w = watch(t, t->c->arg);

	take_over(&w);
	arm(&w, IB_CQ_SOLICITED);
	provoke(&w, 0);
	settle(&w);
	expect_none(&w, w.events, "armed for solicited messages, and none was");
}

static void soliciting(struct verbs_trial *t)
{
	struct watch w = watch(t, VERBS_CLIENT);

	take_over(&w);
	arm(&w, IB_CQ_SOLICITED);
	provoke(&w, IB_SEND_SOLICITED);
	settle(&w);
	expect_none(&w, w.events, "armed for solicited messages, and had only sent one");
}

static void both_kinds(struct verbs_trial *t)
{
	struct watch w = watch(t, VERBS_SERVER);

	take_over(&w);
	arm(&w, t->c->arg);
	arm(&w, t->c->arg ^ IB_CQ_SOLICITED_MASK);
	expect_event(&w, provoke(&w, 0), "armed both for any completion and for solicited ones");
	settle(&w);
}

static void flush(struct verbs_trial *t)
{
	struct watch w = watch(t, VERBS_SERVER);
	struct verbs_req *recv;

	take_over(&w);
	recv = verbs_recv(t, verbs_sink(t, VERBS_SERVER, 8, NULL, NULL));
	verbs_expect_errors(t);
	verbs_meet(t);
	arm(&w, t->c->arg);
	if (mine(&w))
		krping_conn_flush(t->link->conn);
	expect_event(&w, recv, t->c->arg == IB_CQ_SOLICITED ? "armed for solicited messages" :
		     "armed");
}

static void arm_late(struct verbs_trial *t)
{
	struct watch w = watch(t, t->c->arg);
	struct verbs_req *req;

	take_over(&w);
	req = provoke(&w, 0);
	/* Whether it is in the queue by now or comes later, the rule is the same. */
	if (mine(&w))
		verbs_linger(t);
	if (!arm(&w, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS))
		expect_event(&w, req, "armed, and said that it had missed nothing");
	settle(&w);
}

static void stream(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < 8 * VERBS_BATCH; i++) {
		VERBS_MOVE(t, .len = 1 + i * 16);
		if (i < VERBS_BATCH)
			verbs_finish(t);
	}
	verbs_finish(t);
}

/* The RDMA core calls through each wr_id, so first see on a direct queue that they are sound. */
static void context(struct verbs_trial *t)
{
	verbs_open(t, &(struct verbs_setup){ .context = KRPING_CQ_DIRECT });
	stream(t);
	if (t->c->arg == KRPING_CQ_DIRECT)
		return;
	verbs_open(t, &(struct verbs_setup){ .context = t->c->arg });
	stream(t);
}

/* The last poll before the arming takes exactly as many completions as it has asked for. */
static void after_backlog(struct verbs_trial *t)
{
	struct watch w = watch(t, VERBS_SERVER);
	u32 i;

	take_over(&w);
	for (i = 0; i < KRPING_POLL_BATCH; i++)
		VERBS_MOVE(t, .len = 8);
	verbs_launch(t);
	verbs_await_idle(t, &t->link->sq);
	verbs_meet(t);
	verbs_linger(t);
	settle(&w);
	arm(&w, IB_CQ_NEXT_COMP);
	expect_event(&w, provoke(&w, 0), "armed after a poll that filled its array");
	settle(&w);
}

const struct verbs_case verbs_notify[] = {
#include "lib/cases/notify.h"
	{}
};
