// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Putting a broken rule into words, and giving it its name. */
#include "lib/explore/blame.h"

static enum explore_subject subject_of(enum explore_op op)
{
	if (explore_is(op, EXPLORE_SENDS))
		return EXPLORE_OF_SEND;
	if (explore_is(op, EXPLORE_WRITES))
		return EXPLORE_OF_WRITE;
	if (explore_is(op, EXPLORE_READS))
		return EXPLORE_OF_READ;
	if (explore_is(op, EXPLORE_ATOMICS))
		return EXPLORE_OF_ATOMIC;
	return op == EXPLORE_RECV ? EXPLORE_OF_RECV : EXPLORE_OF_KEY;
}

/* What is special about a whole connection. */
enum explore_cause explore_link_cause(const struct explore_link *link)
{
	if (link->resends && (link->ops & EXPLORE_OP(REG_MR)))
		return EXPLORE_BY_RESENT_KEY;
	if (link->fences && (link->ops & EXPLORE_FETCHES))
		return EXPLORE_BY_FENCE;
	return EXPLORE_PLAIN;
}

static enum explore_cause cause_of(const struct explore_model *m, enum explore_rule rule,
				   const struct explore_request *req)
{
	const struct explore_link *link = &m->links[req->link];
	bool moves = explore_is(req->op, EXPLORE_TRANSFERS);
	bool judges_mistake = rule == EXPLORE_RULE_STATUS || rule == EXPLORE_RULE_ACCEPTED;
	bool never_posted = rule == EXPLORE_RULE_STRAY && req->state == KRPING_UNPOSTED;
	enum explore_cause whole = explore_link_cause(link);

	if (req->original)
		return EXPLORE_BY_RESET;
	/* A fence has no say in whether a request is legal. */
	if (whole && (whole != EXPLORE_BY_FENCE || !judges_mistake))
		return whole;
	/* The answer to an empty READ has no buffer of its own to spoil, and may end it all. */
	if ((rule <= EXPLORE_RULE_GUARD || rule == EXPLORE_RULE_BROKE) && link->reads_nothing)
		return EXPLORE_BY_EMPTY;
	if (req->cause && !never_posted &&
	    (rule != EXPLORE_RULE_POST || req->fate == EXPLORE_FLUSHED))
		return req->cause;
	if (link->how.datagram)
		return EXPLORE_BY_DATAGRAM;
	if (link->reset_at)
		return EXPLORE_BY_RESET;
	if (link->resends)
		return EXPLORE_BY_RESEND;
	if (explore_step_of(m, req)->refill)
		return EXPLORE_BY_HANDLER;
	if (moves && !req->own.len)
		return EXPLORE_BY_EMPTY;
	if (req->inlined || m->requests[req->partner].inlined)
		return EXPLORE_BY_INLINE;
	if (moves && (req->lkey || req->rkey))
		return EXPLORE_BY_KEY;
	if (req->own.nr > 1 || m->requests[req->partner].own.nr > 1)
		return EXPLORE_BY_SEGMENTS;
	return link->how.shared ? EXPLORE_BY_SHARED : EXPLORE_PLAIN;
}

/*
 * Which request is the one to be stuck or flushed is a matter of chance. So is which end is the
 * first to see a message go wrong, so its receive goes by its name.
 */
struct explore_name explore_name_of(const struct explore_model *m, enum explore_rule rule,
				    const struct explore_request *req)
{
	bool at_both_ends = rule == EXPLORE_RULE_STATUS || rule == EXPLORE_RULE_FAILED ||
			    rule == EXPLORE_RULE_ACCEPTED;
	struct explore_name name;

	if (at_both_ends && req->op == EXPLORE_RECV && req->partner)
		req = &m->requests[req->partner];
	name = (struct explore_name){ rule, subject_of(req->op), cause_of(m, rule, req) };
	if (rule == EXPLORE_RULE_MISSING || rule == EXPLORE_RULE_BROKE ||
	    name.cause >= EXPLORE_BY_FENCE)
		name.subject = EXPLORE_OF_QP;
	else if (rule == EXPLORE_RULE_UNFLUSHED && req->op != EXPLORE_RECV)
		name.subject = EXPLORE_OF_SQ;
	return name;
}

/* The first finding stands, unless it only says that something else has broken a connection. */
static bool takes_lead(const struct explore_model *m, enum explore_rule rule)
{
	enum explore_rule first = m->finding.name.rule;

	return !first || (first == EXPLORE_RULE_BROKE && rule < first);
}

/* Both return whether this is now the end's finding. */
bool explore_find(struct explore_model *m, struct explore_name name, const char *fmt, ...)
{
	va_list args;

	if (!takes_lead(m, name.rule))
		return false;
	/* Such a key's bytes may land in any buffer. */
	if (name.rule <= EXPLORE_RULE_EARLY && m->maps_offset && name.cause != EXPLORE_BY_RESET)
		name = (struct explore_name){ name.rule, EXPLORE_OF_QP, EXPLORE_BY_OFFSET };
	m->finding.name = name;
	m->finding.wc_status = 0;
	va_start(args, fmt);
	vscnprintf(m->finding.reason, sizeof(m->finding.reason), fmt, args);
	va_end(args);
	return true;
}

/* The sentence starts by naming @req. */
bool explore_blame(struct explore_model *m, enum explore_rule rule,
		   const struct explore_request *req, const char *fmt, ...)
{
	const char *origin = req->marker ? "that marks a wait at" : "from";
	char did[192];
	va_list args;

	va_start(args, fmt);
	vscnprintf(did, sizeof(did), fmt, args);
	va_end(args);
	return explore_find(m, explore_name_of(m, rule, req),
			    "the %s's %s%s of %u bytes %s step %u %s",
			    req->end == EXPLORE_CLIENT ? "client" : "server",
			    req->signalled ? "" : "unsignalled ", explore_op_names[req->op],
			    req->own.len, req->original ? "that is a duplicate at" : origin,
			    req->step + 1, did);
}
