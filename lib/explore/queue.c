// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Adding requests and actions to the plan. Whoever calls has made room in the queue. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/explore/events.h"
#include "lib/explore/fate.h"
#include "lib/explore/fit.h"
#include "lib/explore/queue.h"

#define TOO_LONG	"the program has too many requests"

/* After a refusal the action is a dummy, so that callers need not check. */
static struct explore_action *insert(struct explore_model *m, u32 at, enum explore_verb verb,
				     enum explore_end end, u32 link)
{
	struct explore_action *action = &m->actions[at];

	if (m->nr_actions + 1 == EXPLORE_ACTIONS) {
		explore_refuse(m, NULL, TOO_LONG);
		return &m->actions[m->nr_actions];
	}
	memmove(action + 1, action, (m->nr_actions++ - at) * sizeof(*action));
	*action = (struct explore_action){ verb, end, m->step, link };
	return action;
}

struct explore_action *explore_act(struct explore_model *m, enum explore_verb verb,
				   enum explore_end end, u32 link)
{
	return insert(m, m->nr_actions, verb, end, link);
}

/* Each change of turn costs a message, in which time a soft device would fall idle. */
static u32 after_last_turn(const struct explore_model *m, enum explore_end end)
{
	u32 at = m->nr_actions;

	while (at && m->actions[at - 1].end != end && m->actions[at - 1].verb != EXPLORE_DO_OPEN)
		at--;
	return at;
}

struct explore_request explore_draft(struct explore_model *m, enum explore_op op, u32 link,
				     enum explore_end end)
{
	return (struct explore_request) {
		.op = op, .end = end, .link = link, .step = m->step, .signalled = true,
		.shared = op == EXPLORE_RECV && m->links[link].how.shared,
	};
}

static void note_send(struct explore_model *m, struct explore_request *req, u16 index)
{
	struct explore_link *link = &m->links[req->link];
	struct explore_side *side = &link->sides[req->end];
	struct explore_queue *sq = &side->sq;

	/* Only a completion frees slots, so the request that takes the last one must have it. */
	req->signalled |= link->how.signal_all || sq->unsignalled + 1U == link->how.depth;
	sq->unsignalled = req->signalled ? 0 : sq->unsignalled + 1;
	req->psn = sq->packets;
	if (explore_is(req->op, EXPLORE_TRANSFERS)) {
		sq->unplaced = req->op == EXPLORE_WRITE;
		if (link->how.mtu && !req->original)
			sq->packets += max(DIV_ROUND_UP(req->own.len, link->how.mtu), 1U);
	}
	if (req->signalled)
		explore_cq_completes(&m->cqs[side->scq], false);
	if (!explore_is_message(req))
		return;
	explore_cq_completes(&m->cqs[link->sides[!req->end].rcq],
			     explore_step_of(m, req)->solicited);
	if (link->how.shared)
		explore_srq_drawn(&m->srqs[!req->end]);
	else
		sq->unmatched = sq->unmatched ?: index;
}

static void append(struct explore_model *m, struct explore_request *req, u16 index)
{
	struct explore_queue *queue = explore_queue_of(m, req);

	if (queue->last)
		m->requests[queue->last].next = index;
	else
		queue->first = index;
	queue->last = index;
	queue->oldest = queue->oldest ?: index;
	queue->outstanding++;
	if (req->op != EXPLORE_RECV)
		note_send(m, req, index);
	else if (req->shared)
		m->srqs[req->end].spare++;
	else
		queue->unmatched = queue->unmatched ?: index;
}

static void note_needs(struct explore_model *m, const struct explore_request *req)
{
	struct explore_side *side = explore_side_of(m, req);
	u32 *sge = req->op == EXPLORE_RECV ? &side->recv_sge : &side->send_sge;

	if (req->shared)
		sge = &m->srqs[req->end].sge;
	*sge = max_t(u32, *sge, req->own.nr);
	side->inlines |= req->inlined;
}

