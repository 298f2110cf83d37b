// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Waiting for what is due, for as long as the pace of the program allows. */
#include <linux/delay.h>

#include "lib/explore/fate.h"
#include "modes/explore/explore.h"

#define HASTY_MS	120
#define GLANCE_MS	2
/* The part of timeout= that is enough for what must follow at once. */
#define GRACE_SHARE	5
#define NAP_US		100

static unsigned long grace(const struct explorer *x)
{
	unsigned long time = x->w->timeout / GRACE_SHARE + 1;

	return x->pace == EXPLORE_HASTY ? min(msecs_to_jiffies(HASTY_MS), time) : time;
}

unsigned long explore_patience(const struct explorer *x)
{
	return x->pace == EXPLORE_PATIENT ? x->w->timeout : grace(x);
}

static void give_up_on(struct explorer *x, struct explore_name name, const char *what)
{
	explore_find(x->m, name, "at the %s, %s", x->s->client ? "client" : "server", what);
}

/* Returns whether time ran out. */
static bool await_lazily(struct explorer *x, u32 index, const struct explore_request *req,
			 unsigned long time)
{
	u32 batch = x->m->cqs[index].batch ?: KRPING_POLL_BATCH;
	unsigned long deadline = jiffies + time;
	bool late = false;

	while (!explore_stopped(x) && !explore_is_over(x->m, req)) {
		krping_catch_up(x->w);
		if (krping_cq_poll_some(x->o.cqs[index], batch))
			continue;
		if (late)
			return true;
		usleep_range_state(NAP_US, 2 * NAP_US, TASK_IDLE);
		late = time_after(jiffies, deadline);
	}
	return false;
}

static bool await_for(struct explorer *x, const struct explore_action *action, unsigned long time)
{
	const struct explore_request *req = &x->m->requests[action->request];

	if (x->m->cqs[action->cq].lazy)
		return await_lazily(x, action->cq, req, time);
	return explore_overdue(x, explore_is_over(x->m, req), time);
}

/* A flush follows the error at once, but all else may have to wait for the link. */
static unsigned long time_for(struct explorer *x, const struct explore_request *req)
{
	const struct explore_link *link = &x->m->links[req->link];
	const struct explore_side *side = &link->sides[x->m->end];
	u32 retries = explore_retries_us(link, req->cause);

	if (req->cause && (side->sq.failed || side->rq.failed || x->o.flushed[req->link]))
		return grace(x);
	if (link->how.datagram && req->op == EXPLORE_RECV)
		return grace(x);
	/* A timer may take four times as long as it is set to, and a card may have longer ones. */
	if (retries)
		return usecs_to_jiffies(4 * retries) +
		       (x->pace == EXPLORE_HASTY ? grace(x) : x->w->timeout);
	return explore_patience(x);
}

/*
 * The sleep does not poll, so a completion that is there afterwards has lost its event; unless both
 * have come only just now.
 */
void explore_await_request(struct explorer *x, const struct explore_action *action)
{
	static const struct explore_name lost = { EXPLORE_RULE_SILENT, EXPLORE_OF_CQ };
	const struct explore_request *req = &x->m->requests[action->request];
	const struct krping_cq *cq = x->o.cqs[action->cq];
	u32 events;
	bool armed;

	if (!await_for(x, action, time_for(x, req)))
		return;
	events = READ_ONCE(cq->events);
	/* An event counts itself first, and then disarms. */
	smp_rmb();
	armed = READ_ONCE(cq->armed) && !x->m->cqs[action->cq].lazy;
	krping_catch_up(x->w);
	if (explore_stopped(x))
		return;
	if (!explore_is_over(x->m, req))
		explore_blame(x->m, explore_overdue_rule(x->m, req), req, "%s",
			      req->end != x->m->end ? "was never received" :
						      "neither completed nor was flushed");
	else if (armed && explore_overdue(x, READ_ONCE(cq->events) != events, grace(x)))
		give_up_on(x, lost, "a completion raised no event on an armed queue");
}

static struct explore_name event_name(enum explore_rule rule, const struct explore_action *action)
{
	return (struct explore_name){ rule, EXPLORE_OF_CQ, action->armed_as };
}

static struct explore_name missing_name(struct explorer *x, const struct explore_action *action)
{
	struct explore_name name = { EXPLORE_RULE_MISSING, EXPLORE_OF_QP };
	const struct explore_link *link;

	for (link = x->m->links; link < x->m->links + x->m->nr_links; link++)
		if (link->sides[x->m->end].rcq == action->cq)
			name.cause = max_t(u8, name.cause, explore_link_cause(link));
	return name;
}

