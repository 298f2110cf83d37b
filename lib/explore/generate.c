// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Random programs: steps that build on each other, and now and then a mistake. */
#include "lib/explore/events.h"
#include "lib/explore/fit.h"
#include "lib/explore/generate.h"
#include "lib/explore/plan.h"
#include "lib/explore/theme.h"

#define WORD		8U
#define NEEDS_KEY	(EXPLORE_OP(INV_SEND) | EXPLORE_OP(INV_READ))

static bool chance(struct explore_writer *g, u32 in_odds)
{
	return explore_chance(&g->mix, in_odds);
}

/* At the key's start, up to its end, or anywhere. */
static void aim(struct explore_writer *g, struct explore_step *s, bool local, u32 n)
{
	u32 len = g->keys[s->server ^ !local][n].len;

	*(local ? &s->lkey : &s->rkey) = n;
	s->relay = 0;
	s->same = 0;
	s->inlined = 0;
	if (s->op == EXPLORE_INV_SEND && !local) {
		s->times = 1;
		return;
	}
	if (!explore_is(s->op, EXPLORE_ATOMICS))
		s->len = chance(g, 3) ? len : min(s->len, len);
	s->at = explore_edgy(&g->mix, 0, len - min(s->len, len));
	if (explore_is(s->op, EXPLORE_ATOMICS))
		s->at &= ~(WORD - 1);
	if (s->op == EXPLORE_INV_READ)
		s->times = 1;
}

/* In any of the ways that the devices have. */
static void end_key(struct explore_writer *g, enum explore_end end, u32 n)
{
	bool local = g->keys[end][n].local;
	enum explore_op op = explore_draw_among(&g->mix, EXPLORE_OP(LOCAL_INV) |
						BIT(local ? EXPLORE_INV_READ : EXPLORE_INV_SEND));
	struct explore_step s;

	if (op == EXPLORE_OPS)
		return;
	explore_sketch(g, &s, op, end ^ (op == EXPLORE_INV_SEND));
	if (op == EXPLORE_LOCAL_INV) {
		s.key = n;
	} else {
		s.len = max(s.len, 1U);
		aim(g, &s, local, n);
	}
	s.inlined = op == EXPLORE_INV_SEND && s.len <= g->mix.terms->max_inline && chance(g, 2);
	explore_emit(g, &s);
}

/* Register a key that suits @op, and return its number. */
static u32 make_key(struct explore_writer *g, enum explore_end end, bool local, enum explore_op op,
		    enum explore_right deny)
{
	u32 n = explore_between(&g->mix, 1, EXPLORE_KEYS);
	struct explore_step s;

	if (g->keys[end][n].valid)
		end_key(g, end, n);
	explore_sketch(g, &s, EXPLORE_REG_MR, end);
	s.key = n;
	s.local = local;
	s.deny = deny;
	s.len = max(s.len, 1U);
	if (explore_is(op, EXPLORE_ATOMICS)) {
		s.len = max(s.len, WORD);
		s.own.skew &= ~(WORD - 1);
	}
	explore_emit(g, &s);
	return n;
}

/* A key that is there already, or 0. */
static u32 find_key(struct explore_writer *g, enum explore_end end, bool local)
{
	u32 first = explore_below(&g->mix, EXPLORE_KEYS), i, n;

	for (i = 0; i < EXPLORE_KEYS; i++) {
		n = (first + i) % EXPLORE_KEYS + 1;
		if (g->keys[end][n].valid && g->keys[end][n].local == local)
			return n;
	}
	return 0;
}

static bool wants_local_key(struct explore_writer *g, enum explore_op op)
{
	if (op == EXPLORE_INV_SEND)
		return false;
	return !explore_is(op, EXPLORE_ONE_SIDED) || op == EXPLORE_INV_READ || chance(g, 4);
}

/* An atomic that went by a key of any alignment would mostly be a mistake. */
static void add_transfer(struct explore_writer *g, enum explore_op op)
{
	bool needs_key = explore_is(op, NEEDS_KEY);
	bool local = wants_local_key(g, op), atomic = explore_is(op, EXPLORE_ATOMICS);
	u32 n = atomic ? 0 : find_key(g, g->server ^ !local, local);
	struct explore_step s;

	if (!n && (needs_key || (atomic && g->mix.weights[EXPLORE_REG_MR] && chance(g, 3))))
		n = make_key(g, g->server ^ !local, local, op, 0);
	explore_sketch(g, &s, op, g->server);
	if (n && (needs_key || atomic || chance(g, 11)))
		aim(g, &s, local, n);
	explore_emit(g, &s);
}

