// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What each byte may hold. The plan has no races, so running its requests in order on the shadows
 * gives the result. What a request that may fail would have written is loose.
 */
#include <linux/string.h>

#include "lib/explore/blame.h"
#include "lib/explore/layout.h"
#include "lib/explore/memory.h"
#include "lib/pattern.h"

#define WORD	sizeof(u64)

/* A place in a list, at one end. */
struct cursor {
	struct explore_shadow *shadow;
	const struct explore_segment *seg;
	u32 at;
};

static struct cursor cursor(struct explore_model *m, enum explore_end end,
			    const struct explore_list *list)
{
	return (struct cursor){ &m->shadows[end], &m->segments[list->first] };
}

/* How many bytes lie in one piece from here. The list must have some left. */
static u32 run_length(struct cursor *c)
{
	for (; c->at == c->seg->len; c->at = 0)
		c->seg++;
	return c->seg->len - c->at;
}

/* Returns whether all that it has copied was known. */
static bool copy(struct cursor to, struct cursor from, u32 len)
{
	bool firm = true;
	u32 n, dst, src;

	for (; len; len -= n, to.at += n, from.at += n) {
		n = min3(len, run_length(&to), run_length(&from));
		dst = to.seg->offset + to.at;
		src = from.seg->offset + from.at;
		memcpy(to.shadow->value + dst, from.shadow->value + src, n);
		memcpy(to.shadow->loose + dst, from.shadow->loose + src, n);
		firm &= !memchr_inv(from.shadow->loose + src, 0, n);
	}
	return firm;
}

static void set_loose(struct cursor c, u32 len, bool loose)
{
	u32 n;

	for (; len; len -= n, c.at += n) {
		n = min(len, run_length(&c));
		memset(c.shadow->loose + c.seg->offset + c.at, loose, n);
	}
}

static struct cursor skip(struct cursor c, u32 len)
{
	u32 n;

	for (; len; len -= n, c.at += n)
		n = min(len, run_length(&c));
	return c;
}

/* A READ is run again; an atomic only answered again; the rest only acknowledged. */
static void apply_duplicate(struct explore_model *m, struct explore_request *req)
{
	struct cursor own = cursor(m, req->end, &req->own), peer = cursor(m, !req->end, &req->peer);
	const struct explore_request *original = &m->requests[req->original];

	if (req->op == EXPLORE_READ)
		req->firm = copy(own, peer, req->own.len);
	if (!explore_is(req->op, EXPLORE_ATOMICS))
		return;
	req->compare_add = original->compare_add;
	req->swap = original->swap;
	memcpy(own.shadow->value + own.seg->offset, &original->found, WORD);
	set_loose(own, WORD, !original->firm);
}

static void apply_atomic(struct explore_model *m, struct explore_request *req)
{
	struct cursor own = cursor(m, req->end, &req->own), peer = cursor(m, !req->end, &req->peer);
	u8 *place = peer.shadow->value + peer.seg->offset;
	u32 miss = explore_step_of(m, req)->miss;
	u64 word, operand = krping_mix(req->imm, req->op);

	memcpy(&word, place, WORD);
	req->found = word;
	req->swap = operand;
	req->compare_add = operand;
	if (req->op == EXPLORE_SWAP)
		req->compare_add = miss ? word ^ BIT_ULL(miss - 1) : word;
	if (req->reach < WORD) {
		set_loose(own, req->reach, true);
		return;
	}
	req->firm = copy(own, peer, WORD);
	if (req->op == EXPLORE_ADD)
		word += operand;
	else if (!miss)
		word = operand;
	memcpy(place, &word, WORD);
	set_loose(peer, WORD, !req->firm || req->cause);
	if (req->cause)
		set_loose(own, WORD, true);
}

