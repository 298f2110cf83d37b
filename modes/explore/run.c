// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Running one planned program at one end, up to the verdict of both. */
#include "core/session/evidence.h"
#include "lib/explore/memory.h"
#include "modes/explore/explore.h"

/* How long a flush may precede the failed completion that explains it. */
#define CAUSE_MS	20

static void arm(struct explorer *x, const struct explore_action *action)
{
	bool solicited = explore_step_at(x, action)->solicited;
	enum ib_cq_notify_flags flags = solicited ? IB_CQ_SOLICITED : IB_CQ_NEXT_COMP;

	if (action->flag)
		flags |= IB_CQ_REPORT_MISSED_EVENTS;
	x->o.excused[action->cq] |= krping_cq_notify(x->o.cqs[action->cq], flags) && action->flag;
}

static void rest(struct explorer *x, const struct explore_action *action)
{
	explore_overdue(x, false, msecs_to_jiffies(explore_step_at(x, action)->ms));
}

static void (* const deeds[EXPLORE_VERBS])(struct explorer *, const struct explore_action *) = {
	[EXPLORE_DO_LISTEN]		= explore_listen_now,
	[EXPLORE_DO_AWAIT]		= explore_await_request,
	[EXPLORE_DO_PAUSE]		= rest,
	[EXPLORE_DO_ARM]		= arm,
	[EXPLORE_DO_COUNT_EVENTS]	= explore_await_events,
	[EXPLORE_DO_QUERY]		= explore_query,
	[EXPLORE_DO_RESIZE]		= explore_resize,
	[EXPLORE_DO_LIMIT]		= explore_set_limit,
	[EXPLORE_DO_COUNT_LIMITS]	= explore_await_limits,
	[EXPLORE_DO_RESIZE_SRQ]		= explore_resize_srq,
	[EXPLORE_DO_RESET]		= explore_reset,
	[EXPLORE_DO_CREATE]		= explore_create,
	[EXPLORE_DO_BREAK]		= explore_end,
	[EXPLORE_DO_DISCONNECT]		= explore_end,
	[EXPLORE_DO_DESTROY]		= explore_end,
	[EXPLORE_DO_FLUSH]		= explore_end,
	[EXPLORE_DO_AWAIT_ACCESS_EVENT]	= explore_await_access_event,
	[EXPLORE_DO_AWAIT_LAST_WQE]	= explore_await_last_wqe,
};

/* Only one end acts at a time, so the order of the posts is the program's. The devices run on. */
static void take_actions(struct explorer *x)
{
	struct explore_model *m = x->m;
	enum explore_end turn = EXPLORE_ENDS;
	const struct explore_action *action;
	u32 i;

	for (i = 0; i < m->nr_actions && !explore_stopped(x); i++) {
		action = &m->actions[i];
		explore_doing(x, EXPLORE_OF_QP, EXPLORE_PLAIN);
		if (action->verb == EXPLORE_DO_OPEN) {
			explore_open(x, action);
			turn = EXPLORE_ENDS;
			continue;
		}
		if (turn == m->end && action->end != turn)
			explore_pass_turn(x, i, 0);
		else if (turn == !m->end && action->end != turn)
			explore_await_turn(x, i);
		turn = action->end;
		if (turn != m->end || explore_stopped(x))
			continue;
		if (action->verb == EXPLORE_DO_POST)
			i += explore_post(x, action) - 1;
		else
			deeds[action->verb](x, action);
		krping_progress(x->w);
	}
	if (explore_stopped(x))
		return;
	explore_pass_turn(x, i, 0);
	explore_await_turn(x, i);
	x->o.finished = x->o.turn == i;
}

static void poll_all(struct explorer *x)
{
	struct krping_cq *cq;
	u32 i, polls;

	for (i = 0; i < x->m->nr_cqs; i++) {
		cq = x->o.cqs[i];
		for (polls = 0; cq && !cq->closed && polls <= cq->entries && krping_cq_poll(cq);)
			polls++;
	}
}

static void check_links(struct explorer *x)
{
	struct explore_name name = { EXPLORE_RULE_BROKE };
	const struct krping_conn *conn;
	u32 i;

	for (i = 0; i < x->m->nr_links; i++) {
		conn = x->o.conns[i];
		name.cause = explore_link_cause(&x->m->links[i]);
		if (!x->m->links[i].causes && (READ_ONCE(conn->closed) || READ_ONCE(conn->event) ||
					       READ_ONCE(conn->last_wqe)))
			explore_find(x->m, name,
				     "an event has ended the %s's connection %u, which was sound",
				     x->s->client ? "client" : "server", i + 1);
	}
}