/* Two requests of which the second needs the first to be over. */
static void add_pair(struct explore_writer *g)
{
	struct explore_step first, second;
	bool keyed = chance(g, 3);
	enum explore_op op = EXPLORE_READ;

	if (!keyed)
		op = explore_draw_among(&g->mix, EXPLORE_ONE_SIDED & ~NEEDS_KEY);
	explore_sketch(g, &first, op, g->server);
	first.times = 1;
	first.chain = chance(g, 12);
	if (keyed) {
		aim(g, &first, true, make_key(g, g->server, true, EXPLORE_READ, 0));
		explore_sketch(g, &second, EXPLORE_LOCAL_INV, g->server);
		second.key = first.lkey;
	} else {
		op = explore_draw_among(&g->mix, EXPLORE_TRANSFERS & ~NEEDS_KEY);
		explore_sketch(g, &second, op, g->server);
		second.own = (struct explore_shape){ 1 };
		second.inlined = 0;
		second.same = explore_is(second.op, EXPLORE_ONE_SIDED) && chance(g, 8);
		second.relay = !second.same;
		if (!explore_is(second.op, EXPLORE_ATOMICS))
			second.len = first.len;
	}
	second.fence = explore_is(first.op, EXPLORE_FETCHES);
	explore_emit(g, &first);
	explore_emit(g, &second);
}

static enum explore_right right_of(enum explore_op op, bool local)
{
	if (local || explore_is(op, EXPLORE_WRITES))
		return EXPLORE_DENY_WRITE;
	return explore_is(op, EXPLORE_READS) ? EXPLORE_DENY_READ : EXPLORE_DENY_ATOMIC;
}

/* A request that its key does not allow. The key may have had other bounds and rights before. */
static void misuse_key(struct explore_writer *g)
{
	enum { PAST, BEFORE, DENIED, ENDED, OLD, REBOUND, WAYS } way = explore_below(&g->mix, WAYS);
	u32 ops = chance(g, 5) ? EXPLORE_TRANSFERS : EXPLORE_OP(WRITE) | EXPLORE_OP(READ) |
		  (chance(g, 8) ? EXPLORE_ATOMICS : 0);
	enum explore_op op = explore_draw_among(&g->mix, ops & ~EXPLORE_OP(INV_SEND));
	bool local = wants_local_key(g, op);
	enum explore_end end = g->server ^ !local;
	struct explore_step s;
	u32 n;

	if (chance(g, 6))
		make_key(g, end, local, op, 0);
	n = make_key(g, end, local, op, way == DENIED ? right_of(op, local) : 0);
	if (way == ENDED)
		end_key(g, end, n);
	if (way == REBOUND) {
		explore_sketch(g, &s, EXPLORE_REG_MR, end);
		s.key = n;
		explore_emit(g, &s);
		return;
	}
	explore_sketch(g, &s, op, g->server);
	s.len = max(s.len, 1U);
	aim(g, &s, local, n);
	s.times = 1;
	if (way == PAST)
		s.at = g->keys[end][n].len - s.len + 1;
	if (way == PAST && explore_is(op, EXPLORE_ATOMICS))
		s.at = (s.at + WORD - 1) & ~(WORD - 1);
	if (way == BEFORE) {
		s.at = 0;
		s.flaw = EXPLORE_FLAW_BEFORE;
	}
	if (way == OLD)
		s.flaw = local ? EXPLORE_FLAW_LKEY : EXPLORE_FLAW_RKEY;
	explore_emit(g, &s);
}

/* A flawed receive is given its message. */
static void add_flaw(struct explore_writer *g)
{
	u32 flaw = explore_between(&g->mix, 1, EXPLORE_FLAW_SEGMENTS);
	u32 ops = explore_ops_with_flaw(flaw) & ~EXPLORE_OP(INV_READ);
	enum explore_op op = explore_draw_among(&g->mix, ops);
	struct explore_step s;

	if (op == EXPLORE_OPS)
		return;
	explore_sketch(g, &s, op, g->server);
	s.len = max(s.len, 1U);
	s.times = 1;
	s.flaw = flaw;
	s.own.dma = 0;
	s.own.mixed = 0;
	s.inlined = 0;
	s.relay = 0;
	s.slack = 0;
	if (op == EXPLORE_INV_SEND && flaw != EXPLORE_FLAW_PEER_DOMAIN)
		s.rkey = make_key(g, !g->server, false, op, 0);
	explore_emit(g, &s);
	if (op == EXPLORE_RECV) {
		explore_sketch(g, &s, EXPLORE_SEND, !g->server);
		s.len = max(s.len, 1U);
		explore_emit(g, &s);
	}
}

