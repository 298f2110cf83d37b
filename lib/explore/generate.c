// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Random programs: steps that build on each other, and now and then a mistake. */
#include "lib/explore/draw.h"
#include "lib/explore/events.h"
#include "lib/explore/fit.h"
#include "lib/explore/generate.h"
#include "lib/explore/plan.h"

#define WORD		8U
#define NEEDS_KEY	(EXPLORE_OP(INV_SEND) | EXPLORE_OP(INV_READ))

/* Roughly what the steps so far have left. The model has the last word. */
struct key_guess {
	bool valid, local;
	u32 len;
};

struct qp_guess {
	bool open, shared;
	u32 doomed;		/* steps until it is opened again */
	u32 spare[EXPLORE_ENDS], spare_len[EXPLORE_ENDS];
};

struct generator {
	struct explore_mix mix;
	struct explore_program *program;
	u32 qp, server;
	struct key_guess keys[EXPLORE_ENDS][EXPLORE_KEYS + 1];
	struct qp_guess qps[EXPLORE_QPS];
};

static bool chance(struct generator *g, u32 in_odds)
{
	return explore_chance(&g->mix, in_odds);
}

static void draw(struct generator *g, struct explore_step *s, enum explore_op op, u32 server)
{
	explore_draw_step(&g->mix, s, op);
	if (op != EXPLORE_SYNC && op != EXPLORE_PAUSE) {
		s->qp = g->qp;
		s->server = server && op != EXPLORE_OPEN;
	}
}

/* Drop what the step cannot have. Returns whether anything is left of it. */
static bool make_fit(const struct explore_terms *terms, struct explore_step *s)
{
	struct explore_refusal refusal = {};

	while (!explore_step_fits(terms, s, &refusal)) {
		if (!refusal.attr || *explore_field(s, refusal.attr) == refusal.attr->fallback)
			return false;
		*explore_field(s, refusal.attr) = refusal.attr->fallback;
		refusal = (struct explore_refusal){};
	}
	return true;
}

/* A message is kept short enough for the receives that wait for one. */
static void note_receives(struct generator *g, struct explore_step *s)
{
	bool receives = s->op == EXPLORE_RECV;
	u32 *spare = &g->qps[s->qp].spare[s->server ^ !receives];
	u32 *len = &g->qps[s->qp].spare_len[s->server ^ !receives];

	if (receives) {
		*len = *spare ? min(*len, s->len) : s->len;
		*spare += s->times;
		return;
	}
	if (*spare && explore_is(s->op, EXPLORE_SENDS))
		s->len = min(s->len, *len);
	if (explore_is(s->op, EXPLORE_MESSAGES))
		*spare -= min(*spare, s->times);
}

static void emit(struct generator *g, struct explore_step *s)
{
	note_receives(g, s);
	if (g->program->nr == EXPLORE_STEPS || !make_fit(g->mix.terms, s))
		return;
	g->program->steps[g->program->nr++] = *s;
	if (s->op == EXPLORE_OPEN)
		g->qps[s->qp] = (struct qp_guess){ true, s->shared };
	else if (s->op == EXPLORE_REG_MR)
		g->keys[s->server][s->key] = (struct key_guess){ true, s->local, s->len };
	else if (s->op == EXPLORE_LOCAL_INV || s->op == EXPLORE_INV_READ)
		g->keys[s->server][s->op == EXPLORE_INV_READ ? s->lkey : s->key].valid = false;
	else if (s->op == EXPLORE_INV_SEND)
		g->keys[!s->server][s->rkey].valid = false;
}

/* At the key's start, up to its end, or anywhere. */
static void aim(struct generator *g, struct explore_step *s, bool local, u32 n)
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
static void end_key(struct generator *g, enum explore_end end, u32 n)
{
	bool local = g->keys[end][n].local;
	enum explore_op op = explore_draw_among(&g->mix, EXPLORE_OP(LOCAL_INV) |
						BIT(local ? EXPLORE_INV_READ : EXPLORE_INV_SEND));
	struct explore_step s;

	if (op == EXPLORE_OPS)
		return;
	draw(g, &s, op, end ^ (op == EXPLORE_INV_SEND));
	if (op == EXPLORE_LOCAL_INV) {
		s.key = n;
	} else {
		s.len = max(s.len, 1U);
		aim(g, &s, local, n);
	}
	s.inlined = op == EXPLORE_INV_SEND && s.len <= g->mix.terms->max_inline && chance(g, 2);
	emit(g, &s);
}

