// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whether a step has one meaning, whatever comes before it, and the devices can take it. */
#include <linux/errno.h>

#include "lib/explore/fit.h"

#define RISKY	"it crashes known drivers, so both ends need the option risky"

struct fit {
	const struct explore_terms *terms;
	const struct explore_step *step;
	struct explore_refusal *refusal;
};

static void refuse(struct fit *f, int err, const u32 *field, const char *reason)
{
	if (f->refusal->err)
		return;
	f->refusal->err = err;
	f->refusal->attr = explore_attr_of(f->step, field);
	f->refusal->reason = reason;
}

/* The program is wrong if @field is set and @clash holds. */
static void exclude(struct fit *f, const u32 *field, bool clash, const char *reason)
{
	if (*field && clash)
		refuse(f, -EINVAL, field, reason);
}

static void limit(struct fit *f, const u32 *field, u32 most)
{
	if (*field > most)
		refuse(f, -EOPNOTSUPP, field, "the device, or the peer's, cannot do that");
}

u32 explore_most_sge(const struct explore_terms *terms, enum explore_op op)
{
	if (explore_is(op, EXPLORE_ATOMICS))
		return 1;
	if (explore_is(op, EXPLORE_READS))
		return terms->read_sge;
	return op == EXPLORE_RECV ? terms->recv_sge : terms->send_sge;
}

static void fit_buffers(struct fit *f)
{
	const struct explore_step *s = f->step;
	const struct explore_shape *own = &s->own;
	bool given = s->lkey || s->relay, one = own->sge == 1;
	const char *placed = "lkey= and relay say where the buffer is";

	limit(f, &own->sge, explore_most_sge(f->terms, s->op));
	limit(f, &s->peer.sge, f->terms->recv_sge);
	exclude(f, &own->hollow, !f->terms->risky, RISKY);
	exclude(f, &own->backwards, !f->terms->risky, RISKY);
	exclude(f, &own->mixed, one || own->dma, "it needs sge=, and no dma");
	exclude(f, &own->backwards, one, "it needs sge=");
	exclude(f, &own->hollow, one || !s->len, "it needs sge= and len=");
	exclude(f, &own->skew, given, placed);
	exclude(f, &own->dma, given, placed);
	exclude(f, &own->mixed, given, placed);
	exclude(f, &own->backwards, given, placed);
	exclude(f, &own->hollow, given, placed);
	exclude(f, &s->relay, s->lkey || !one, "it takes the last request's segments and key");
	exclude(f, &s->same, s->rkey, "it takes the last request's key");
	exclude(f, &s->peer.skew, s->same || (s->rkey && s->op != EXPLORE_INV_SEND),
		"rkey= and same say where the peer's buffer is");
	exclude(f, &s->at, !s->lkey && (!s->rkey || s->op == EXPLORE_INV_SEND),
		"it needs lkey= or rkey=");
	exclude(f, &s->peer.skew, explore_is(s->op, EXPLORE_ATOMICS) && s->peer.skew % 8,
		"an atomic's word is aligned; see flaw=misaligned");
	exclude(f, &own->skew, explore_is(s->op, EXPLORE_ATOMICS) && own->skew % 8,
		"an atomic's word is aligned");
	if (f->terms->iwarp && explore_is(s->op, EXPLORE_FETCHES)) {
		limit(f, &own->dma, 0);
		limit(f, &own->mixed, 0);
	}
}

