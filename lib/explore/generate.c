// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Random programs. Each has a mix of its own, from which most steps and attributes are missing
 * altogether, so that the others meet more often than they would by chance (swarm testing).
 */
#include "lib/explore/fit.h"
#include "lib/explore/generate.h"
#include "lib/explore/plan.h"
#include "lib/pattern.h"

#define MOST_ATTRS	64
#define ODDS		16	/* a chance is so many in this */

/* Roughly what the steps so far have left. The model has the last word. */
struct key_guess {
	bool made, valid, local;
	u32 len;
};

struct generator {
	const struct explore_terms *terms;
	struct explore_program *program;
	u64 seed, draws;
	u8 weights[EXPLORE_OPS], chances[MOST_ATTRS];
	u32 qps, longest, mistakes;	/* the last is a chance too */
	u32 qp, server, stay;
	struct key_guess keys[EXPLORE_ENDS][EXPLORE_KEYS + 1];
	bool open[EXPLORE_QPS];
	u32 doomed[EXPLORE_QPS];	/* steps until it is opened again */
	u32 spare[EXPLORE_QPS][EXPLORE_ENDS], spare_len[EXPLORE_QPS][EXPLORE_ENDS];
};

static u32 below(struct generator *g, u32 n)
{
	return (u32)krping_mix(g->seed, g->draws++) % n;
}

static u32 between(struct generator *g, u32 least, u32 most)
{
	return least + below(g, most - least + 1);
}

static bool chance(struct generator *g, u32 in_odds)
{
	return below(g, ODDS) < in_odds;
}

/* Often an end of the range, or next to a power of two. */
static u32 edgy(struct generator *g, u32 least, u32 most)
{
	u32 value, bits = 1;

	while (most >> bits)
		bits++;
	switch (below(g, 8)) {
	case 0:
		return least;
	case 1:
		return most;
	case 2:
	case 3:
	case 4:
		value = BIT(below(g, bits));
		value += below(g, 3) - 1;
		break;
	case 5:
	case 6:
		value = below(g, BIT(between(g, 1, bits)));
		break;
	default:
		value = below(g, most + 1);
	}
	return min(max(value, least), most);
}

static u32 pick_len(struct generator *g)
{
	u32 len;

	if (g->longest < SZ_1K || !chance(g, 3))
		return edgy(g, !chance(g, 8), g->longest);
	len = between(g, 1, g->longest / 256) * 256;
	return len + below(g, 3) - 1;
}

/* Odd, or so that a page edge falls near the buffer's start, its end or anywhere in it. */
static u32 pick_skew(struct generator *g, const struct explore_step *step)
{
	u32 skew = between(g, 1, 15);

	if (chance(g, 4))
		skew = EXPLORE_PAGE - skew;
	else if (chance(g, 5))
		skew = below(g, 8) - step->len;
	else if (chance(g, 8))
		skew = EXPLORE_PAGE - below(g, step->len + 1);
	skew %= EXPLORE_PAGE;
	return explore_is(step->op, EXPLORE_ATOMICS) ? skew & ~7 : skew;
}

static u32 pick_value(struct generator *g, const struct explore_step *s,
		      const struct explore_attr *attr)
{
	const u32 *field = explore_field(s, attr);

	if (field == &s->own.skew || field == &s->peer.skew)
		return pick_skew(g, s);
	if (field == &s->own.sge)
		return edgy(g, 1, min(explore_most_sge(g->terms, s->op), attr->most));
	if (field == &s->peer.sge)
		return edgy(g, 1, min(g->terms->recv_sge, attr->most));
	if (field == &s->times)
		return edgy(g, 2, max(min_t(u32, 40, SZ_64K / (s->len + 512)), 2U));
	if (field == &s->psn)
		return (chance(g, 12) ? BIT(24) : BIT(23)) - edgy(g, 1, 64);
	if (field == &s->mtu)
		return 256 << below(g, 3);
	if (field == &s->ack_timeout)
		return between(g, 1, 12);
	if (field == &s->ms)
		return edgy(g, 1, 8);
	if (field == &s->offset)
		return below(g, s->own.skew + 1);
	return edgy(g, max(attr->least, 1U), attr->most);
}

/* These depend on what has gone before, and are not left to their chances alone. */
static bool is_steered(const struct explore_step *s, const u32 *field)
{
	return field == &s->qp || field == &s->server || field == &s->key || field == &s->len ||
	       field == &s->lkey || field == &s->rkey || field == &s->at || field == &s->flaw ||
	       field == &s->deny || field == &s->local;
}

static void pick_attrs(struct generator *g, struct explore_step *s)
{
	const struct explore_attr *attr;

	for (attr = explore_attrs; attr->name; attr++)
		if (explore_is(s->op, attr->ops) && !is_steered(s, explore_field(s, attr)) &&
		    chance(g, g->chances[attr - explore_attrs]))
			*explore_field(s, attr) = pick_value(g, s, attr);
	if (s->inlined && s->len > g->terms->max_inline)
		s->len = edgy(g, 0, g->terms->max_inline);
	s->by_hand |= s->psn || s->mtu || s->ack_timeout || s->deaf;
}

