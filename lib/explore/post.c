// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Planning a step that posts: its buffers, its keys, and whether it is legal. */
#include "lib/explore/fate.h"
#include "lib/explore/fit.h"
#include "lib/explore/hazard.h"
#include "lib/explore/layout.h"
#include "lib/explore/post.h"
#include "lib/explore/queue.h"
#include "lib/explore/settle.h"
#include "lib/pattern.h"

#define WORD	sizeof(u64)

/* A request in the making. */
struct post {
	struct explore_model *m;
	const struct explore_step *step;
	struct explore_request req;
	struct explore_shape own, peer;
	u32 len;
	enum explore_cause mistake;
	u32 reach;
};

static void note_mistake(struct post *p, enum explore_cause cause, u32 reach)
{
	if (p->mistake)
		explore_refuse(p->m, &p->step->flaw, "a request may have only one mistake");
	p->mistake = cause;
	p->reach = reach;
}

static struct explore_key *key_of(struct post *p, bool own)
{
	return &p->m->keys[p->req.end ^ !own][own ? p->req.lkey : p->req.rkey];
}

static bool key_is_known(struct post *p, bool own)
{
	const struct explore_key *key = key_of(p, own);
	const u32 *field = own ? &p->step->lkey : &p->step->rkey;

	if (key->state == EXPLORE_UNUSED)
		return explore_refuse(p->m, field, "no reg_mr has made that key");
	if (key->state == EXPLORE_UNKNOWN)
		return explore_refuse(p->m, field, "an error has left that key's state unknown");
	/* See krping_mr_hide_address() for why one key will not do for both. */
	if (key->local != own)
		return explore_refuse(p->m, field, "lkey= takes a local key, and rkey= any other");
	return true;
}

static enum explore_right right_needed(enum explore_op op, bool own)
{
	if (own)
		return explore_is(op, EXPLORE_FETCHES) ? EXPLORE_DENY_WRITE : 0;
	if (explore_is(op, EXPLORE_ATOMICS))
		return EXPLORE_DENY_ATOMIC;
	return explore_is(op, EXPLORE_READS) ? EXPLORE_DENY_READ : EXPLORE_DENY_WRITE;
}

/* flaw=before is the remote key's if there is one. What lies within the key may move. */
static bool place_in_key(struct post *p, bool own, u32 len)
{
	const struct explore_step *step = p->step;
	const struct explore_key *key = key_of(p, own);
	enum explore_cause cause = own ? EXPLORE_BY_LKEY : EXPLORE_BY_RKEY;
	enum explore_right right = right_needed(step->op, own);
	bool aims = step->rkey && step->op != EXPLORE_INV_SEND;
	int at = step->flaw == EXPLORE_FLAW_BEFORE && own != aims ? -1 : (int)step->at;
	struct explore_list *list = own ? &p->req.own : &p->req.peer;

	if (!own)
		p->req.registration = key->registration;
	if (!key_is_known(p, own) ||
	    !explore_place_within(p->m, &key->zone, at, len, own ? step->own.sge : 1, list))
		return false;
	if (at < 0 && explore_step_of(p->m, &p->m->requests[key->registration])->zero_based &&
	    !p->m->terms.risky)
		return explore_refuse(p->m, &step->flaw, "an address that wraps round needs risky");
	if (key->state != EXPLORE_VALID || at < 0 || (right && key->denied == right))
		note_mistake(p, cause, 0);
	else if (at + len > key->zone.len)
		note_mistake(p, cause, key->zone.len - min_t(u32, at, key->zone.len));
	if (p->mistake && !len)
		return explore_refuse(p->m, NULL, "nothing is checked of an empty request");
	return true;
}

/* The last request of the queue that the program has asked for. */
static const struct explore_request *predecessor(struct post *p)
{
	const struct explore_request *last = p->m->requests + p->m->nr_requests;

	while (--last > p->m->requests)
		if (last->link == p->req.link && last->end == p->req.end && !last->marker &&
		    explore_is(last->op, EXPLORE_TRANSFERS))
			break;
	return last;
}

/* Returns how much of @len fits. */
static u32 can_reuse(struct post *p, const u32 *field, const struct explore_list *list, u32 len)
{
	if (!*field)
		return len;
	if (!list->len || p->m->buffers[list->buffer].keyed)
		explore_refuse(p->m, field, "the request before has no such buffer of its own");
	return min(len, list->len);
}

