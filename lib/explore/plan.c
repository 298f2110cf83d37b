// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turning a program into its plan, step by step. */
#include <linux/stddef.h>
#include <linux/string.h>

#include "lib/explore/events.h"
#include "lib/explore/fate.h"
#include "lib/explore/fit.h"
#include "lib/explore/plan.h"
#include "lib/explore/post.h"
#include "lib/explore/queue.h"
#include "lib/explore/reset.h"
#include "lib/explore/settle.h"

static u32 add_cq(struct explore_model *m, const struct explore_step *how, enum explore_end end)
{
	m->cqs[m->nr_cqs] = (struct explore_cq) {
		end, how->context, .batch = how->batch, .moderated = how->moderate,
		.lazy = how->lazy,
	};
	return m->nr_cqs++;
}

/* Each has room for all that can be outstanding, and no more. */
static void give_cqs(struct explore_model *m, struct explore_link *link, enum explore_end end)
{
	struct explore_side *side = &link->sides[end];
	const struct explore_step *how = &link->how;
	struct explore_srq *srq = &m->srqs[end];

	if (how->shared && !srq->depth)
		srq->depth = max_t(u32, min(how->depth, m->terms.srq_depth), EXPLORE_SRQ_DEPTH);
	if (how->join) {
		side->scq = link[-1].sides[end].scq;
		side->rcq = link[-1].sides[end].rcq;
	} else {
		side->scq = add_cq(m, how, end);
		side->rcq = how->two_cqs ? add_cq(m, how, end) : side->scq;
	}
	m->cqs[side->scq].entries += how->depth;
	m->cqs[side->rcq].entries += how->shared ? srq->depth : how->depth;
}

static bool was_destroyed(const struct explore_link *link)
{
	return link->sides[EXPLORE_CLIENT].destroyed || link->sides[EXPLORE_SERVER].destroyed;
}

/* A connection that had the number before goes on by itself, with all that it has outstanding. */
static void plan_open(struct explore_model *m, const struct explore_step *how)
{
	struct explore_link *link = &m->links[m->nr_links];

	if (m->nr_links == EXPLORE_LINKS) {
		explore_refuse(m, NULL, "the program has too many connections");
		return;
	}
	if (how->join && (!m->nr_links || was_destroyed(link - 1) || link[-1].how.datagram)) {
		explore_refuse(m, &how->join, "there are no completion queues to share");
		return;
	}
	link->how = *how;
	link->deaf = how->deaf;
	link->resends = how->deaf || how->ack_timeout;
	give_cqs(m, link, EXPLORE_CLIENT);
	give_cqs(m, link, EXPLORE_SERVER);
	explore_act(m, EXPLORE_DO_OPEN, EXPLORE_CLIENT, m->nr_links);
	m->link_of[how->qp] = ++m->nr_links;
}

/* Without missed, nothing is outstanding, so the next completion is the one that counts. */
static void plan_arm(struct explore_model *m, const struct explore_step *step, u32 link)
{
	u32 index = m->links[link].sides[step->server].rcq;
	struct explore_cq *cq = &m->cqs[index];
	bool missed = step->missed && cq->unpolled && !cq->armed && cq->events.least == cq->seen;
	struct explore_action *action;

	if (cq->context) {
		explore_refuse(m, NULL, "the RDMA core arms that queue");
		return;
	}
	if (!missed)
		explore_settle(m);
	explore_cq_arm(cq, step->solicited ? EXPLORE_FOR_SOLICITED : EXPLORE_FOR_ANY);
	action = explore_act(m, EXPLORE_DO_ARM, step->server, link);
	action->cq = index;
	action->flag = missed;
	if (missed)
		explore_cq_completes(cq, false);
}

static void plan_query(struct explore_model *m, const struct explore_step *step, u32 index)
{
	struct explore_link *link = &m->links[index];
	bool broken = link->sides[step->server].broken;

	explore_listen(m, index);
	if (link->causes && !broken)
		explore_settle(m);
	explore_act(m, EXPLORE_DO_QUERY, step->server, index)->flag = link->causes;
}

static void plan_limit(struct explore_model *m, const struct explore_step *step, u32 link)
{
	struct explore_srq *srq = &m->srqs[step->server];
	static const struct explore_shape plain;

	if (!m->links[link].how.shared) {
		explore_refuse(m, NULL, "it needs a connection that is opened as shared");
		return;
	}
	explore_settle(m);
	/* A limit that may have been reached already would make two events of one. */
	if (srq->level) {
		explore_refuse(m, NULL, "the last limit has not been reached");
		return;
	}
	srq->level = step->level;
	srq->armings++;
	/* A device may raise the event at once for a queue that is low already. */
	if (step->early) {
		srq->events.most = srq->armings;
		explore_act(m, EXPLORE_DO_LIMIT, step->server, link);
	}
	while (srq->spare <= (int)step->level + EXPLORE_ABOVE_LIMIT && explore_planning(m))
		explore_add_shared(m, link, step->server, &plain, false);
	if (!step->early)
		explore_act(m, EXPLORE_DO_LIMIT, step->server, link)->flag = !srq->uncertain;
}

static void plan_resize(struct explore_model *m, const struct explore_step *step, u32 index)
{
	const struct explore_link *link = &m->links[index];

	if (!step->shared)
		explore_act(m, EXPLORE_DO_RESIZE, step->server, index)->cq =
			link->sides[step->server].scq;
	else if (!link->how.shared || m->srqs[step->server].level)
		explore_refuse(m, &step->shared, "it needs a shared queue that has no limit set");
	else
		explore_act(m, EXPLORE_DO_RESIZE_SRQ, step->server, index);
}