u32 explore_ops_with_flaw(enum explore_flaw flaw)
{
	switch (flaw) {
	case EXPLORE_FLAW_DOMAIN:
		return EXPLORE_POSTS;
	case EXPLORE_FLAW_READ_ONLY:
		return EXPLORE_FETCHES | EXPLORE_OP(RECV);
	case EXPLORE_FLAW_RKEY:
	case EXPLORE_FLAW_RKEY_BIT:
	case EXPLORE_FLAW_PEER_DOMAIN:
		return EXPLORE_ONE_SIDED | EXPLORE_OP(INV_SEND);
	case EXPLORE_FLAW_BEFORE:
		return EXPLORE_TRANSFERS & ~EXPLORE_ATOMICS;
	case EXPLORE_FLAW_SHORT:
		return EXPLORE_SENDS;
	case EXPLORE_FLAW_MISALIGNED:
		return EXPLORE_ATOMICS;
	case EXPLORE_FLAW_SEGMENTS:
		return EXPLORE_OP(SEND) | EXPLORE_OP(WRITE) | EXPLORE_OP(RECV);
	case EXPLORE_FLAW_UNRECEIVED:
		return EXPLORE_MESSAGES;
	case EXPLORE_FLAW_UNANSWERED:
		return EXPLORE_TRANSFERS;
	case EXPLORE_FLAW_QKEY:
		return EXPLORE_DATAGRAMS;
	default:
		return EXPLORE_TRANSFERS | EXPLORE_OP(RECV);
	}
}

/* Nothing checks the DMA key's range, so a flaw never comes with it. */
static void fit_flaw(struct fit *f)
{
	const struct explore_step *s = f->step;
	bool local = s->flaw <= EXPLORE_FLAW_READ_ONLY;
	bool aimed = s->lkey || (s->rkey && s->op != EXPLORE_INV_SEND);

	exclude(f, &s->flaw, !explore_is(s->op, explore_ops_with_flaw(s->flaw)),
		"the step cannot have it");
	exclude(f, &s->flaw, !s->len, "nothing is checked of an empty request");
	exclude(f, &s->flaw, local && (s->own.dma || s->own.mixed || s->inlined || s->relay),
		"it needs a buffer of its own under a registered key");
	exclude(f, &s->flaw, local && s->flaw != EXPLORE_FLAW_LKEY && s->lkey, "it picks the key");
	exclude(f, &s->flaw, s->flaw == EXPLORE_FLAW_PEER_DOMAIN && s->rkey, "it picks the key");
	exclude(f, &s->flaw, s->flaw == EXPLORE_FLAW_BEFORE && (!aimed || s->at),
		"it needs lkey= or rkey=, and no at=");
	exclude(f, &s->flaw, s->flaw == EXPLORE_FLAW_MISALIGNED && s->rkey, "use at= with rkey=");
	exclude(f, &s->flaw, s->flaw == EXPLORE_FLAW_SHORT && s->slack, "slack= undoes it");
	exclude(f, &s->flaw, s->flaw == EXPLORE_FLAW_SEGMENTS && (s->lkey || s->rkey || s->late),
		"the request must have no other part to play");
}

/* Nothing but a completion may stand between the posts of a handler. */
static void fit_series(struct fit *f)
{
	const struct explore_step *s = f->step;

	exclude(f, &s->grow, s->times == 1, "it needs times=");
	exclude(f, &s->grow, explore_longest(s) > EXPLORE_LONGEST, "the last would be too long");
	exclude(f, &s->refill, s->times <= s->refill, "it needs more times= than that");
	exclude(f, &s->refill, s->lkey || s->rkey || s->relay || s->same || s->flaw,
		"it is for sound requests with buffers of their own");
	exclude(f, &s->refill, s->unsignalled || s->inlined || s->chain,
		"it does not go with unsignalled, inline or chain");
}

