// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The order of requests: what a later one may assume of an earlier one that is outstanding. */
#include "lib/explore/hazard.h"
#include "lib/explore/layout.h"

static bool writes_own(const struct explore_request *req)
{
	return explore_is(req->op, EXPLORE_FETCHES);
}

static bool writes_peers(const struct explore_request *req)
{
	return explore_is(req->op, EXPLORE_WRITES | EXPLORE_ATOMICS);
}

static bool one_queue(const struct explore_request *a, const struct explore_request *b)
{
	return a->link == b->link && a->end == b->end;
}

/* A fence waits for READs and atomics. Inline data has been copied before that. */
static bool fenced(const struct explore_model *m, const struct explore_request *a,
		   const struct explore_request *b)
{
	return one_queue(a, b) && explore_is(a->op, EXPLORE_FETCHES) &&
	       explore_step_of(m, b)->fence && !b->inlined;
}

/* A responder keeps the order, except that a READ may see later data. iWARP may mix WRITEs. */
static bool responder_orders(const struct explore_model *m, const struct explore_request *a,
			     const struct explore_request *b)
{
	if (!one_queue(a, b) || explore_is(a->op, EXPLORE_READS))
		return false;
	if (explore_is(b->op, EXPLORE_FETCHES))
		return true;
	return explore_is(a->op, EXPLORE_WRITES) && !m->terms.iwarp;
}

static bool memory_races(const struct explore_model *m, const struct explore_request *a,
			 const struct explore_request *b)
{
	if (fenced(m, a, b))
		return false;
	if (explore_overlap(&a->own, &b->own) && (writes_own(a) || writes_own(b)))
		return true;
	return explore_overlap(&a->peer, &b->peer) && (writes_peers(a) || writes_peers(b)) &&
	       !responder_orders(m, a, b);
}

static bool names_key(const struct explore_request *req, enum explore_end end, u32 key)
{
	return key && key == (req->end == end ? req->lkey : req->rkey);
}

static bool changes_key(const struct explore_request *req, enum explore_end end)
{
	if (req->end != end)
		return req->op == EXPLORE_INV_SEND;
	return explore_is(req->op, EXPLORE_KEY_OPS | EXPLORE_OP(INV_READ));
}

/*
 * A soft device takes a new page list at once, so a REG_MR may follow only an invalidation; and not
 * even that if the region, or its list, is freed first.
 */
static bool key_races(const struct explore_model *m, const struct explore_request *a,
		      const struct explore_request *b, enum explore_end end, u32 key)
{
	if (!names_key(a, end, key) || (!changes_key(a, end) && !changes_key(b, end)))
		return false;
	if (!one_queue(a, b))
		return true;
	if (b->op == EXPLORE_REG_MR)
		return a->op != EXPLORE_LOCAL_INV || b->replaces || explore_step_of(m, b)->remap;
	if (a->op == EXPLORE_LOCAL_INV && b->op == EXPLORE_LOCAL_INV)
		return false;
	if (changes_key(a, end))
		return a->op != EXPLORE_REG_MR;
	if (b->op == EXPLORE_INV_SEND && explore_is(a->op, EXPLORE_WRITES))
		return false;
	return !fenced(m, a, b);
}

static bool is_fresh(const struct explore_model *m, const struct explore_list *list)
{
	return !list->len || !m->buffers[list->buffer].last;
}

/* Whether the result of @draft would depend on how far an earlier request has come. */
bool explore_would_race(const struct explore_model *m, const struct explore_request *draft)
{
	const struct explore_request *req;

	if (!draft->lkey && !draft->rkey && is_fresh(m, &draft->own) && is_fresh(m, &draft->peer))
		return false;
	for (req = &m->requests[m->undone]; req < m->requests + m->nr_requests; req++) {
		if (req->done || req->fate == EXPLORE_REFUSED)
			continue;
		if (memory_races(m, req, draft) ||
		    key_races(m, req, draft, draft->end, draft->lkey) ||
		    key_races(m, req, draft, !draft->end, draft->rkey))
			return true;
	}
	return false;
}
