// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Holding one end's posts and completions against the plan. */
#include "lib/explore/blame.h"
#include "lib/explore/fate.h"
#include "lib/explore/judge.h"
#include "lib/explore/memory.h"

/* A completion that is being judged. */
struct trial {
	struct explore_model *m;
	struct explore_request *req;
	const struct krping_wc *wc;
	u32 link;
	struct seq_buf did;
};

void explore_posted(struct explore_model *m, struct explore_request *req)
{
	req->state = KRPING_POSTED;
	if (req->op == EXPLORE_REG_MR)
		req->imm = m->keys[req->end][req->lkey].value;
	if (req->fate == EXPLORE_REFUSED)
		explore_blame(m, EXPLORE_RULE_POST, req,
			      "was accepted, with more segments than its queue takes");
	else if (req->inlined && !explore_step_of(m, req)->relay)
		explore_memory_reclaim(m, req, req, false);
}

/* Returns whether the caller must now move the queue pair to the error state. */
bool explore_refused(struct explore_model *m, struct explore_request *req, const char *error)
{
	if (req->fate == EXPLORE_REFUSED)
		return false;
	if (!req->refusable)
		explore_blame(m, EXPLORE_RULE_POST, req, "was refused at the post: %s", error);
	return req->refusable;
}

static void blame(struct trial *t, enum explore_rule rule, const char *did)
{
	if (explore_blame(t->m, rule, t->req, "%s", did))
		t->m->finding.wc_status = t->wc->status;
}

static bool must_complete(const struct explore_request *req)
{
	return req->signalled || req->fate >= EXPLORE_FAILS;
}

/* A completion also stands for the unsignalled requests before it, and for no others. */
static void retire_earlier(struct trial *t, struct explore_queue *queue)
{
	struct explore_model *m = t->m;
	struct explore_request *earlier = &m->requests[queue->next_completion ?: queue->first];

	for (; earlier != t->req; earlier = &m->requests[earlier->next]) {
		if (earlier->state != KRPING_POSTED)
			continue;
		if (earlier->signalled)
			explore_blame(m, EXPLORE_RULE_ORDER, earlier,
				      "was overtaken by the %s from step %u",
				      explore_op_names[t->req->op], t->req->step + 1);
		else if (must_complete(earlier))
			explore_blame(m, EXPLORE_RULE_UNFLUSHED, earlier,
				      "gave no completion, although it had to fail");
		earlier->state = KRPING_IMPLIED;
		if (!t->wc->status && !earlier->inlined)
			explore_memory_reclaim(m, earlier, earlier, true);
	}
	queue->next_completion = t->req - m->requests;
}

/* Whether the program has made it likely that the retries run out, but has not demanded it. */
static bool has_given_up(const struct trial *t)
{
	const struct explore_link *link = &t->m->links[t->link];

	if (t->wc->status == KRPING_WC_RNR_RETRY_EXC_ERR)
		return link->how.rnr_retry && link->resends &&
		       t->req->flaw != EXPLORE_FLAW_UNRECEIVED;
	return t->wc->status == KRPING_WC_RETRY_EXC_ERR &&
	       t->req->flaw != EXPLORE_FLAW_UNANSWERED &&
	       (link->how.deaf || link->how.ack_timeout || link->how.retry);
}

/* One wait is left out, for a timer that counts in ticks. Resends could bring NAKs of their own. */
static void judge_patience(struct trial *t)
{
	const struct explore_link *link = &t->m->links[t->link];
	const struct explore_step *how = &link->how;
	u32 least;

	if (!how->rnr_retry || !how->rnr_timer || how->deaf || how->ack_timeout ||
	    !link->sides[!t->req->end].keeps_rnr_timer)
		return;
	least = (how->rnr_retry - 1) * explore_rnr_us(how->rnr_timer);
	if (t->req->age_us < least &&
	    explore_blame(t->m, EXPLORE_RULE_TIMER, t->req,
			  "gave up after %u us, but its retries take %u", t->req->age_us, least))
		t->m->finding.wc_status = t->wc->status;
}

static void judge_failure(struct trial *t)
{
	const struct explore_link *link = &t->m->links[t->link];
	struct explore_request *req = t->req;
	bool flushed = t->wc->status == KRPING_WC_WR_FLUSH_ERR;

	if (t->wc->status == KRPING_WC_RNR_RETRY_EXC_ERR)
		judge_patience(t);
	if (has_given_up(t)) {
		t->m->abandoned |= t->m->finding.name.rule != EXPLORE_RULE_TIMER;
	} else if (req->shared ? !link->causes : req->fate == EXPLORE_SUCCEEDS) {
		krping_wc_has_status(t->wc, KRPING_WC_SUCCESS, &t->did);
		blame(t, flushed ? EXPLORE_RULE_BROKE : EXPLORE_RULE_FAILED, t->did.buffer);
	} else if (req->status || req->fate == EXPLORE_FLUSHED) {
		if (!krping_wc_has_status(t->wc, req->status ?: KRPING_WC_WR_FLUSH_ERR, &t->did))
			blame(t, EXPLORE_RULE_STATUS, t->did.buffer);
	}
	if (explore_is(req->op, EXPLORE_FETCHES | EXPLORE_OP(RECV)))
		explore_memory_reclaim(t->m, req, req, false);
}