/* Whatever has stopped the program, its cause may be in one of this end's queues. */
static void take_stock(struct explorer *x)
{
	if (x->m->finding.name.rule == EXPLORE_RULE_BROKE ||
	    x->o.peer_finding.name.rule == EXPLORE_RULE_BROKE)
		krping_wait_until(x->w, false, 0, krping_in_ms(CAUSE_MS));
	poll_all(x);
	if (!x->o.finished)
		return;
	check_links(x);
	explore_memory_check(x->m);
	if (!x->m->finding.name.rule)
		x->m->finding = x->o.silence;
}

/* Returns whether memory has run out, which says nothing of the driver. */
static bool take_error(struct explorer *x)
{
	struct explore_model *m = x->m;
	int err = krping_catch_end(x->w, &x->catch);

	if (err == -EOPNOTSUPP)
		m->abandoned = true;
	else if (err == -ENOMEM)
		strscpy(m->finding.reason, x->catch.error.cause.reason, sizeof(m->finding.reason));
	else if (err)
		explore_find(m, x->o.doing, "at the %s, %s", x->s->client ? "client" : "server",
			     x->catch.error.cause.reason);
	return err == -ENOMEM;
}

/* An end that has run out of retries, as it may, explains what follows from that at either. */
static void merge_findings(struct explorer *x)
{
	struct explore_finding *own = &x->m->finding, *peers = &x->o.peer_finding;

	/* A server that has stopped refuses the next connection. */
	if (peers->name.rule && (!own->name.rule || peers->name.rule < own->name.rule ||
				 own->name.rule == EXPLORE_RULE_VERB))
		*own = *peers;
	x->m->abandoned |= x->o.peer_abandoned;
	if (x->m->abandoned)
		own->name = (struct explore_name){};
}

static int hear_watch(struct explorer *x)
{
	struct krping_error *found = &x->watch->found;
	struct explore_finding *finding = &x->m->finding;
	int err = krping_watch_hear(x->watch);

	krping_watch_end(x->watch);
	if (krping_error_code(found) &&
	    (!finding->name.rule || finding->name.rule > EXPLORE_RULE_KERNEL)) {
		*finding = (struct explore_finding){ { EXPLORE_RULE_KERNEL } };
		strscpy(finding->reason, found->cause.reason, sizeof(finding->reason));
		x->m->abandoned = false;
	}
	return err;
}

/**
 * explore_run() - run the program that x->m has planned, and release what it has made
 * @x: either end
 *
 * Return: 0, with the verdict of both ends in the client's model; or the session's error.
 */
int explore_run(struct explorer *x)
{
	struct krping_scope scope = krping_scope(x->w);
	bool starved;
	int err;
	u32 i;

	memset(&x->o, 0, sizeof(x->o));
	if (!explore_drain_at_release(x))
		return krping_error(x->w);
	explore_doing(x, EXPLORE_OF_QP, EXPLORE_PLAIN);
	explore_memory_prepare(x->m, x->s->opts.seed);
	krping_evidence_restart(x->s);
	krping_watch_begin(x->watch);

	krping_catch_begin(x->w, &x->catch);
	take_actions(x);
	take_stock(x);
	explore_stop_handlers(x);
	for (i = 0; i < x->m->nr_cqs; i++)
		if (x->o.cqs[i])
			krping_cq_withhold(x->o.cqs[i]);
	starved = take_error(x);
	err = krping_error(x->w) ?: explore_swap_findings(x, starved);
	if (err)
		return err;

	/* How requests end in the teardown is no part of the verdict. */
	krping_catch_begin(x->w, &x->catch);
	krping_release(x->w, scope);
	krping_catch_end(x->w, &x->catch);
	if (!x->s->client) {
		krping_watch_end(x->watch);
		return krping_watch_tell(x->watch);
	}
	if (starved || x->o.peer_starved)
		return krping_fail(x->w, -ENOMEM, "%s%s", starved ? "" : "at the server: ",
				   starved ? x->m->finding.reason : x->o.peer_finding.reason);
	merge_findings(x);
	return hear_watch(x) ?: krping_watch_bear(x->watch);
}

/* For the client: run @program, which x->m has just planned, at both ends. */
int explore_run_both(struct explorer *x, const struct explore_program *program,
		     enum explore_pace pace)
{
	x->pace = pace;
	explore_format(program, x->text);
	return explore_announce(x, x->text) ?: explore_run(x);
}
