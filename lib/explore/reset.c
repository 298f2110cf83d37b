// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Planning the reset of a queue pair, which then takes up its connection again. If it goes back to
 * an earlier sequence number, its peer sees duplicates, as if all the answers had been lost.
 */
#include "lib/explore/fit.h"
#include "lib/explore/layout.h"
#include "lib/explore/queue.h"
#include "lib/explore/reset.h"
#include "lib/explore/settle.h"

/* What a connection allows by default, if the devices do. */
#define LEAST_READS	4U
/* A requester that had to wait for ACKs could never have been further ahead of them than this. */
#define MOST_PACKETS	32

static bool has_packets(const struct explore_request *req, u32 link, enum explore_end end)
{
	return req->link == link && req->end == end && explore_is(req->op, EXPLORE_TRANSFERS) &&
	       req->fate != EXPLORE_REFUSED && !req->original;
}

/*
 * The first request to be sent again. A responder keeps the answers to only so many fetches. Known
 * drivers warn when they answer a READ again after an empty request.
 */
static u32 go_back(struct explore_model *m, const struct explore_step *step, u32 index)
{
	const struct explore_link *link = &m->links[index];
	u32 reads = link->how.reads ?: min(m->terms.reads, LEAST_READS), room = link->how.depth;
	u32 at = m->nr_requests, left = step->back, sent = link->sides[step->server].sq.packets;
	const struct explore_request *req;

	while (left && at > max_t(u32, link->reset_at, 1)) {
		req = &m->requests[--at];
		if (!has_packets(req, index, step->server))
			continue;
		if (req->rkey || req->op == EXPLORE_INV_READ || !room-- ||
		    sent - req->psn > MOST_PACKETS || (!req->own.len && !m->terms.risky) ||
		    (explore_is(req->op, EXPLORE_FETCHES) && !reads--))
			break;
		left -= !req->marker;
	}
	if (left)
		explore_refuse(m, &step->back, "not so many requests can be sent again");
	return at;
}

static void discard_receives(struct explore_model *m, struct explore_queue *rq)
{
	struct explore_request *recv;

	for (; rq->oldest; rq->oldest = recv->next) {
		recv = &m->requests[rq->oldest];
		recv->discarded = true;
		recv->retired = true;
		recv->done = true;
	}
	rq->unmatched = 0;
	rq->outstanding = 0;
}

/* It has other data than the first time, so that a peer which places it is found out. */
static void duplicate(struct explore_model *m, const struct explore_request *original)
{
	struct explore_request req = explore_draft(m, original->op, original->link, original->end);
	static const struct explore_shape plain;

	req.marker = true;
	req.original = original - m->requests;
	req.peer = original->peer;
	req.imm = original->imm;
	if (explore_place(m, req.end, original->own.len, &plain, &req.own) &&
	    explore_enqueue(m, &req, false))
		m->actions[m->nr_actions - 1].flag = true;
}

void explore_plan_reset(struct explore_model *m, const struct explore_step *step, u32 index)
{
	struct explore_link *link = &m->links[index];
	struct explore_side *side = &link->sides[step->server];
	struct explore_action *action;
	u32 at, past;

	explore_settle(m);
	/* A packet that was resent and is still on its way would be taken for an answer. */
	if (!link->how.mtu || link->how.shared || explore_is_impatient(&link->how) || link->causes)
		explore_refuse(m, NULL,
			       "it needs a sound connection with mtu=, its own receives and the default retries");
	at = go_back(m, step, index);
	if (!explore_planning(m))
		return;
	past = m->nr_requests;
	action = explore_act(m, EXPLORE_DO_RESET, step->server, index);
	action->request = past - 1;
	action->sq_psn = at < past ? m->requests[at].psn : side->sq.packets;
	action->rq_psn = link->sides[!step->server].sq.packets;
	discard_receives(m, &side->rq);
	link->sides[!step->server].miscounted |= action->rq_psn;
	link->reset_at = past;
	for (; at < past && explore_planning(m); at++)
		if (has_packets(&m->requests[at], index, step->server))
			duplicate(m, &m->requests[at]);
	explore_settle(m);
}
