// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The waits of a plan, and the receives and markers that they need in order to end. */
#include "lib/explore/events.h"
#include "lib/explore/fate.h"
#include "lib/explore/fit.h"
#include "lib/explore/layout.h"
#include "lib/explore/queue.h"
#include "lib/explore/settle.h"

#define MARKER_LEN	4

void explore_listen(struct explore_model *m, u32 index)
{
	struct explore_link *link = &m->links[index];

	if (link->deaf && !link->sides[EXPLORE_SERVER].broken)
		explore_act(m, EXPLORE_DO_LISTEN, EXPLORE_SERVER, index);
	link->deaf = false;
}

/* Any message may take any shared receive, so all have room for the longest. */
void explore_add_shared(struct explore_model *m, u32 link, enum explore_end end,
			const struct explore_shape *shape, bool early)
{
	struct explore_request recv = explore_draft(m, EXPLORE_RECV, link, end);

	if (m->srqs[end].rq.outstanding == m->srqs[end].depth)
		explore_refuse(m, NULL, "the shared receive queue is full");
	else if (shape->sge > m->terms.srq_sge)
		explore_refuse(m, NULL, "a shared receive cannot have so many segments");
	else if (explore_place(m, end, m->srqs[end].room, shape, &recv.own))
		explore_enqueue(m, &recv, early);
}

/* Any receive may be the one that a dropped datagram has left, so each has room for any. */
u32 explore_datagram_room(const struct explore_model *m, enum explore_end end)
{
	return KRPING_GRH_BYTES + min(m->srqs[end].room, m->terms.mtu);
}

/* The receive that @message's step describes. */
void explore_add_receive(struct explore_model *m, const struct explore_request *message, bool early)
{
	const struct explore_step *step = explore_step_of(m, message);
	struct explore_request recv = explore_draft(m, EXPLORE_RECV, message->link, !message->end);
	u32 len = step->slack - (step->flaw == EXPLORE_FLAW_SHORT);
	static const struct explore_shape plain;
	const struct explore_shape *shape = &plain;

	if (explore_is(message->op, EXPLORE_SENDS)) {
		len += message->own.len;
		shape = &step->peer;
	}
	if (m->links[recv.link].how.datagram)
		len = explore_datagram_room(m, recv.end);
	recv.step = message->step;
	if (recv.shared)
		explore_add_shared(m, recv.link, recv.end, shape, early);
	else if (explore_place(m, recv.end, len, shape, &recv.own))
		explore_enqueue(m, &recv, early);
}

/* Post the receives that late messages are waiting for. */
static void supply(struct explore_model *m, u32 index, enum explore_end sender)
{
	struct explore_link *link = &m->links[index];
	struct explore_queue *sq = &link->sides[sender].sq, *rq = &link->sides[!sender].rq;
	static const struct explore_shape plain;

	while (link->how.shared && m->srqs[!sender].spare < 0 && explore_planning(m))
		explore_add_shared(m, index, !sender, &plain, false);
	while (sq->unmatched && !link->sides[!sender].broken && explore_planning(m)) {
		if (m->requests[sq->unmatched].flaw == EXPLORE_FLAW_UNRECEIVED)
			return;
		if (rq->outstanding == link->how.depth && link->causes) {
			/* What stands behind them may now never be reached. */
			explore_end_link(m, index, EXPLORE_BY_BREAK);
			return;
		}
		if (rq->outstanding == link->how.depth) {
			/* The message that is to raise an event may be one of these. */
			explore_cq_doubt(&m->cqs[link->sides[!sender].rcq]);
			explore_await(m, rq->oldest, !sender);
		}
		explore_add_receive(m, &m->requests[sq->unmatched], false);
		explore_match(m, index, sender);
	}
}

/* After this, all that was posted can complete without another step. */
static void unblock(struct explore_model *m)
{
	u32 i;

	for (i = 0; i < m->nr_links; i++)
		explore_listen(m, i);
	for (i = 0; i < m->nr_links; i++) {
		supply(m, i, EXPLORE_CLIENT);
		supply(m, i, EXPLORE_SERVER);
	}
}

