// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The first steps of some programs. Each theme opens a connection in a way that its steps need,
 * and that chance alone would hardly ever bring together with them. Random steps follow.
 */
#include "lib/explore/theme.h"

#define DEEPEST		128U
#define KEYLESS		(EXPLORE_TRANSFERS & ~(EXPLORE_OP(INV_SEND) | EXPLORE_OP(INV_READ)))

static u32 between(struct explore_writer *g, u32 least, u32 most)
{
	return explore_between(&g->mix, least, most);
}

static bool chance(struct explore_writer *g, u32 in_odds)
{
	return explore_chance(&g->mix, in_odds);
}

/* A connection that does not give up, and has queues of its own. */
static void sketch_open(struct explore_writer *g, struct explore_step *s)
{
	explore_sketch(g, s, EXPLORE_OPEN, false);
	s->ack_timeout = 0;
	s->deaf = 0;
	s->shared = 0;
	s->join = 0;
}

/* Its completions stay in their queue until something waits for them. */
static void open_lazily(struct explore_writer *g, struct explore_step *s)
{
	sketch_open(g, s);
	s->lazy = 1;
	s->context = 0;
	explore_emit(g, s);
}

/* One of @ops, which needs nothing of the steps before it. */
static void sketch_among(struct explore_writer *g, struct explore_step *s, u32 ops)
{
	explore_sketch(g, s, explore_draw_among(&g->mix, ops), g->server);
	s->times = 1;
	s->relay = 0;
	s->same = 0;
	s->late = 0;
}

static void add_plain(struct explore_writer *g, struct explore_step *s, enum explore_op op)
{
	explore_step_init(s, op);
	explore_emit(g, s);
}

/* A fault may hide at a single length, so runs of them go by a byte at a time. */
static void sweep(struct explore_writer *g, struct explore_step *s)
{
	static const u8 ops[] = { EXPLORE_SEND, EXPLORE_WRITE, EXPLORE_READ };
	u32 n, longest = chance(g, 14) ? SZ_1K : SZ_4K;

	sketch_open(g, s);
	s->depth = min(DEEPEST, g->mix.terms->depth);
	s->shared = chance(g, 3);
	explore_emit(g, s);
	for (n = longest == SZ_1K ? 2 : 1; n; n--) {
		explore_step_init(s, ops[explore_below(&g->mix, ARRAY_SIZE(ops))]);
		s->server = g->server;
		s->len = explore_below(&g->mix, longest);
		s->times = between(g, 96, DEEPEST) * SZ_1K / longest;
		s->grow = 1;
		s->own.skew = explore_below(&g->mix, 8);
		s->own.dma = n == 1 && s->len < SZ_512 && chance(g, 4);
		s->chain = chance(g, 12);
		s->unsignalled = chance(g, 4);
		explore_emit(g, s);
	}
	add_plain(g, s, EXPLORE_SYNC);
}

/* The ring of a shared queue goes round, and is resized with receives in it. */
static void churn(struct explore_writer *g, struct explore_step *s)
{
	static const u8 ops[] = { EXPLORE_SEND, EXPLORE_RECV, EXPLORE_RESIZE, EXPLORE_SEND };
	u32 n;

	sketch_open(g, s);
	s->shared = 1;
	s->depth = min(chance(g, 8) ? DEEPEST : 16, g->mix.terms->depth);
	explore_emit(g, s);
	for (n = 0; n < ARRAY_SIZE(ops); n++) {
		explore_step_init(s, ops[n]);
		s->server = g->server ^ (s->op != EXPLORE_SEND);
		if (s->op == EXPLORE_RESIZE)
			s->shared = 1;
		else
			s->times = n ? between(g, 16, 24) : between(g, 32, DEEPEST);
		explore_emit(g, s);
		if (!n)
			add_plain(g, s, EXPLORE_SYNC);
	}
}

static void datagrams(struct explore_writer *g, struct explore_step *s)
{
	u32 n, mtu = g->mix.terms->mtu;

	g->qp = EXPLORE_QPS - 1;
	sketch_open(g, s);
	s->datagram = 1;
	s->by_hand = 0;
	s->reads = 0;
	explore_emit(g, s);
	for (n = between(g, 3, 10); n; n--) {
		g->server ^= chance(g, 6);
		sketch_among(g, s, EXPLORE_DATAGRAMS);
		s->len = chance(g, 3) ? mtu - explore_below(&g->mix, 2) : min(s->len, mtu);
		s->ah = chance(g, 8) ? between(g, EXPLORE_AH_REPLY, EXPLORE_AH_CLASS) : 0;
		s->flaw = chance(g, 2) ? EXPLORE_FLAW_QKEY : 0;
		explore_emit(g, s);
	}
	g->qp = 0;
}

static void duplicates(struct explore_writer *g, struct explore_step *s)
{
	u32 rounds, n, back;

	sketch_open(g, s);
	s->by_hand = 1;
	s->mtu = min(256U << explore_below(&g->mix, 3), g->mix.terms->mtu);
	s->depth = chance(g, 6) ? between(g, 2, 7) : s->depth;
	explore_emit(g, s);
	for (rounds = between(g, 1, 3); rounds; rounds--) {
		back = between(g, 1, 3);
		for (n = back; n; n--) {
			sketch_among(g, s, KEYLESS);
			s->len %= SZ_2K;
			explore_emit(g, s);
		}
		/* The reset drops such a receive, and a duplicate must not take it. */
		explore_step_init(s, EXPLORE_RECV);
		s->server = chance(g, 8);
		s->len = g->mix.longest;
		explore_emit(g, s);
		explore_step_init(s, EXPLORE_RESET);
		s->server = g->server;
		s->back = chance(g, 13) ? back : 0;
		explore_emit(g, s);
	}
}