static bool place_own(struct post *p, const struct explore_request *last, u32 len)
{
	const struct explore_step *step = p->step;
	struct explore_model *m = p->m;
	const struct explore_segment *seg;

	if (step->lkey)
		return place_in_key(p, true, len);
	if (!step->relay)
		return explore_place(m, p->req.end, len, &p->own, &p->req.own);
	if (!explore_place_again(m, &last->own, len, &p->req.own))
		return false;
	for (seg = explore_first(m, &p->req.own); seg < explore_past(m, &p->req.own); seg++)
		if (m->terms.iwarp && explore_is(step->op, EXPLORE_FETCHES) &&
		    explore_is_flat(seg->offset))
			return explore_refuse(m, &step->relay, "on iWARP a sink needs a key");
	if (p->req.own.nr > explore_most_sge(&m->terms, step->op))
		return explore_refuse(m, &step->relay, "that buffer has too many segments");
	return true;
}

static bool place_peers(struct post *p, const struct explore_request *last, u32 len)
{
	if (!explore_is(p->step->op, EXPLORE_ONE_SIDED))
		return true;
	if (p->step->rkey)
		return place_in_key(p, false, len);
	if (p->step->same)
		return explore_place_again(p->m, &last->peer, len, &p->req.peer);
	p->peer.skew += p->step->flaw == EXPLORE_FLAW_MISALIGNED ? WORD / 2 : 0;
	return explore_place(p->m, !p->req.end, len, &p->peer, &p->req.peer);
}

static bool check_atomic(struct post *p)
{
	const struct explore_segment *segs = p->m->segments;

	if (p->req.own.len != WORD || segs[p->req.own.first].offset % WORD)
		return explore_refuse(p->m, NULL, "an atomic needs an aligned word for its result");
	if (segs[p->req.peer.first].offset % WORD)
		note_mistake(p, EXPLORE_BY_MISALIGNED, 0);
	else if (p->step->flaw == EXPLORE_FLAW_MISALIGNED)
		explore_refuse(p->m, &p->step->flaw, "that word is aligned");
	return true;
}

/* A wrong key byte is the last segment's, and those before it may move. */
static void check_flaw(struct post *p)
{
	const struct explore_list *own = &p->req.own;

	switch (p->step->flaw) {
	case EXPLORE_FLAW_LKEY:
		note_mistake(p, EXPLORE_BY_LKEY,
			     own->len - p->m->segments[own->first + own->nr - 1].len);
		break;
	case EXPLORE_FLAW_DOMAIN:
	case EXPLORE_FLAW_READ_ONLY:
		note_mistake(p, EXPLORE_BY_LKEY, 0);
		break;
	case EXPLORE_FLAW_RKEY:
	case EXPLORE_FLAW_RKEY_BIT:
	case EXPLORE_FLAW_PEER_DOMAIN:
		if (p->req.op == EXPLORE_INV_SEND)
			note_mistake(p, p->req.rkey ? EXPLORE_BY_INV_KEY : EXPLORE_BY_FOREIGN_INV,
				     own->len);
		else
			note_mistake(p, EXPLORE_BY_RKEY, 0);
		break;
	case EXPLORE_FLAW_UNRECEIVED:
		note_mistake(p, EXPLORE_BY_UNRECEIVED, own->len);
		break;
	case EXPLORE_FLAW_UNANSWERED:
		note_mistake(p, EXPLORE_BY_UNANSWERED, 0);
		break;
	case EXPLORE_FLAW_SHORT:
		if (p->mistake)
			explore_refuse(p->m, &p->step->flaw, "a request may have only one mistake");
		break;
	default:
		break;
	}
}

static bool draft_transfer(struct post *p)
{
	const struct explore_request *last = predecessor(p);
	const struct explore_step *step = p->step;
	u32 len = can_reuse(p, &step->relay, &last->own, p->len);

	len = can_reuse(p, &step->same, &last->peer, len);
	if (!explore_planning(p->m) || !place_own(p, last, len) || !place_peers(p, last, len))
		return false;
	if (step->op == EXPLORE_INV_SEND && step->rkey && key_is_known(p, false) &&
	    key_of(p, false)->state != EXPLORE_VALID)
		return explore_refuse(p->m, NULL, "devices differ on invalidating a key twice");
	if (explore_is(step->op, EXPLORE_ATOMICS) && !check_atomic(p))
		return false;
	if (step->op == EXPLORE_INV_SEND)
		p->req.registration = key_of(p, false)->registration;
	check_flaw(p);
	p->req.inlined = step->inlined;
	p->req.imm = krping_mix(len, p->m->nr_requests);
	return explore_planning(p->m);
}