static u32 signalled(struct explore_model *m, const struct explore_queue *queue, bool last)
{
	u32 at, found = 0;

	for (at = queue->oldest; at && (last || !found); at = m->requests[at].next)
		if (m->requests[at].signalled)
			found = at;
	return found;
}

/* The answer to a READ shows that all before it is in place. An empty WRITE only completes. */
static void mark(struct explore_model *m, u32 link, enum explore_end end, enum explore_op op)
{
	struct explore_request marker = explore_draft(m, op, link, end);
	struct explore_queue *sq = &m->links[link].sides[end].sq;
	static const struct explore_shape plain;

	if (sq->outstanding == m->links[link].how.depth)
		explore_await(m, signalled(m, sq, false), end);
	marker.marker = true;
	if (op == EXPLORE_READ && (!explore_place(m, end, MARKER_LEN, &plain, &marker.own) ||
				   !explore_place(m, !end, MARKER_LEN, &plain, &marker.peer)))
		return;
	if (explore_enqueue(m, &marker, false))
		explore_await(m, sq->last, end);
}

/* On iWARP the end that has accepted must not be the first to send. */
void explore_speak_first(struct explore_model *m, u32 index)
{
	struct explore_link *link = &m->links[index];

	if (!m->terms.iwarp || link->spoken || link->causes)
		return;
	link->spoken = true;
	mark(m, index, EXPLORE_CLIENT, EXPLORE_READ);
}

/* A marker could hide a lost doorbell, so it comes only after what is due without it. */
static void settle_side(struct explore_model *m, u32 index, enum explore_end end)
{
	struct explore_link *link = &m->links[index];
	struct explore_queue *sq = &link->sides[end].sq;
	u32 at, message = 0;

	explore_await(m, signalled(m, sq, true), end);
	if (sq->outstanding || sq->unplaced)
		mark(m, index, end, EXPLORE_READ);
	for (at = m->undone; at < m->nr_requests; at++) {
		const struct explore_request *req = &m->requests[at];

		if (req->link == index && req->end != end && !req->done &&
		    req->fate != EXPLORE_REFUSED && explore_is_message(req))
			message = at;
	}
	if (message)
		explore_await(m, link->how.shared ? message : m->requests[message].partner, end);
}

/* The illegal request must show by itself. Then the queue pairs that have seen it must flush. */
static void await_refusal(struct explore_model *m, u32 index)
{
	struct explore_link *link = &m->links[index];
	const struct explore_request *culprit = &m->requests[link->culprit];
	enum explore_end end = culprit->end;
	struct explore_side *own = &link->sides[end], *peer = &link->sides[!end];

	if (culprit->fate == EXPLORE_FAILS)
		explore_await(m, link->culprit, end);
	else if (explore_fails_its_receive(culprit, link->cause))
		explore_await(m, culprit->partner, !end);
	else
		mark(m, index, end, EXPLORE_READ);
	if (link->exact && culprit->fate == EXPLORE_FAILS) {
		explore_await(m, signalled(m, &own->sq, true), end);
		explore_await(m, own->rq.last, end);
	}
	if (link->cause == EXPLORE_BY_SHORT || link->cause == EXPLORE_BY_RECV_KEY)
		explore_await(m, culprit->partner, !end);
	if (!link->exact || !explore_at_responder(link->cause))
		return;
	explore_await(m, peer->rq.last, !end);
	if (link->cause == EXPLORE_BY_RKEY && culprit->op != EXPLORE_IMM_WRITE)
		explore_act(m, EXPLORE_DO_AWAIT_ACCESS_EVENT, !end, index);
}

static void mark_receives(struct explore_model *m, u32 link, enum explore_end end)
{
	struct explore_request marker = explore_draft(m, EXPLORE_RECV, link, end);

	marker.marker = true;
	if (!marker.shared && explore_enqueue(m, &marker, false))
		explore_await(m, m->nr_requests - 1, end);
}