/* Register a key that suits @op, and return its number. */
static u32 make_key(struct generator *g, enum explore_end end, bool local, enum explore_op op,
		    enum explore_right deny)
{
	u32 n = explore_between(&g->mix, 1, EXPLORE_KEYS);
	struct explore_step s;

	if (g->keys[end][n].valid)
		end_key(g, end, n);
	draw(g, &s, EXPLORE_REG_MR, end);
	s.key = n;
	s.local = local;
	s.deny = deny;
	s.len = max(s.len, 1U);
	if (explore_is(op, EXPLORE_ATOMICS)) {
		s.len = max(s.len, WORD);
		s.own.skew &= ~(WORD - 1);
	}
	emit(g, &s);
	return n;
}

/* A key that is there already, or 0. */
static u32 find_key(struct generator *g, enum explore_end end, bool local)
{
	u32 first = explore_below(&g->mix, EXPLORE_KEYS), i, n;

	for (i = 0; i < EXPLORE_KEYS; i++) {
		n = (first + i) % EXPLORE_KEYS + 1;
		if (g->keys[end][n].valid && g->keys[end][n].local == local)
			return n;
	}
	return 0;
}

static bool wants_local_key(struct generator *g, enum explore_op op)
{
	if (op == EXPLORE_INV_SEND)
		return false;
	return !explore_is(op, EXPLORE_ONE_SIDED) || op == EXPLORE_INV_READ || chance(g, 4);
}

/* An atomic that went by a key of any alignment would mostly be a mistake. */
static void add_transfer(struct generator *g, enum explore_op op)
{
	bool needs_key = explore_is(op, NEEDS_KEY);
	bool local = wants_local_key(g, op), atomic = explore_is(op, EXPLORE_ATOMICS);
	u32 n = atomic ? 0 : find_key(g, g->server ^ !local, local);
	struct explore_step s;

	if (!n && (needs_key || (atomic && g->mix.weights[EXPLORE_REG_MR] && chance(g, 3))))
		n = make_key(g, g->server ^ !local, local, op, 0);
	draw(g, &s, op, g->server);
	if (n && (needs_key || atomic || chance(g, 11)))
		aim(g, &s, local, n);
	emit(g, &s);
}

/* Two requests of which the second needs the first to be over. */
static void add_pair(struct generator *g)
{
	struct explore_step first, second;
	bool keyed = chance(g, 3);
	enum explore_op op = EXPLORE_READ;

	if (!keyed)
		op = explore_draw_among(&g->mix, EXPLORE_ONE_SIDED & ~NEEDS_KEY);
	draw(g, &first, op, g->server);
	first.times = 1;
	first.chain = chance(g, 12);
	if (keyed) {
		aim(g, &first, true, make_key(g, g->server, true, EXPLORE_READ, 0));
		draw(g, &second, EXPLORE_LOCAL_INV, g->server);
		second.key = first.lkey;
	} else {
		op = explore_draw_among(&g->mix, EXPLORE_TRANSFERS & ~NEEDS_KEY);
		draw(g, &second, op, g->server);
		second.own = (struct explore_shape){ 1 };
		second.inlined = 0;
		second.same = explore_is(second.op, EXPLORE_ONE_SIDED) && chance(g, 8);
		second.relay = !second.same;
		if (!explore_is(second.op, EXPLORE_ATOMICS))
			second.len = first.len;
	}
	second.fence = explore_is(first.op, EXPLORE_FETCHES);
	emit(g, &first);
	emit(g, &second);
}

static enum explore_right right_of(enum explore_op op, bool local)
{
	if (local || explore_is(op, EXPLORE_WRITES))
		return EXPLORE_DENY_WRITE;
	return explore_is(op, EXPLORE_READS) ? EXPLORE_DENY_READ : EXPLORE_DENY_ATOMIC;
}

/* A request that its key does not allow. The key may have had other bounds and rights before. */
static void misuse_key(struct generator *g)
{
	enum { PAST, BEFORE, DENIED, ENDED, OLD, REBOUND, WAYS } way = explore_below(&g->mix, WAYS);
	u32 ops = EXPLORE_OP(WRITE) | EXPLORE_OP(READ) | (chance(g, 6) ? EXPLORE_TRANSFERS : 0);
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
		draw(g, &s, EXPLORE_REG_MR, end);
		s.key = n;
		emit(g, &s);
		return;
	}
	draw(g, &s, op, g->server);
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
	emit(g, &s);
}