/* Returns its number, or 0. */
static u32 find_key(struct generator *g, enum explore_end end, bool local, bool valid)
{
	u32 first = below(g, EXPLORE_KEYS), i, n;

	for (i = 0; i < EXPLORE_KEYS; i++) {
		n = (first + i) % EXPLORE_KEYS + 1;
		if (g->keys[end][n].made && g->keys[end][n].valid == valid &&
		    g->keys[end][n].local == local)
			return n;
	}
	return 0;
}

/* At the key's start, up to its end, or anywhere; or, if @wrong, just past its end. */
static void aim(struct generator *g, struct explore_step *s, const struct key_guess *key, bool wrong)
{
	bool atomic = explore_is(s->op, EXPLORE_ATOMICS);
	u32 room;

	if (!atomic)
		s->len = chance(g, 3) ? key->len : min(s->len, key->len);
	room = key->len - min(s->len, key->len);
	s->at = edgy(g, 0, room);
	if (wrong)
		s->at = room + (atomic ? 7 : 1);
	if (atomic)
		s->at &= ~7;
	s->relay = 0;
	s->same = 0;
}

/* Returns whether the step is now illegal. */
static bool pick_key(struct generator *g, struct explore_step *s, bool wrong)
{
	bool own = !explore_is(s->op, EXPLORE_ONE_SIDED) || s->op == EXPLORE_INV_READ ||
		   chance(g, 5);
	enum explore_end end = s->server ^ !own;
	u32 n = wrong && chance(g, 8) ? find_key(g, end, own, false) : 0;
	bool stale = n;

	if (s->op == EXPLORE_INV_SEND) {
		s->rkey = find_key(g, !s->server, false, true);
		g->keys[!s->server][s->rkey].valid = false;
		return false;
	}
	n = n ?: find_key(g, end, own, true);
	if (!n || (!stale && s->op != EXPLORE_INV_READ && chance(g, 5)))
		return false;
	*(own ? &s->lkey : &s->rkey) = n;
	wrong = wrong && !stale && chance(g, 10);
	aim(g, s, &g->keys[end][n], wrong);
	if (wrong && chance(g, 6)) {
		s->at = 0;
		s->flaw = EXPLORE_FLAW_BEFORE;
	}
	g->keys[end][n].valid &= s->op != EXPLORE_INV_READ;
	return stale || wrong;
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

static bool pick_flaw(struct generator *g, struct explore_step *s)
{
	u32 tries;

	for (tries = 0; tries < 4 && !s->flaw; tries++) {
		s->flaw = between(g, 1, EXPLORE_FLAWS - 1);
		make_fit(g->terms, s);
	}
	return s->flaw && s->flaw != EXPLORE_FLAW_SEGMENTS;
}

static bool pick_transfer(struct generator *g, struct explore_step *s)
{
	bool wrong = chance(g, g->mistakes), illegal = false;
	u32 *spare = &g->spare[s->qp][s->server ^ (s->op != EXPLORE_RECV)];
	u32 *spare_len = &g->spare_len[s->qp][s->server ^ (s->op != EXPLORE_RECV)];

	if (s->op != EXPLORE_RECV)
		illegal = pick_key(g, s, wrong);
	if (wrong && !illegal)
		illegal = pick_flaw(g, s);
	if (wrong)
		s->times = 1;
	if (s->op == EXPLORE_RECV) {
		*spare_len = *spare ? min(*spare_len, s->len) : s->len;
		*spare += s->times;
		return false;
	}
	if (*spare && explore_is(s->op, EXPLORE_SENDS))
		s->len = min(s->len, *spare_len);
	if (explore_is(s->op, EXPLORE_MESSAGES))
		*spare -= min(*spare, s->times);
	return illegal;
}

static bool pick_key_op(struct generator *g, struct explore_step *s)
{
	bool wrong = chance(g, g->mistakes), registers = s->op == EXPLORE_REG_MR;
	struct key_guess *key;

	s->key = between(g, 1, EXPLORE_KEYS);
	key = &g->keys[s->server][s->key];
	if (registers && key->valid && !wrong)
		explore_step_init(s, EXPLORE_LOCAL_INV);
	s->qp = g->qp;
	s->server = g->server;
	s->key = key - g->keys[s->server];
	if (s->op == EXPLORE_LOCAL_INV) {
		key->valid = false;
		return false;
	}
	wrong = key->valid;
	s->len = max(s->len, 1U);
	s->local = chance(g, 6);
	if (g->mistakes && chance(g, 4))
		s->deny = s->local ? EXPLORE_DENY_WRITE : between(g, 1, EXPLORE_DENY_ATOMIC);
	*key = (struct key_guess){ true, true, s->local, s->len };
	return wrong;
}

static enum explore_op pick_op(struct generator *g)
{
	u32 total = 0, op, n;

	for (op = 0; op < EXPLORE_OPS; op++)
		total += g->weights[op];
	n = below(g, total);
	for (op = 0; n >= g->weights[op]; op++)
		n -= g->weights[op];
	return op;
}

static void add_step(struct generator *g, enum explore_op op)
{
	struct explore_step *s = &g->program->steps[g->program->nr];
	bool ends = explore_is(op, EXPLORE_ENDINGS);

	explore_step_init(s, op);
	if (op != EXPLORE_SYNC && op != EXPLORE_PAUSE) {
		s->qp = g->qp;
		s->server = g->server && op != EXPLORE_OPEN;
	}
	if (explore_is(op, explore_attr_of(s, &s->len)->ops))
		s->len = pick_len(g);
	pick_attrs(g, s);
	if (explore_is(op, EXPLORE_KEY_OPS))
		ends = pick_key_op(g, s);
	else if (explore_is(op, EXPLORE_POSTS))
		ends = pick_transfer(g, s);
	if (!make_fit(g->terms, s))
		return;
	g->program->nr++;
	if (ends && !g->doomed[g->qp])
		g->doomed[g->qp] = between(g, 1, 4);
	if (op == EXPLORE_OPEN) {
		g->open[g->qp] = true;
		g->spare[g->qp][EXPLORE_CLIENT] = 0;
		g->spare[g->qp][EXPLORE_SERVER] = 0;
	}
}

static void pick_weights(struct generator *g)
{
	static const u8 usual[EXPLORE_OPS] = {
		[EXPLORE_SEND] = 8, [EXPLORE_IMM_SEND] = 4, [EXPLORE_INV_SEND] = 4,
		[EXPLORE_WRITE] = 8, [EXPLORE_IMM_WRITE] = 4, [EXPLORE_READ] = 8,
		[EXPLORE_INV_READ] = 4, [EXPLORE_ADD] = 4, [EXPLORE_SWAP] = 4, [EXPLORE_REG_MR] = 6,
		[EXPLORE_LOCAL_INV] = 2, [EXPLORE_RECV] = 3, [EXPLORE_SYNC] = 3, [EXPLORE_PAUSE] = 1,
		[EXPLORE_ARM] = 3, [EXPLORE_QUERY] = 1, [EXPLORE_RESIZE] = 1, [EXPLORE_LIMIT] = 1,
		[EXPLORE_BREAK] = 1, [EXPLORE_DISCONNECT] = 1, [EXPLORE_DESTROY] = 1,
	};
	bool endings = chance(g, 5);
	u32 op;

	for (op = 0; op < EXPLORE_OPS; op++)
		if (explore_is(op, g->terms->ops) && chance(g, 8) &&
		    (endings || !explore_is(op, EXPLORE_ENDINGS)))
			g->weights[op] = usual[op] * between(g, 1, 3);
	op = chance(g, 8) ? EXPLORE_SEND : EXPLORE_WRITE;
	g->weights[op] = max_t(u8, g->weights[op], 2);
}

static void pick_mix(struct generator *g)
{
	static const u32 longest[] = { 20, 130, 130, 1100, 1100, 4200, 9000, 40000 };
	static const u8 chances[] = { 2, 6, 14 };
	u32 i;

	pick_weights(g);
	for (i = 0; explore_attrs[i].name; i++)
		if (chance(g, 5))
			g->chances[i] = chances[below(g, ARRAY_SIZE(chances))];
	g->qps = chance(g, 10) ? 1 : between(g, 2, EXPLORE_QPS - 1);
	g->longest = longest[below(g, ARRAY_SIZE(longest))];
	g->mistakes = chance(g, 6) ? between(g, 1, 2) : 0;
	g->stay = between(g, 8, ODDS);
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

static void fill(struct generator *g)
{
	u32 steps = edgy(g, 8, 48), tries;

	g->program->nr = 0;
	for (tries = 0; tries < 2 * steps && g->program->nr < steps; tries++) {
		if (!chance(g, g->stay)) {
			g->qp = below(g, g->qps);
			g->server = below(g, EXPLORE_ENDS);
		}
		if (!g->open[g->qp] || (g->doomed[g->qp] && !--g->doomed[g->qp]))
			add_step(g, EXPLORE_OPEN);
		else
			add_step(g, pick_op(g));
	}
}

/* Make a program that can run on @m's terms, and its @text. It depends on those and @seed alone. */
void explore_generate(struct explore_model *m, u64 seed, struct explore_program *program,
		      char *text)
{
	struct generator g;

	do {
		g = (struct generator){ &m->terms, program, seed++ };
		pick_mix(&g);
		fill(&g);
		repair(m, program, text);
	} while (!program->nr);
}