static bool draft_key_op(struct post *p)
{
	struct explore_key *key;

	/* Key 0 is never used, and stands for the one of another domain. */
	p->req.lkey = p->step->flaw ? 0 : p->step->key;
	key = key_of(p, true);
	if (p->step->flaw)
		note_mistake(p, p->step->op == EXPLORE_REG_MR ? EXPLORE_BY_FOREIGN_KEY :
								EXPLORE_BY_FOREIGN_INV, 0);
	if (p->step->op == EXPLORE_LOCAL_INV && key->state == EXPLORE_UNKNOWN)
		return explore_refuse(p->m, NULL, "an error has left that key's state unknown");
	if (p->step->op == EXPLORE_LOCAL_INV)
		return true;
	/* A soft device may free the page list, under a peer that still uses the key. */
	if (key->state == EXPLORE_VALID && p->step->remap)
		return explore_refuse(p->m, &p->step->remap, "that key is still valid");
	if (key->state == EXPLORE_VALID)
		note_mistake(p, EXPLORE_BY_REBIND, 0);
	p->req.replaces = key->state == EXPLORE_UNKNOWN;
	p->m->maps_offset |= p->step->offset;
	if (p->step->zero_based)
		p->own.skew = EXPLORE_PAGE;
	/* Its zone is @peer, since the request itself moves nothing. */
	if (!explore_place(p->m, p->req.end, p->step->len, &p->own, &p->req.peer))
		return false;
	p->m->buffers[p->req.peer.buffer].keyed = true;
	return true;
}

static void change_key(struct post *p, const struct explore_request *req)
{
	struct explore_key *key = explore_key_changed(p->m, req);

	if (!key)
		return;
	if (req->op == EXPLORE_REG_MR)
		*key = (struct explore_key) {
			EXPLORE_VALID, req->peer, p->step->local, p->step->deny,
			req - p->m->requests
		};
	else if (key->state != EXPLORE_UNUSED)
		key->state = EXPLORE_FREE;
	if (req->cause)
		key->state = EXPLORE_UNKNOWN;
}

static bool lacks_receive(struct post *p)
{
	struct explore_link *link = &p->m->links[p->req.link];
	struct explore_side *peer = &link->sides[!p->req.end];

	if (!explore_is(p->req.op, EXPLORE_MESSAGES) || p->req.fate == EXPLORE_REFUSED)
		return false;
	if (link->how.shared)
		return p->m->srqs[!p->req.end].spare <= 0;
	return !peer->rq.unmatched && !peer->broken && !link->sides[p->req.end].sq.unmatched;
}

/* Unless it is to be late, or stands behind one that is, a message finds its receive. */
static void provide_receive(struct post *p)
{
	struct explore_request recv = explore_draft(p->m, EXPLORE_RECV, p->req.link, !p->req.end);

	if (!lacks_receive(p) || (p->step->late && !recv.shared) ||
	    p->step->flaw == EXPLORE_FLAW_UNRECEIVED)
		return;
	explore_make_room(p->m, &recv);
	if (lacks_receive(p) && !p->step->late)
		explore_add_receive(p->m, &p->req, true);
}

/* A wait may have given a late message a bad receive, and so put keys in doubt since the draft. */
static bool recheck_keys(struct post *p)
{
	bool own = p->req.lkey && key_of(p, true)->state == EXPLORE_UNKNOWN;
	bool peers = p->req.rkey && key_of(p, false)->state == EXPLORE_UNKNOWN;

	if (p->req.op == EXPLORE_REG_MR && !p->mistake)
		p->req.replaces = own;
	else if (own || peers)
		return explore_refuse(p->m, NULL, "an error has left that key's state unknown");
	if (p->req.replaces && explore_would_race(p->m, &p->req))
		explore_settle(p->m);
	return true;
}

/* A queue pair in the error state drops all packets. */
static void cut_off(struct post *p)
{
	struct explore_link *link = &p->m->links[p->req.link];

	explore_settle(p->m);
	if (link->causes)
		explore_refuse(p->m, &p->step->flaw, "that connection has ended already");
	explore_act(p->m, EXPLORE_DO_BREAK, !p->req.end, p->req.link);
	link->sides[!p->req.end].broken = true;
}