/* A flawed receive is given its message. */
static void add_flaw(struct generator *g)
{
	u32 flaw = explore_between(&g->mix, 1, EXPLORE_FLAWS - 1);
	enum explore_op op = explore_draw_among(&g->mix, explore_ops_with_flaw(flaw) & ~NEEDS_KEY);
	struct explore_step s;

	if (op == EXPLORE_OPS)
		return;
	draw(g, &s, op, g->server);
	s.len = max(s.len, 1U);
	s.times = 1;
	s.flaw = flaw;
	s.own.dma = 0;
	s.own.mixed = 0;
	s.inlined = 0;
	s.relay = 0;
	s.slack = 0;
	emit(g, &s);
	if (op == EXPLORE_RECV) {
		draw(g, &s, EXPLORE_SEND, !g->server);
		s.len = max(s.len, 1U);
		emit(g, &s);
	}
}

static void doom(struct generator *g)
{
	g->qps[g->qp].doomed = g->qps[g->qp].doomed ?: explore_between(&g->mix, 1, 4);
}

static void add_mistake(struct generator *g)
{
	if (chance(g, 8))
		misuse_key(g);
	else
		add_flaw(g);
	doom(g);
}

/* Enough messages follow to reach it. */
static void add_limit(struct generator *g)
{
	struct explore_step s;

	if (!g->qps[g->qp].shared)
		return;
	draw(g, &s, EXPLORE_LIMIT, g->server);
	emit(g, &s);
	draw(g, &s, EXPLORE_SEND, !g->server);
	s.len %= SZ_1K;
	s.times = EXPLORE_ABOVE_LIMIT + EXPLORE_BELOW_LIMIT + 1;
	emit(g, &s);
}

static void add_step(struct generator *g, enum explore_op op)
{
	struct explore_step s;

	if (explore_is(op, EXPLORE_TRANSFERS)) {
		add_transfer(g, op);
	} else if (op == EXPLORE_REG_MR) {
		make_key(g, g->server, chance(g, 6), op, 0);
	} else if (op == EXPLORE_LIMIT) {
		add_limit(g);
	} else {
		draw(g, &s, op, g->server);
		if (op == EXPLORE_LOCAL_INV)
			s.key = explore_between(&g->mix, 1, EXPLORE_KEYS);
		if (op == EXPLORE_OPEN && g->mix.weights[EXPLORE_LIMIT])
			s.shared |= chance(g, 3);
		emit(g, &s);
	}
	if (explore_is(op, EXPLORE_ENDINGS))
		doom(g);
}

static void add_next(struct generator *g)
{
	struct qp_guess *qp = &g->qps[g->qp];

	if (!qp->open || (qp->doomed && !--qp->doomed))
		add_step(g, EXPLORE_OPEN);
	else if (!qp->doomed && chance(g, g->mix.mistakes))
		add_mistake(g);
	else if (chance(g, g->mix.pairs))
		add_pair(g);
	else
		add_step(g, explore_draw_op(&g->mix));
}

/* A connection is about to end anyway, so a mistake at the end costs nothing. */
static void fill(struct generator *g)
{
	u32 steps = explore_edgy(&g->mix, 6, 40), tries;
	bool ends_badly = chance(g, 12);

	g->program->nr = 0;
	for (tries = 0; tries < 2 * steps && g->program->nr < steps; tries++) {
		if (!chance(g, g->mix.stay)) {
			g->qp = explore_below(&g->mix, g->mix.qps);
			g->server = explore_below(&g->mix, EXPLORE_ENDS);
		}
		add_next(g);
	}
	for (g->qp = 0; ends_badly && g->qp < g->mix.qps; g->qp++) {
		if (g->qps[g->qp].doomed || !g->qps[g->qp].open)
			continue;
		if (chance(g, 8))
			add_step(g, EXPLORE_SYNC);
		add_mistake(g);
		for (tries = explore_below(&g->mix, 3); tries; tries--)
			add_step(g, explore_draw_op(&g->mix));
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
	struct generator g;

	do {
		g = (struct generator){ .program = program };
		explore_draw_mix(&g.mix, &m->terms, seed++);
		fill(&g);
		repair(m, program, text);
	} while (!program->nr);
}