/* Each late message uses up retries, which its success must give back. The last may get none. */
static void not_ready(struct explore_writer *g, struct explore_step *s)
{
	u32 n = chance(g, 8) ? between(g, 3, 5) : 0;

	sketch_open(g, s);
	s->by_hand = 1;
	s->rnr_retry = between(g, 1, 3);
	s->rnr_timer = between(g, 18, 22);
	explore_emit(g, s);
	for (; n; n--) {
		sketch_among(g, s, KEYLESS & EXPLORE_MESSAGES);
		s->late = 1;
		s->chain = 0;
		explore_emit(g, s);
		add_plain(g, s, EXPLORE_PAUSE);
		add_plain(g, s, EXPLORE_SYNC);
	}
	sketch_among(g, s, KEYLESS & EXPLORE_MESSAGES);
	s->len = max(s->len, 1U);
	s->flaw = EXPLORE_FLAW_UNRECEIVED;
	explore_emit(g, s);
	explore_doom(g);
}

static void no_answer(struct explore_writer *g, struct explore_step *s)
{
	sketch_open(g, s);
	s->by_hand = 1;
	s->ack_timeout = between(g, 11, 13);
	s->retry = between(g, 1, 2);
	explore_emit(g, s);
	sketch_among(g, s, chance(g, 5) ? EXPLORE_OP(READ) : KEYLESS);
	s->len = max(s->len, 1U);
	s->flaw = EXPLORE_FLAW_UNANSWERED;
	explore_emit(g, s);
	explore_doom(g);
}

/* A ring of 2^n slots has room for one request fewer, so such a queue is really full. */
static void handlers(struct explore_writer *g, struct explore_step *s)
{
	u32 depth = BIT(between(g, 2, 4)) - chance(g, 10), n;

	sketch_open(g, s);
	s->context = chance(g, 12) ? EXPLORE_SOFTIRQ : EXPLORE_WORKQUEUE;
	s->lazy = 0;
	s->depth = depth;
	explore_emit(g, s);
	for (n = between(g, 1, 3); n; n--) {
		sketch_among(g, s, explore_attr_of(s, &s->refill)->ops);
		s->refill = chance(g, 6) ? 1 : chance(g, 12) ? depth : between(g, 1, depth);
		s->times = s->refill + between(g, 1, 16);
		s->len = min_t(u32, s->len, SZ_2K);
		s->unsignalled = 0;
		s->inlined = 0;
		s->chain = 0;
		explore_emit(g, s);
	}
}

/* A queue is armed again and again, with and without a completion in it. */
static void arming(struct explore_writer *g, struct explore_step *s)
{
	u32 n;

	open_lazily(g, s);
	for (n = between(g, 6, 14); n; n--) {
		if (chance(g, 9)) {
			explore_sketch(g, s, EXPLORE_ARM, !g->server);
			s->missed = chance(g, 8);
		} else {
			sketch_among(g, s, KEYLESS & EXPLORE_MESSAGES);
		}
		s->solicited = chance(g, 5);
		explore_emit(g, s);
	}
}

static void handshake(struct explore_writer *g, struct explore_step *s)
{
	sketch_open(g, s);
	s->by_hand = 0;
	s->data = explore_edgy(&g->mix, 0, EXPLORE_DATA_MOST);
	s->rejected = chance(g, 10) ? explore_edgy(&g->mix, 1, EXPLORE_REJECT_MOST) : 0;
	s->one_way = chance(g, 5);
	explore_emit(g, s);
}

/* Completions wait in a queue while other objects come and go. */
static void objects(struct explore_writer *g, struct explore_step *s)
{
	u32 n;

	open_lazily(g, s);
	for (n = between(g, 2, 5); n; n--) {
		sketch_among(g, s, KEYLESS & EXPLORE_MESSAGES);
		explore_emit(g, s);
		explore_step_init(s, EXPLORE_CREATE);
		s->server = !g->server;
		s->of = chance(g, 3) ? EXPLORE_A_RQ : between(g, 0, EXPLORE_A_MR);
		s->size = between(g, 0, EXPLORE_PAST);
		s->entries = s->size ? s->entries : explore_edgy(&g->mix, 1, 300);
		explore_emit(g, s);
	}
}

void explore_add_theme(struct explore_writer *g)
{
	const struct explore_terms *terms = g->mix.terms;
	const struct {
		void (*add)(struct explore_writer *g, struct explore_step *s);
		u32 in_128;
	} themes[] = {
		{ sweep, 36 },
		{ churn, terms->srq_sge ? 3 : 0 },
		{ datagrams, terms->datagrams ? 4 : 0 },
		{ duplicates, terms->iwarp ? 0 : 7 },
		{ not_ready, terms->iwarp ? 0 : 4 },
		{ no_answer, terms->iwarp ? 0 : 3 },
		{ handlers, 5 },
		{ arming, 5 },
		{ handshake, 6 },
		{ objects, 7 },
	};
	u32 n = explore_below(&g->mix, 128), i;
	struct explore_step s;

	g->server = chance(g, 4);
	for (i = 0; i < ARRAY_SIZE(themes) && n >= themes[i].in_128; i++)
		n -= themes[i].in_128;
	if (i < ARRAY_SIZE(themes))
		themes[i].add(g, &s);
}