static void fit_post(struct fit *f)
{
	const struct explore_step *s = f->step;

	if (s->op == EXPLORE_INV_SEND && !s->rkey && s->flaw != EXPLORE_FLAW_PEER_DOMAIN)
		refuse(f, -EINVAL, NULL, "it needs rkey=, the key that it invalidates");
	if (s->op == EXPLORE_INV_READ && (!s->lkey || !s->len))
		refuse(f, -EINVAL, NULL, "it needs lkey=, the key that it fills and invalidates");
	if (s->op == EXPLORE_REG_MR && !s->len)
		refuse(f, -EINVAL, &s->len, "a key covers a byte at least");
	exclude(f, &s->offset, s->offset > s->own.skew, "it lies within skew=");
	exclude(f, &s->deny, s->local && s->deny != EXPLORE_DENY_WRITE,
		"a local key has only write");
	exclude(f, &s->zero_based, s->local || s->own.skew,
		"it is for a remote key at the start of a page");
	exclude(f, &s->inlined, s->lkey, "inline data has no key");
	if (s->inlined && (explore_longest(s) > f->terms->max_inline || !f->terms->max_inline))
		limit(f, &s->inlined, 0);
	if (f->terms->iwarp)
		limit(f, &s->late, 0);
	/* iWARP need not compare the key byte to invalidate. */
	if (f->terms->iwarp && s->op == EXPLORE_INV_SEND &&
	    (s->flaw == EXPLORE_FLAW_RKEY || s->flaw == EXPLORE_FLAW_RKEY_BIT))
		limit(f, &s->flaw, 0);
	fit_buffers(f);
	fit_flaw(f);
	fit_series(f);
}

static void fit_open(struct fit *f)
{
	const struct explore_step *s = f->step;
	const char *by_hand = "it needs by_hand", *cm = "it needs a connection of the CM's";
	bool by_cm = !s->by_hand && !s->datagram;

	limit(f, &s->datagram, f->terms->datagrams);
	limit(f, &s->depth, f->terms->depth);
	limit(f, &s->reads, f->terms->reads);
	limit(f, &s->shared, !!f->terms->srq_sge);
	limit(f, &s->by_hand, !f->terms->iwarp);
	limit(f, &s->mtu, f->terms->mtu);
	exclude(f, &s->psn, !s->by_hand, by_hand);
	exclude(f, &s->mtu, !s->by_hand, by_hand);
	exclude(f, &s->ack_timeout, !s->by_hand, by_hand);
	exclude(f, &s->deaf, !s->by_hand, by_hand);
	exclude(f, &s->retry, !s->by_hand, by_hand);
	exclude(f, &s->rnr_retry, !s->by_hand, by_hand);
	exclude(f, &s->rnr_timer, !s->by_hand, by_hand);
	exclude(f, &s->data, !by_cm, cm);
	exclude(f, &s->rejected, !by_cm, cm);
	exclude(f, &s->one_way, !by_cm, cm);
	exclude(f, &s->datagram, s->by_hand || s->shared || s->join || s->reads,
		"it does not go with by_hand, shared, join or reads=");
	exclude(f, &s->mtu, s->mtu < 256 || (s->mtu & (s->mtu - 1)),
		"it is 256, 512, 1k, 2k or 4k");
	exclude(f, &s->join, s->two_cqs || s->context || s->lazy || s->moderate,
		"the connection before has said what its completion queues are");
	exclude(f, &s->lazy, s->context, "the RDMA core polls such a queue");
	exclude(f, &s->batch, !s->lazy, "it needs lazy");
}

static void fit_create(struct fit *f)
{
	const struct explore_step *s = f->step;

	if (!f->terms->srq_sge && (s->of == EXPLORE_A_SRQ || s->of == EXPLORE_A_SRQ_SGE))
		limit(f, &s->of, 0);
	exclude(f, &s->size, s->size == EXPLORE_NONE && s->of != EXPLORE_A_RQ,
		"only a receive queue may be left out");
}

/* Adds to @refusal, unless that has a reason already. */
bool explore_step_fits(const struct explore_terms *terms, const struct explore_step *step,
		       struct explore_refusal *refusal)
{
	struct fit f = { terms, step, refusal };