/* Polling could keep a card from raising the event, so that comes only after a wait in vain. */
void explore_await_events(struct explorer *x, const struct explore_action *action)
{
	struct explore_name name = event_name(EXPLORE_RULE_SILENT, action);
	unsigned long deadline = jiffies + explore_patience(x);
	struct krping_cq *cq = x->o.cqs[action->cq];
	struct explore_count due = action->events;
	bool came = false, late = false, coming;

	if (x->o.excused[action->cq])
		due = (struct explore_count){ 0, x->m->cqs[action->cq].armings };
	while (explore_overdue(x, READ_ONCE(cq->events) >= due.least, grace(x))) {
		for (coming = false; !explore_stopped(x) && krping_cq_poll(cq); coming = true)
			came = true;
		if (!coming && came)
			give_up_on(x, name, "a completion raised no event on an armed queue");
		else if (!coming && late)
			give_up_on(x, missing_name(x, action), "a completion never came");
		/* A poll may be what makes a driver go on with a flush. */
		late = time_after_eq(jiffies, deadline);
	}
	if (!explore_stopped(x) && READ_ONCE(cq->events) > due.most)
		explore_find(x->m, event_name(EXPLORE_RULE_SPURIOUS, action),
			     "a queue has raised %u events, where %u were called for",
			     READ_ONCE(cq->events), due.most);
}

void explore_await_limits(struct explorer *x, const struct explore_action *action)
{
	static const struct explore_name name = { EXPLORE_RULE_SILENT, EXPLORE_OF_SRQ };
	const u32 *events = &x->o.srq->limit_events;

	if (x->o.no_limit)
		return;
	if (explore_overdue(x, READ_ONCE(*events) >= action->events.least, grace(x)))
		give_up_on(x, name, "a shared queue fell below its limit, but raised no event");
	if (!explore_stopped(x) && READ_ONCE(*events) > action->events.most)
		explore_find(x->m, (struct explore_name){ EXPLORE_RULE_SPURIOUS, EXPLORE_OF_SRQ },
			     "a shared queue has raised %u limit events, where %u were called for",
			     READ_ONCE(*events), action->events.most);
}

/* iWARP may tell of a refused access by closing the connection. */
static bool has_raised(const struct explorer *x, const struct krping_conn *conn,
		       enum explore_event event)
{
	if (event == EXPLORE_LAST_WQE_EVENT)
		return READ_ONCE(conn->last_wqe);
	return READ_ONCE(conn->event) || (x->m->terms.iwarp && READ_ONCE(conn->closed));
}

/*
 * Returns whether time ran out. So many programs need such an event that a device which lacks it
 * altogether could not be explored, if each waited for long or ended there.
 */
static bool stays_silent(struct explorer *x, const struct explore_action *action,
			 enum explore_event event)
{
	const struct krping_conn *conn = x->o.conns[action->link];
	enum explore_habit *habit = &x->habits[event];
	bool glance = x->pace == EXPLORE_HASTY && *habit == EXPLORE_NEVER_RAISED;
	bool silent = explore_overdue(x, has_raised(x, conn, event),
				      glance ? msecs_to_jiffies(GLANCE_MS) : grace(x));

	if (has_raised(x, conn, event))
		*habit = EXPLORE_RAISED;
	else if (silent && x->pace != EXPLORE_HASTY && *habit == EXPLORE_UNTRIED)
		*habit = EXPLORE_NEVER_RAISED;
	return silent;
}

static void note_silence(struct explorer *x, enum explore_cause cause, const char *what)
{
	struct explore_finding *silence = &x->o.silence;

	if (silence->name.rule)
		return;
	silence->name = (struct explore_name){ EXPLORE_RULE_SILENT, EXPLORE_OF_QP, cause };
	snprintf(silence->reason, sizeof(silence->reason), "at the %s, %s, but raised no event",
		 x->s->client ? "client" : "server", what);
}

void explore_await_access_event(struct explorer *x, const struct explore_action *action)
{
	struct explore_name name = { EXPLORE_RULE_STATUS, EXPLORE_OF_QP, EXPLORE_BY_RKEY };

	if (stays_silent(x, action, EXPLORE_ACCESS_EVENT))
		note_silence(x, EXPLORE_BY_RKEY, "a queue pair refused an access");
	if (READ_ONCE(x->o.conns[action->link]->event) == IB_EVENT_QP_FATAL + 1)
		explore_find(x->m, name,
			     "a queue pair refused an access, but told of a fatal error of its own");
}

/* Until then the queue pair may still hold a shared receive. */
void explore_await_last_wqe(struct explorer *x, const struct explore_action *action)
{
	if (stays_silent(x, action, EXPLORE_LAST_WQE_EVENT))
		note_silence(x, EXPLORE_BY_SHARED, "a queue pair on a shared queue entered ERR");
}