/* As a consumer does: the error state, and then a drain. */
static void wind_down(struct explore_model *m, u32 index)
{
	struct explore_link *link = &m->links[index];
	struct explore_side *side;
	u32 end;

	if (link->culprit && link->causes == 1 && !link->wound_down)
		await_refusal(m, index);
	for (end = 0; end < EXPLORE_ENDS; end++) {
		side = &link->sides[end];
		if (side->destroyed)
			continue;
		if (!link->wound_down)
			explore_act(m, EXPLORE_DO_FLUSH, end, index);
		side->broken = true;
		explore_await(m, signalled(m, &side->sq, true), end);
		mark(m, index, end, EXPLORE_WRITE);
		explore_await(m, side->rq.last, end);
		if (!link->wound_down)
			mark_receives(m, index, end);
		if (link->how.shared && !link->wound_down)
			explore_act(m, EXPLORE_DO_AWAIT_LAST_WQE, end, index);
	}
	link->wound_down = true;
}

static void count_all_events(struct explore_model *m, enum explore_end end)
{
	struct explore_srq *srq = &m->srqs[end];
	u32 i;

	for (i = 0; i < m->nr_cqs; i++)
		if (m->cqs[i].end == end && m->cqs[i].armings)
			explore_count_events(m, i);
	if (srq->armings)
		explore_act(m, EXPLORE_DO_COUNT_LIMITS, end, 0)->events = explore_srq_events(srq);
}

/* A receive that no message has taken is still to come. */
static void note_done(struct explore_model *m)
{
	struct explore_request *req;
	struct explore_link *link;
	u32 i;

	for (req = &m->requests[m->undone]; req < m->requests + m->nr_requests; req++) {
		link = &m->links[req->link];
		if (req->done)
			continue;
		req->done = req->op != EXPLORE_RECV || req->partner || req->shared || link->causes;
		if (link->how.shared && !link->causes && req->fate != EXPLORE_REFUSED &&
		    explore_is(req->op, EXPLORE_MESSAGES))
			m->srqs[!req->end].rq.outstanding--;
	}
	while (m->undone < m->nr_requests && m->requests[m->undone].done)
		m->undone++;
	for (i = 0; i < m->nr_links; i++)
		m->links[i].busy = false;
}

/* Wait until all that was posted is over, and both ends know it. */
void explore_settle(struct explore_model *m)
{
	enum explore_end end;
	u32 i, turn;

	unblock(m);
	end = m->nr_actions ? m->actions[m->nr_actions - 1].end : EXPLORE_CLIENT;
	for (turn = 0; turn < EXPLORE_ENDS; turn++, end = !end) {
		for (i = 0; i < m->nr_links; i++)
			if (m->links[i].busy && !m->links[i].causes)
				settle_side(m, i, end);
		count_all_events(m, end);
	}
	for (i = 0; i < m->nr_links; i++)
		if (m->links[i].busy && m->links[i].causes)
			wind_down(m, i);
	note_done(m);
}

/* Wait, if @draft's queue is full. */
void explore_make_room(struct explore_model *m, const struct explore_request *draft)
{
	struct explore_link *link = &m->links[draft->link];
	struct explore_queue *queue = explore_queue_of(m, draft);
	u32 depth = draft->shared ? m->srqs[draft->end].depth : link->how.depth;
	int owed = draft->shared ? max(-m->srqs[draft->end].spare, 0) : 0;

	if (queue->outstanding + owed < depth)
		return;
	unblock(m);
	if (link->causes || draft->shared)
		explore_settle(m);
	else if (queue->oldest == queue->unmatched && draft->op == EXPLORE_RECV)
		explore_refuse(m, NULL, "the receive queue is full, and no message empties it");
	else if (queue->outstanding == depth)
		explore_await(m, signalled(m, queue, false), draft->end);
}