/* An atomic whose result has no place may yet have been carried out. */
static void apply(struct explore_model *m, struct explore_request *req)
{
	struct cursor own = cursor(m, req->end, &req->own), peer = cursor(m, !req->end, &req->peer);
	const struct explore_request *recv = &m->requests[req->partner];
	bool fetches = explore_is(req->op, EXPLORE_FETCHES);
	u32 len = req->reach, header = req->partner ? explore_header(&m->links[req->link]) : 0;

	if (explore_is(req->op, EXPLORE_ATOMICS)) {
		apply_atomic(m, req);
		if (req->cause == EXPLORE_BY_LKEY ||
		    (req->barred && m->links[req->link].causes > 1))
			set_loose(peer, WORD, true);
		return;
	}
	if (explore_is(req->op, EXPLORE_SENDS)) {
		set_loose(cursor(m, !req->end, &recv->own), header, true);
		peer = skip(cursor(m, !req->end, &recv->own), header);
		len = min(len, recv->own.len);
	}
	req->firm = fetches ? copy(own, peer, len) : copy(peer, own, len);
	if (req->cause)
		set_loose(fetches ? own : peer, len, true);
	/* All of a receive is undefined once it has failed. */
	if (req->cause && len && explore_is(req->op, EXPLORE_SENDS))
		set_loose(peer, recv->own.len, true);
}

static u32 zone_start(bool flat)
{
	return flat ? EXPLORE_PAGES_BYTES : 0;
}

static u32 zone_len(const struct explore_model *m, enum explore_end end, bool flat)
{
	return m->used[end][flat] ? m->used[end][flat] + EXPLORE_GAP : 0;
}

static void fill(struct explore_model *m, enum explore_end end, bool flat, u64 seed)
{
	struct krping_pattern noise = krping_noise(krping_mix(seed, end));
	u32 start = zone_start(flat), len = zone_len(m, end, flat);
	struct explore_shadow *shadow = &m->shadows[end];

	krping_pattern_fill(&noise, shadow->value + start, start, len);
	memset(shadow->loose + start, 0, len);
	if (end != m->end || !len)
		return;
	memcpy(m->memory->take(m->memory, start, len), shadow->value + start, len);
	m->memory->give_back(m->memory, start, len);
}

/* Fill this end's memory with noise, and work out what the plan makes of it. */
void explore_memory_prepare(struct explore_model *m, u64 seed)
{
	struct explore_request *req;
	u32 i;

	for (i = 0; i < 2 * EXPLORE_ENDS; i++)
		fill(m, i / 2, i % 2, seed);
	for (req = m->requests + 1; req < m->requests + m->nr_requests; req++) {
		if (req->original)
			apply_duplicate(m, req);
		else if (explore_is(req->op, EXPLORE_TRANSFERS))
			apply(m, req);
		else if (req->shared && m->srqs[req->end].uncertain)
			set_loose(cursor(m, req->end, &req->own), req->own.len, true);
	}
}

static bool covers(const struct explore_model *m, const struct explore_list *list, u32 offset,
		   u32 margin, int *at)
{
	const struct explore_segment *seg;
	u32 before = 0;

	for (seg = explore_first(m, list); seg < explore_past(m, list); seg++) {
		*at = before + offset - seg->offset;
		if (seg->len && offset + margin - seg->offset < seg->len + 2 * margin)
			return true;
		before += seg->len;
	}
	return false;
}

/* The last request that has a buffer within @margin of this end's byte at @offset. */
static const struct explore_request *user_of(const struct explore_model *m, u32 offset, u32 margin,
					     int *at)
{
	const struct explore_request *req = m->requests + m->nr_requests;

	while (--req > m->requests)
		if (req->op != EXPLORE_REG_MR &&
		    covers(m, req->end == m->end ? &req->own : &req->peer, offset, margin, at))
			return req->op == EXPLORE_RECV && req->partner ?
			       &m->requests[req->partner] : req;
	return NULL;
}

