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
	case EXPLORE_FLAW_READ_ONLY:
		return EXPLORE_FETCHES | EXPLORE_OP(RECV);
	case EXPLORE_FLAW_RKEY:
	case EXPLORE_FLAW_RKEY_BIT:
	case EXPLORE_FLAW_PEER_DOMAIN:
		return EXPLORE_ONE_SIDED;
	case EXPLORE_FLAW_BEFORE:
		return EXPLORE_TRANSFERS & ~EXPLORE_ATOMICS;
	case EXPLORE_FLAW_SHORT:
		return EXPLORE_SENDS;
	case EXPLORE_FLAW_MISALIGNED:
		return EXPLORE_ATOMICS;
	case EXPLORE_FLAW_SEGMENTS:
		return EXPLORE_OP(SEND) | EXPLORE_OP(WRITE) | EXPLORE_OP(RECV);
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

static void fit_post(struct fit *f)
{
	const struct explore_step *s = f->step;

	if (s->op == EXPLORE_INV_SEND && !s->rkey)
		refuse(f, -EINVAL, NULL, "it needs rkey=, the key that it invalidates");
	if (s->op == EXPLORE_INV_READ && (!s->lkey || !s->len))
		refuse(f, -EINVAL, NULL, "it needs lkey=, the key that it fills and invalidates");
	if (s->op == EXPLORE_REG_MR && !s->len)
		refuse(f, -EINVAL, &s->len, "a key covers a byte at least");
	exclude(f, &s->offset, s->offset > s->own.skew, "it lies within skew=");
	exclude(f, &s->deny, s->local && s->deny != EXPLORE_DENY_WRITE,
		"a local key has only write");
	exclude(f, &s->inlined, s->lkey, "inline data has no key");
	if (s->inlined && (s->len > f->terms->max_inline || !f->terms->max_inline))
		limit(f, &s->inlined, 0);
	if (f->terms->iwarp)
		limit(f, &s->late, 0);
	fit_buffers(f);
	fit_flaw(f);
}

static void fit_open(struct fit *f)
{
	const struct explore_step *s = f->step;
	const char *by_hand = "it needs by_hand";

	limit(f, &s->depth, f->terms->depth);
	limit(f, &s->reads, f->terms->reads);
	limit(f, &s->shared, !!f->terms->srq_sge);
	limit(f, &s->by_hand, !f->terms->iwarp);
	limit(f, &s->mtu, f->terms->mtu);
	exclude(f, &s->psn, !s->by_hand, by_hand);
	exclude(f, &s->mtu, !s->by_hand, by_hand);
	exclude(f, &s->ack_timeout, !s->by_hand, by_hand);
	exclude(f, &s->deaf, !s->by_hand, by_hand);
	exclude(f, &s->mtu, s->mtu < 256 || (s->mtu & (s->mtu - 1)),
		"it is 256, 512, 1k, 2k or 4k");
	exclude(f, &s->join, s->two_cqs || s->context || s->lazy,
		"the connection before has said what its completion queues are");
	exclude(f, &s->lazy, s->context, "the RDMA core polls such a queue");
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