static bool may_destroy(struct explore_model *m, u32 index)
{
	const struct explore_link *link = &m->links[index];

	/* See krping_cq_close(). */
	if (link->how.shared || link->how.context || link->how.join ||
	    (index + 1 < m->nr_links && link[1].how.join))
		return explore_refuse(m, NULL, "it needs direct completion queues of its own");
	return true;
}

/* A flush of receives that nothing else would complete is sure to raise an armed queue's event. */
static void plan_ending(struct explore_model *m, const struct explore_step *step, u32 index)
{
	u32 kind = step->op - EXPLORE_BREAK;
	struct explore_link *link = &m->links[index];
	struct explore_side *side = &link->sides[step->server];
	struct explore_cq *cq = &m->cqs[side->rcq];

	if (step->op == EXPLORE_DESTROY && !may_destroy(m, index))
		return;
	if (step->op == EXPLORE_DISCONNECT && (link->how.by_hand || link->causes)) {
		explore_refuse(m, NULL, "it needs a connection of the CM's that is still up");
		return;
	}
	explore_act(m, EXPLORE_DO_BREAK + kind, step->server, index);
	if (step->op == EXPLORE_BREAK && cq->armed && !cq->uncertain && side->rq.unmatched) {
		explore_cq_completes(cq, true);
		explore_count_events(m, side->rcq);
	}
	explore_end_link(m, index, EXPLORE_BY_BREAK + kind);
	/* An iWARP disconnect is a graceful close. */
	side->broken |= step->op != EXPLORE_DISCONNECT || !m->terms.iwarp;
	side->destroyed = step->op == EXPLORE_DESTROY;
}

#define WITH_DATAGRAMS	(EXPLORE_DATAGRAMS | EXPLORE_OP(RECV) | EXPLORE_OP(QUERY) | \
			 EXPLORE_OP(RESIZE) | EXPLORE_OP(CREATE))

static void plan_on_link(struct explore_model *m, const struct explore_step *step, u32 link)
{
	struct explore_side *side = &m->links[link].sides[step->server];

	if (side->destroyed)
		explore_refuse(m, NULL, "that queue pair has been destroyed");
	else if (m->links[link].how.datagram && !explore_is(step->op, WITH_DATAGRAMS))
		explore_refuse(m, NULL, "it does not go with datagrams");
	else if (explore_is(step->op, EXPLORE_POSTS))
		explore_plan_post(m, step, link);
	else if (step->op == EXPLORE_ARM)
		plan_arm(m, step, link);
	else if (step->op == EXPLORE_QUERY)
		plan_query(m, step, link);
	else if (step->op == EXPLORE_LIMIT)
		plan_limit(m, step, link);
	else if (step->op == EXPLORE_RESIZE)
		plan_resize(m, step, link);
	else if (step->op == EXPLORE_RESET)
		explore_plan_reset(m, step, link);
	else if (step->op == EXPLORE_CREATE)
		explore_act(m, EXPLORE_DO_CREATE, step->server, link)->cq = side->rcq;
	else
		plan_ending(m, step, link);
}

static void plan_step(struct explore_model *m, const struct explore_step *step)
{
	struct explore_step plain;

	if (step->op == EXPLORE_OPEN) {
		plan_open(m, step);
	} else if (step->op == EXPLORE_SYNC) {
		explore_settle(m);
	} else if (step->op == EXPLORE_PAUSE) {
		explore_act(m, EXPLORE_DO_PAUSE,
			    m->nr_actions ? m->actions[m->nr_actions - 1].end : EXPLORE_CLIENT, 0);
	} else {
		explore_step_init(&plain, EXPLORE_OPEN);
		plain.qp = step->qp;
		if (!m->link_of[step->qp])
			plan_open(m, &plain);
		if (explore_planning(m))
			plan_on_link(m, step, m->link_of[step->qp] - 1);
	}
}

static void start(struct explore_model *m, const struct explore_program *program)
{
	const struct explore_step *step;
	u32 *room;

	memset((char *)m + offsetof(struct explore_model, step), 0,
	       offsetof(struct explore_model, requests) - offsetof(struct explore_model, step));
	m->program = program;
	m->requests[0] = (struct explore_request){};
	m->nr_requests = 1;
	m->nr_buffers = 1;
	m->undone = 1;
	for (step = program->steps; step < program->steps + program->nr; step++) {
		room = &m->srqs[!step->server].room;
		if (explore_is(step->op, EXPLORE_SENDS))
			*room = max(*room, explore_longest(step) + step->slack);
	}
}

/* Returns whether @program can run. It must last as long as the plan. */
bool explore_plan(struct explore_model *m, const struct explore_program *program)
{
	u32 i;

	start(m, program);
	for (i = 0; i < program->nr && explore_planning(m); i++) {
		m->step = i;
		if (explore_step_fits(&m->terms, &program->steps[i], &m->refusal))
			plan_step(m, &program->steps[i]);
	}
	if (explore_planning(m))
		explore_settle(m);
	m->refusal.step = m->step;
	return explore_planning(m);
}

void explore_explain_refusal(const struct explore_model *m, struct seq_buf *why)
{
	const struct explore_refusal *refusal = &m->refusal;

	seq_buf_printf(why, "step %u of the program, \"", refusal->step + 1);
	explore_format_step(&m->program->steps[refusal->step], why);
	seq_buf_printf(why, "\": %s%s%s", refusal->attr ? refusal->attr->name : "",
		       refusal->attr ? ": " : "", refusal->reason);
}