static void blame_byte(struct explore_model *m, const struct explore_request *req, u32 offset,
		       u8 found, u32 wrong)
{
	const char *end = m->end == EXPLORE_CLIENT ? "client" : "server";
	enum explore_rule rule = EXPLORE_RULE_DATA;
	const struct explore_request *user;
	int at;

	user = user_of(m, offset, 0, &at);
	if (!user) {
		rule = EXPLORE_RULE_GUARD;
		user = user_of(m, offset, EXPLORE_GAP, &at);
	}
	if (!user) {
		explore_find(m, (struct explore_name){ rule },
			     "%u bytes have changed at the %s, far from every buffer", wrong, end);
		return;
	}
	if (req && req->state == KRPING_IMPLIED && explore_is(req->op, EXPLORE_FETCHES))
		rule = EXPLORE_RULE_EARLY;
	explore_blame(m, rule, req ?: user,
		      "has left wrong bytes %s its buffer at the %s: %u of them, the first at %d, 0x%02x for 0x%02x",
		      rule == EXPLORE_RULE_GUARD ? "beside" : "in", end, wrong, at, found,
		      m->shadows[m->end].value[offset]);
}

static void compare(struct explore_model *m, const struct explore_request *req, const u8 *real,
		    u32 offset, u32 len)
{
	const struct explore_shadow *shadow = &m->shadows[m->end];
	u32 i, first = 0, wrong = 0;

	if (!memcmp(real, shadow->value + offset, len))
		return;
	for (i = 0; i < len; i++)
		if (real[i] != shadow->value[offset + i] && !shadow->loose[offset + i] && !wrong++)
			first = i;
	if (wrong)
		blame_byte(m, req, offset + first, real[first], wrong);
}

/* A shared receive has turned out to be that of @message. */
void explore_memory_receive(struct explore_model *m, const struct explore_request *message,
			    const struct explore_request *recv)
{
	if (explore_is(message->op, EXPLORE_SENDS))
		copy(cursor(m, m->end, &recv->own), cursor(m, !m->end, &message->own),
		     message->own.len);
}

/**
 * explore_memory_reclaim() - check a buffer that the device is done with, and then change it
 * @m: the model
 * @req: the request that was to read or write it
 * @owner: the request whose buffer it is: @req, or its receive
 * @arrived: a completion has shown that @req has moved all its data
 *
 * A device that reads it or writes it again will so be found out. A buffer that a later request
 * uses is left to the end of the program.
 */
void explore_memory_reclaim(struct explore_model *m, const struct explore_request *req,
			    const struct explore_request *owner, bool arrived)
{
	const struct explore_list *list = owner->end == m->end ? &owner->own : &owner->peer;
	const struct explore_buffer *buffer = &m->buffers[list->buffer];
	struct explore_shadow *shadow = &m->shadows[m->end];
	const struct explore_segment *seg;
	u8 *real;
	u32 i;

	if (buffer->keyed || &m->requests[buffer->last] != owner)
		return;
	if (arrived && req->firm && !m->links[req->link].how.datagram)
		set_loose(cursor(m, m->end, list), min(req->own.len, list->len), false);
	for (seg = explore_first(m, list); seg < explore_past(m, list); seg++) {
		if (!seg->len)
			continue;
		real = m->memory->take(m->memory, seg->offset, seg->len);
		compare(m, req, real, seg->offset, seg->len);
		for (i = 0; i < seg->len; i++)
			real[i] = ~real[i];
		memcpy(shadow->value + seg->offset, real, seg->len);
		memset(shadow->loose + seg->offset, 0, seg->len);
		m->memory->give_back(m->memory, seg->offset, seg->len);
	}
}

/* After the last action of both ends. */
void explore_memory_check(struct explore_model *m)
{
	u32 flat, start, len;

	for (flat = 0; flat < 2; flat++) {
		start = zone_start(flat);
		len = zone_len(m, m->end, flat);
		if (len)
			compare(m, NULL, m->memory->take(m->memory, start, len), start, len);
	}
}
