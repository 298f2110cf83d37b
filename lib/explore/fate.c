// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What may become of requests when their connection ends. iWARP completes a SEND or a WRITE before
 * the peer has seen it, and may refuse posts while it closes, so it is allowed more.
 */
#include "lib/explore/events.h"
#include "lib/explore/fate.h"

/* The key whose state @req changes, or NULL. */
struct explore_key *explore_key_changed(struct explore_model *m, const struct explore_request *req)
{
	if (req->op == EXPLORE_INV_SEND && req->rkey)
		return &m->keys[!req->end][req->rkey];
	if (explore_is(req->op, EXPLORE_KEY_OPS | EXPLORE_OP(INV_READ)) && req->lkey)
		return &m->keys[req->end][req->lkey];
	return NULL;
}

static void cast_doubt(struct explore_model *m, struct explore_request *req)
{
	struct explore_key *key = explore_key_changed(m, req);

	req->cause = m->links[req->link].cause;
	req->status = 0;
	if (req->fate == EXPLORE_SUCCEEDS && !req->retired)
		req->fate = EXPLORE_EITHER;
	if (key)
		key->state = EXPLORE_UNKNOWN;
}

/* All that is outstanding may succeed or fail, in whole or in part. */
void explore_end_link(struct explore_model *m, u32 index, enum explore_cause cause)
{
	struct explore_link *link = &m->links[index];
	struct explore_request *req;
	u32 end;

	link->causes++;
	link->cause = link->cause ?: cause;
	link->exact = false;
	link->busy = true;
	for (req = &m->requests[m->undone]; req < m->requests + m->nr_requests; req++)
		if (req->link == index && !req->done && !req->shared)
			cast_doubt(m, req);
	for (end = 0; end < EXPLORE_ENDS; end++) {
		explore_cq_doubt(&m->cqs[link->sides[end].scq]);
		explore_cq_doubt(&m->cqs[link->sides[end].rcq]);
		m->srqs[end].uncertain |= link->how.shared;
	}
}

/* Receives that wait for a message do not disturb. */
static bool is_alone(struct explore_model *m, const struct explore_request *req)
{
	const struct explore_request *other;

	for (other = &m->requests[m->undone]; other < m->requests + m->nr_requests; other++)
		if (other != req && other->link == req->link && !other->done &&
		    other->op != EXPLORE_RECV && other->fate != EXPLORE_REFUSED)
			return false;
	return true;
}

static void demand_statuses(struct explore_model *m, struct explore_request *req,
			    enum explore_cause cause)
{
	static const u8 mistakes[] = {
		[EXPLORE_BY_LKEY]	= KRPING_BAD_LKEY,
		[EXPLORE_BY_RKEY]	= KRPING_BAD_RKEY,
		[EXPLORE_BY_SHORT]	= KRPING_SHORT_RECV,
		[EXPLORE_BY_RECV_KEY]	= KRPING_BAD_RECV_KEY,
		[EXPLORE_BY_UNRECEIVED]	= KRPING_NO_RECV,
		[EXPLORE_BY_UNANSWERED]	= KRPING_NO_ANSWER,
	};
	const struct krping_statuses *due = &krping_statuses[mistakes[cause]];

	req->status = due->send;
	if (due->recv)
		m->requests[req->partner].status = due->recv;
}

/* @req, which is in its queue, is illegal. At most its first @reach bytes may move. */
void explore_condemn(struct explore_model *m, struct explore_request *req,
		     enum explore_cause cause, u32 reach)
{
	struct explore_link *link = &m->links[req->link];
	bool exact = !link->causes && is_alone(m, req) && cause <= EXPLORE_BY_UNANSWERED;
	bool remote = explore_at_responder(cause);

	explore_end_link(m, req->link, cause);
	link->culprit = link->culprit ?: req - m->requests;
	link->exact = exact;
	req->reach = min(req->reach, reach);
	req->barred = true;
	if (explore_fails_its_receive(req, cause))
		return;
	/* A driver that checks in software may refuse it at once. */
	req->refusable |= !remote && !explore_is_outwaited(cause);
	if (!remote || !m->terms.iwarp || explore_is(req->op, EXPLORE_FETCHES))
		req->fate = EXPLORE_FAILS;
	if (exact && !m->terms.iwarp)
		demand_statuses(m, req, cause);
}

static void bar(struct explore_model *m, struct explore_request *req)
{
	req->reach = 0;
	req->barred = true;
	if (!m->terms.iwarp || explore_is(req->op, EXPLORE_FETCHES))
		req->fate = EXPLORE_FAILS;
}

/*
 * A bad sink shows only when the answer comes, and later requests may have gone out by then. iWARP
 * also looks at a READ's source only when it has answered the READs before.
 */
static void follow_culprit(struct explore_model *m, struct explore_request *req,
			   const struct explore_request *culprit)
{
	enum explore_cause cause = culprit->cause;
	bool fetched = explore_is(culprit->op, EXPLORE_FETCHES);

	if (explore_fails_its_receive(culprit, cause))
		return;
	if (explore_at_responder(cause) ? !fetched || !m->terms.iwarp :
					  !fetched && cause == EXPLORE_BY_LKEY)
		bar(m, req);
	else if (!m->terms.iwarp)
		req->fate = EXPLORE_FAILS;
}

/* @req is being posted on a connection that may have ended. */
void explore_inherit_fate(struct explore_model *m, struct explore_request *req)
{
	const struct explore_link *link = &m->links[req->link];
	const struct explore_request *culprit = &m->requests[link->culprit];

	if (!link->causes || req->shared || req->fate == EXPLORE_REFUSED)
		return;
	cast_doubt(m, req);
	if (link->sides[req->end].broken) {
		bar(m, req);
		req->fate = EXPLORE_FLUSHED;
		return;
	}
	req->refusable |= m->terms.iwarp;
	if (req->op == EXPLORE_RECV)
		return;
	if (link->culprit && culprit->end == req->end)
		follow_culprit(m, req, culprit);
	if (link->sides[!req->end].broken && explore_is(req->op, EXPLORE_TRANSFERS))
		bar(m, req);
}

/* The least wait for the code of an RNR timer, which goes 10, 20, 30, 40, 60, 80, 120... */
u32 explore_rnr_us(u32 code)
{
	return code < 2 ? 10 : (2 + code % 2) * 10 << (code / 2 - 1);
}

/* How long the retries of a request that has @cause take by the specification, or 0. */
u32 explore_retries_us(const struct explore_link *link, enum explore_cause cause)
{
	const struct explore_step *how = &link->how;

	if (cause == EXPLORE_BY_UNRECEIVED)
		return how->rnr_retry * explore_rnr_us(how->rnr_timer ?: EXPLORE_RNR_TIMER);
	return cause == EXPLORE_BY_UNANSWERED ? (how->retry + 1) * 4 << how->ack_timeout : 0;
}