/* An @early receive is posted in its end's last turn. Returns NULL after a refusal. */
struct explore_request *explore_enqueue(struct explore_model *m,
					const struct explore_request *draft, bool early)
{
	u32 at = early ? after_last_turn(m, draft->end) : m->nr_actions;
	u16 index = m->nr_requests;
	struct explore_request *req = &m->requests[index];

	if (index == EXPLORE_REQUESTS)
		explore_refuse(m, NULL, TOO_LONG);
	if (!explore_planning(m))
		return NULL;
	m->nr_requests++;
	*req = *draft;
	req->reach = req->own.len;
	m->buffers[req->own.buffer].last = index;
	m->buffers[req->peer.buffer].last = index;
	m->links[req->link].busy = true;
	note_needs(m, req);
	explore_inherit_fate(m, req);
	insert(m, at, EXPLORE_DO_POST, req->end, req->link)->request = index;
	if (req->fate == EXPLORE_REFUSED)
		req->reach = 0;
	else
		append(m, req, index);
	return req;
}

static void pair(struct explore_model *m, struct explore_request *message,
		 struct explore_request *recv)
{
	bool sends = explore_is(message->op, EXPLORE_SENDS);

	message->partner = recv - m->requests;
	recv->partner = message - m->requests;
	m->links[recv->link].busy = true;
	if (message->flaw == EXPLORE_FLAW_UNRECEIVED && !m->links[recv->link].wound_down)
		explore_refuse(m, NULL, "a message that is to go unreceived would find a receive");
	else if (recv->flaw && (!sends || !message->own.len))
		explore_refuse(m, NULL, "nothing says what a flawed receive does without data");
	else if (recv->flaw && message->own.len > recv->own.len)
		explore_refuse(m, NULL, "a flawed receive must be long enough for its message");
	else if (recv->flaw)
		explore_condemn(m, message, EXPLORE_BY_RECV_KEY, 0);
	else if (sends && message->own.len > recv->own.len)
		explore_condemn(m, message, EXPLORE_BY_SHORT, recv->own.len);
}

/* Messages take receives in order. */
void explore_match(struct explore_model *m, u32 link, enum explore_end sender)
{
	struct explore_queue *sq = &m->links[link].sides[sender].sq;
	struct explore_queue *rq = &m->links[link].sides[!sender].rq;

	while (sq->unmatched && rq->unmatched) {
		pair(m, &m->requests[sq->unmatched], &m->requests[rq->unmatched]);
		rq->unmatched = m->requests[rq->unmatched].next;
		do
			sq->unmatched = m->requests[sq->unmatched].next;
		while (sq->unmatched && !explore_is_message(&m->requests[sq->unmatched]));
	}
}

void explore_count_events(struct explore_model *m, u32 index)
{
	struct explore_cq *cq = &m->cqs[index];
	struct explore_action *action = explore_act(m, EXPLORE_DO_COUNT_EVENTS, cq->end, 0);

	action->cq = index;
	action->events = explore_cq_events(cq);
	action->armed_as = cq->armed_as;
	cq->seen = cq->events.least;
}

/* The slots up to that of @req are free from here on. */
void explore_retire(struct explore_model *m, const struct explore_request *req)
{
	struct explore_queue *queue = explore_queue_of(m, req);

	for (; !req->retired; queue->outstanding--) {
		m->requests[queue->oldest].retired = true;
		queue->oldest = m->requests[queue->oldest].next;
	}
}

/* Have @end wait for a request of its own, or for the receive of a message of the other's. */
void explore_await(struct explore_model *m, u32 index, enum explore_end end)
{
	struct explore_request *req = &m->requests[index];
	struct explore_side *side = &m->links[req->link].sides[end];
	u32 cq = req->op == EXPLORE_RECV || req->end != end ? side->rcq : side->scq;
	struct explore_action *action;

	if (!index || side->destroyed || (req->end == end && req->retired))
		return;
	/* Polling could keep a card from raising the event. */
	if (m->cqs[cq].events.least > m->cqs[cq].seen)
		explore_count_events(m, cq);
	m->cqs[cq].unpolled = false;
	action = explore_act(m, EXPLORE_DO_AWAIT, end, req->link);
	action->request = index;
	action->cq = cq;
	if (req->end == end)
		explore_retire(m, req);
}