static void add_mistake(struct explore_writer *g)
{
	if (chance(g, 8))
		misuse_key(g);
	else
		add_flaw(g);
	explore_doom(g);
}

/* Enough messages follow to reach it. */
static void add_limit(struct explore_writer *g)
{
	struct explore_step s;

	if (!g->qps[g->qp].shared)
		return;
	explore_sketch(g, &s, EXPLORE_LIMIT, g->server);
	explore_emit(g, &s);
	explore_sketch(g, &s, EXPLORE_SEND, !g->server);
	s.len %= SZ_1K;
	s.times = EXPLORE_ABOVE_LIMIT + EXPLORE_BELOW_LIMIT + 1;
	explore_emit(g, &s);
}

static void add_step(struct explore_writer *g, enum explore_op op)
{
	struct explore_step s;

	if (explore_is(op, EXPLORE_TRANSFERS)) {
		add_transfer(g, op);
	} else if (op == EXPLORE_REG_MR) {
		make_key(g, g->server, chance(g, 6), op, 0);
	} else if (op == EXPLORE_LIMIT) {
		add_limit(g);
	} else {
		explore_sketch(g, &s, op, g->server);
		if (op == EXPLORE_LOCAL_INV)
			s.key = explore_between(&g->mix, 1, EXPLORE_KEYS);
		if (op == EXPLORE_OPEN && g->mix.weights[EXPLORE_LIMIT])
			s.shared |= chance(g, 3);
		if (op == EXPLORE_RESIZE)
			s.shared = g->qps[g->qp].shared && chance(g, 10);
		explore_emit(g, &s);
	}
	if (explore_is(op, EXPLORE_ENDINGS))
		explore_doom(g);
}

static void add_next(struct explore_writer *g)
{
	struct explore_qp_guess *qp = &g->qps[g->qp];

	if (!qp->open || (qp->doomed && !--qp->doomed))
		add_step(g, EXPLORE_OPEN);
	else if (!qp->doomed && chance(g, g->mix.mistakes))
		add_mistake(g);
	else if (chance(g, g->mix.pairs))
		add_pair(g);
	else
		add_step(g, explore_draw_op(&g->mix));
}

/* The connection in hand is about to end anyway, so a mistake costs nothing. */
static void end_badly(struct explore_writer *g)
{
	u32 n;

	if (chance(g, 8))
		add_step(g, EXPLORE_SYNC);
	add_mistake(g);
	for (n = explore_below(&g->mix, 3); n; n--)
		add_step(g, explore_draw_op(&g->mix));
}

static void fill(struct explore_writer *g)
{
	u32 steps = explore_edgy(&g->mix, 6, 40), tries;
	bool ends_badly = chance(g, 12);

	g->program->nr = 0;
	explore_add_theme(g);
	steps += g->program->nr / 2;
	for (tries = 0; tries < 2 * steps && g->program->nr < steps; tries++) {
		if (!chance(g, g->mix.stay)) {
			g->qp = explore_below(&g->mix, g->mix.qps);
			g->server = explore_below(&g->mix, EXPLORE_ENDS);
		}
		add_next(g);
	}
	for (g->qp = 0; ends_badly && g->qp < g->mix.qps; g->qp++)
		if (g->qps[g->qp].open && !g->qps[g->qp].doomed)
			end_badly(g);
	/* There are many ways to be wrong, and each takes a connection. */
	g->qp = 0;
	for (tries = ends_badly ? explore_below(&g->mix, 3) : 0; tries; tries--) {
		add_step(g, EXPLORE_OPEN);
		end_badly(g);
	}
}

/* Take out what does not go with the steps before it, an attribute or a step at a time. */
static void repair(struct explore_model *m, struct explore_program *program, char *text)
{
	const struct explore_attr *attr;
	struct explore_step *step;

	while (!explore_format(program, text))
		program->nr--;
	while (!explore_plan(m, program)) {
		step = &program->steps[m->refusal.step];
		attr = m->refusal.attr;
		if (attr && *explore_field(step, attr) != attr->fallback)
			*explore_field(step, attr) = attr->fallback;
		else
			explore_cut(program, m->refusal.step, 1);
	}
	explore_format(program, text);
}

/* Make a program that can run on @m's terms, and its @text. It depends on those and @seed alone. */
void explore_generate(struct explore_model *m, u64 seed, struct explore_program *program,
		      char *text)
{
	struct explore_writer g;

	do {
		g = (struct explore_writer){ .program = program };
		explore_draw_mix(&g.mix, &m->terms, seed++);
		fill(&g);
		repair(m, program, text);
	} while (!program->nr);
}