	if (!explore_is(step->op, terms->ops))
		refuse(&f, -EOPNOTSUPP, NULL, "the device, or the peer's, cannot do that");
	else if (explore_is(step->op, EXPLORE_POSTS))
		fit_post(&f);
	else if (step->op == EXPLORE_OPEN)
		fit_open(&f);
	else if (step->op == EXPLORE_CREATE)
		fit_create(&f);
	else if (step->op == EXPLORE_RESET && terms->iwarp)
		refuse(&f, -EOPNOTSUPP, NULL, "iWARP cannot take up a connection again");
	else if (step->op == EXPLORE_RESET && terms->internal)
		limit(&f, &step->back, 0);
	else
		exclude(&f, &step->missed, step->solicited, "it is for any completion");
	return !refusal->err;
}

/* The step that is being planned does not go with those before it. Returns false. */
bool explore_refuse(struct explore_model *m, const u32 *field, const char *reason)
{
	struct fit f = { &m->terms, &m->program->steps[m->step], &m->refusal };

	refuse(&f, -EINVAL, field, reason);
	return false;
}

/* A shared receive's data is judged when it comes, by a source that nothing may have changed. */
static void suit_shared(struct fit *f)
{
	const char *reason = "it does not go with a shared receive queue";
	const struct explore_step *s = f->step;
	bool remote = s->flaw >= EXPLORE_FLAW_RKEY && s->flaw <= EXPLORE_FLAW_PEER_DOMAIN;

	exclude(f, &s->relay, true, reason);
	exclude(f, &s->lkey, explore_is(s->op, EXPLORE_SENDS), reason);
	exclude(f, &s->flaw, s->flaw == EXPLORE_FLAW_SHORT || s->flaw >= EXPLORE_FLAW_UNRECEIVED ||
		s->op == EXPLORE_RECV || (remote && s->op == EXPLORE_INV_SEND), reason);
}

static void suit_datagrams(struct fit *f)
{
	const char *reason = "it does not go with datagrams";
	const struct explore_step *s = f->step;

	exclude(f, &s->relay, true, reason);
	exclude(f, &s->lkey, true, reason);
	exclude(f, &s->unsignalled, true, reason);
	exclude(f, &s->fence, true, reason);
	exclude(f, &s->late, true, reason);
	exclude(f, &s->flaw, s->flaw != EXPLORE_FLAW_QKEY, reason);
	if (s->op != EXPLORE_RECV && explore_longest(s) > f->terms->mtu)
		refuse(f, -EOPNOTSUPP, s->grow ? &s->grow : &s->len, "a datagram is one packet");
}

static bool has_received(const struct explore_model *m, u32 link, enum explore_end end)
{
	u32 first = m->links[link].sides[end].rq.first;

	return first && m->requests[first].partner;
}

/* Refuses a step that posts unless it goes with the way that its connection was opened. */
void explore_post_suits(struct explore_model *m, const struct explore_step *s, u32 link)
{
	const struct explore_step *how = &m->links[link].how;
	struct fit f = { &m->terms, s, &m->refusal };

	if (how->shared)
		suit_shared(&f);
	if (how->datagram)
		suit_datagrams(&f);
	exclude(&f, &s->ah, !how->datagram, "it is for datagrams");
	exclude(&f, &s->ah, s->ah == EXPLORE_AH_REPLY && !has_received(m, link, s->server),
		"no datagram has come that it could answer");
	exclude(&f, &s->flaw, s->flaw == EXPLORE_FLAW_QKEY && !how->datagram,
		"it is for datagrams");
	exclude(&f, &s->flaw, s->flaw == EXPLORE_FLAW_UNRECEIVED && !how->rnr_retry,
		"it needs a connection with rnr_retry=");
	exclude(&f, &s->flaw, s->flaw == EXPLORE_FLAW_UNANSWERED &&
		(!how->ack_timeout || !how->retry),
		"it needs a connection with ack_timeout= and retry=");
	if (explore_is(s->op, EXPLORE_MESSAGES) && m->links[link].sides[s->server].miscounted)
		refuse(&f, -EINVAL, NULL, "the peer's reset has lost the count of its credits");
	/* Waits are shown to be over by a READ. */
	if (s->op != EXPLORE_RECV)
		exclude(&f, &s->server, how->one_way, "with one_way, only the client sends");
}