static struct explore_request *post_send(struct post *p)
{
	struct explore_model *m = p->m;
	struct explore_link *link = &m->links[p->req.link];
	struct explore_request *req;

	p->req.signalled = !p->step->unsignalled;
	if (!(explore_is(p->req.op, EXPLORE_KEY_OPS) ? draft_key_op(p) : draft_transfer(p)))
		return NULL;
	if (p->mistake == EXPLORE_BY_UNANSWERED)
		cut_off(p);
	else if (explore_would_race(m, &p->req))
		explore_settle(m);
	if (p->req.end == EXPLORE_SERVER) {
		explore_listen(m, p->req.link);
		explore_speak_first(m, p->req.link);
	}
	explore_make_room(m, &p->req);
	provide_receive(p);
	if (!recheck_keys(p))
		return NULL;
	link->resends |= p->step->late || explore_is_outwaited(p->mistake);
	link->reads_nothing |= p->req.op == EXPLORE_READ && !p->req.own.len;
	link->fences |= p->step->fence;
	link->ops |= BIT(p->req.op);
	req = explore_enqueue(m, &p->req, false);
	if (req && p->mistake)
		explore_condemn(m, req, p->mistake, p->reach);
	if (req)
		change_key(p, req);
	return req;
}

static struct explore_request *post_recv(struct post *p)
{
	struct explore_model *m = p->m;

	/* A receive that came in time could keep a shared queue above its limit. */
	if (p->req.shared && m->srqs[p->req.end].armings)
		explore_settle(m);
	explore_make_room(m, &p->req);
	if (p->req.shared) {
		explore_add_shared(m, p->req.link, p->req.end, &p->own, false);
		return explore_planning(m) ? &m->requests[m->nr_requests - 1] : NULL;
	}
	if (m->links[p->req.link].how.datagram)
		p->len = explore_datagram_room(m, p->req.end);
	if (!explore_place(m, p->req.end, p->len, &p->own, &p->req.own))
		return NULL;
	return explore_enqueue(m, &p->req, false);
}

/* Only the first of several keeps its offset in a page; the others keep that in a cache line. */
static void post_once(struct explore_model *m, const struct explore_step *step, u32 link, u32 n)
{
	struct post p = { m, step, explore_draft(m, step->op, link, step->server), step->own,
			  step->peer, step->len + n * step->grow };
	bool receives = step->op == EXPLORE_RECV;
	struct explore_request *req;

	p.req.lkey = step->lkey;
	p.req.rkey = step->rkey;
	p.req.flaw = step->flaw;
	if (step->flaw == EXPLORE_FLAW_SEGMENTS) {
		if (m->links[link].causes)
			explore_refuse(m, &step->flaw, "a broken queue pair need not check that");
		p.req.fate = EXPLORE_REFUSED;
	}
	if (n) {
		p.own.skew %= EXPLORE_GAP;
		p.peer.skew %= EXPLORE_GAP;
	}
	if (step->refill && n >= step->refill) {
		p.req.trigger = m->nr_requests - step->refill;
		explore_retire(m, &m->requests[p.req.trigger]);
	}
	req = receives ? post_recv(&p) : post_send(&p);
	if (!req)
		return;
	m->actions[m->nr_actions - 1].flag = step->chain || n + 1 < step->refill;
	explore_match(m, link, step->server ^ receives);
	/* One datagram at a time, so that a loss is known to be that one's. */
	if (m->links[link].how.datagram && !receives)
		explore_await(m, req->partner, !req->end);
}

/* A handler posts only after a success, so nothing may be able to end the connection. */
static void prepare_refill(struct explore_model *m, const struct explore_step *step, u32 index)
{
	const struct explore_link *link = &m->links[index];
	struct explore_cq *cq = &m->cqs[link->sides[step->server].scq];

	explore_settle(m);
	if (!cq->context || step->refill > link->how.depth)
		explore_refuse(m, &step->refill, "it needs context=, and a queue that is so deep");
	else if (link->causes || explore_is_impatient(&link->how))
		explore_refuse(m, &step->refill, "it needs a connection that cannot fail");
	/* The handlers may be through with all before the end has looked at one. */
	cq->entries += step->times;
}

void explore_plan_post(struct explore_model *m, const struct explore_step *step, u32 link)
{
	u32 n;

	if (step->refill)
		prepare_refill(m, step, link);
	explore_post_suits(m, step, link);
	for (n = 0; n < step->times && explore_planning(m); n++)
		post_once(m, step, link, n);
}