static void judge_send(struct trial *t)
{
	struct explore_request *req = t->req;

	if (!req->signalled)
		blame(t, EXPLORE_RULE_STRAY, "gave a completion");
	else if (!krping_wc_has_opcode(t->wc, krping_completes_as(explore_opcode(req->op)),
				       &t->did) ||
		 (explore_is(req->op, EXPLORE_FETCHES) &&
		  !krping_wc_has_len(t->wc, req->own.len, &t->did)))
		blame(t, EXPLORE_RULE_FIELDS, t->did.buffer);
	if (!req->inlined)
		explore_memory_reclaim(t->m, req, req, true);
}

/* The next message from the peer. The WRITEs before it must be in place by now. */
static struct explore_request *next_message(struct trial *t)
{
	struct explore_model *m = t->m;
	struct explore_queue *sq = &m->links[t->link].sides[!m->end].sq;
	u32 at = sq->next_message ? m->requests[sq->next_message].next : sq->first;
	struct explore_request *req;

	for (; at; at = req->next) {
		req = &m->requests[at];
		sq->next_message = at;
		if (explore_is(req->op, EXPLORE_WRITES) && !req->barred && !req->original)
			explore_memory_reclaim(m, req, req, true);
		if (explore_is_message(req))
			return req;
	}
	return NULL;
}

static void judge_receive(struct trial *t)
{
	struct explore_request *message = next_message(t);
	struct explore_model *m = t->m;
	const struct explore_link *link = &m->links[t->link];
	u32 word;

	if (!message) {
		blame(t, EXPLORE_RULE_STRAY, "succeeded, although no message is left for it");
		return;
	}
	if (message->barred) {
		explore_blame(m, EXPLORE_RULE_ACCEPTED, message,
			      "was received, although it had to fail");
		return;
	}
	message->received = true;
	word = message->imm;
	if (message->op == EXPLORE_INV_SEND)
		word = m->requests[message->registration].imm;
	if (!krping_wc_tells_of(t->wc, explore_opcode(message->op),
				explore_header(link) + message->own.len, word, &t->did) ||
	    (link->how.datagram &&
	     !krping_wc_is_from(t->wc, link->sides[message->end].qpn, m->terms.roce, &t->did)))
		blame(t, EXPLORE_RULE_FIELDS, t->did.buffer);
	if (t->req->shared)
		explore_memory_receive(m, message, t->req);
	explore_memory_reclaim(m, message, t->req,
			       !t->req->shared && explore_is(message->op, EXPLORE_SENDS));
}

/* iWARP may have completed a SEND or a WRITE for good before an earlier READ fails. */
static void judge_success(struct trial *t, struct explore_queue *queue)
{
	bool in_order = t->req->op == EXPLORE_RECV ? !t->req->shared : !t->m->terms.iwarp;

	if (t->req->fate >= EXPLORE_FAILS)
		blame(t, EXPLORE_RULE_ACCEPTED, "succeeded, although it had to fail");
	else if (queue->failed && in_order)
		blame(t, EXPLORE_RULE_ACCEPTED, "succeeded after an earlier request had failed");
	else if (t->req->op == EXPLORE_RECV)
		judge_receive(t);
	else
		judge_send(t);
}

/* Which shared receive a message takes is the device's choice. */
static bool is_in_place(struct trial *t, u32 cq)
{
	struct explore_request *req = t->req;
	const struct explore_side *side;

	if (req->shared ? t->link == EXPLORE_NO_LINK || !t->m->links[t->link].how.shared :
			  t->link != req->link) {
		blame(t, EXPLORE_RULE_FIELDS, "completed with the wrong queue pair");
		return false;
	}
	side = &t->m->links[t->link].sides[req->end];
	if (cq == (req->op == EXPLORE_RECV ? side->rcq : side->scq))
		return true;
	blame(t, EXPLORE_RULE_FIELDS, "completed on the wrong completion queue");
	return false;
}

/* @wc names @req and the queue pair of @link, and was polled from @cq. */
void explore_completed(struct explore_model *m, struct explore_request *req,
		       const struct krping_wc *wc, u32 link, u32 cq)
{
	struct explore_queue *queue = explore_queue_of(m, req);
	char did[128];
	struct trial t = { m, req, wc, link, krping_text(did, sizeof(did)) };

	if (req->state != KRPING_POSTED || req->fate == EXPLORE_REFUSED) {
		if (req->state != KRPING_POSTED)
			blame(&t, req->state == KRPING_IMPLIED ? EXPLORE_RULE_ORDER :
				  EXPLORE_RULE_STRAY, krping_out_of_turn(req->state));
		return;
	}
	req->state = KRPING_COMPLETED;
	if (!is_in_place(&t, cq))
		return;
	if (!req->shared)
		retire_earlier(&t, queue);
	if (wc->status)
		judge_failure(&t);
	else
		judge_success(&t, queue);
	queue->failed |= !!wc->status;
}

/* This end has taken @action, a reset. */
void explore_was_reset(struct explore_model *m, const struct explore_action *action)
{
	struct explore_request *req;

	for (req = m->requests + 1; req <= &m->requests[action->request]; req++)
		if (req->discarded && req->link == action->link && req->state == KRPING_POSTED)
			req->state = KRPING_DISCARDED;
}

/* Whether a wait for @req has ended. The other end's request is a message, to be received here. */
bool explore_is_over(const struct explore_model *m, const struct explore_request *req)
{
	return req->end == m->end ? req->state != KRPING_POSTED : req->received;
}

/* The rule that @req breaks if a wait for it never ends. */
enum explore_rule explore_overdue_rule(const struct explore_model *m,
				       const struct explore_request *req)
{
	return req->fate == EXPLORE_SUCCEEDS ? EXPLORE_RULE_MISSING : EXPLORE_RULE_UNFLUSHED;
}
