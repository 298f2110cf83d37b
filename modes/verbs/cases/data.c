// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* data.*: the right bytes arrive, and no others change. */
#include "modes/verbs/verbs.h"

#define SHORT_MOST	128
/* What some drivers copy into the header, by code of its own. */
#define TINY_MOST	32
#define NEAR		4
#define INLINE_WISH	SZ_1K
#define INLINE_SEGS	4
#define SOAK_MESSAGES	2048

static void opcode(struct verbs_trial *t)
{
	/* Alone, and then in a chain; of one packet, and of several. */
	VERBS_MOVE(t, .len = 200);
	verbs_finish(t);
	VERBS_MOVE(t, .len = 2 * t->terms.page + 301);
	VERBS_MOVE(t, .len = 3);
	VERBS_MOVE(t, .len = t->terms.page);
	/* These flags change a message's header, or its path through the driver. */
	if (verbs_is(t->op, VERBS_RECEIVED))
		VERBS_MOVE(t, .len = 1500, .flags = IB_SEND_SOLICITED);
	if (!verbs_is(t->op, VERBS_FETCHING))
		VERBS_MOVE(t, .len = 1500, .flags = IB_SEND_FENCE);
}

static void zero_alone(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < 4; i++) {
		VERBS_MOVE(t, .len = i == 1 ? 40 : 0, .slack = i == 2 ? 40 : 0);
		verbs_finish(t);
	}
}

/* The long ones keep the device busy, so that the empty ones must queue. */
static void zero_queued(struct verbs_trial *t)
{
	u32 i;

	for (i = 0; i < 4 * VERBS_BATCH; i++)
		VERBS_MOVE(t, .len = i % 4 == 0 ? SZ_16K + i : i % 4 == 3 ? 41 : 0);
}

static void lengths(struct verbs_trial *t)
{
	u32 len;

	for (len = 1; len <= SHORT_MOST; len++) {
		VERBS_MOVE(t, .len = len);
		VERBS_MOVE(t, .len = len, .slack = 9, .local.skew = 1, .remote.skew = 3);
	}
}

static void around(struct verbs_trial *t, u32 boundary)
{
	u32 page = t->terms.page, len;

	for (len = boundary - NEAR; len <= boundary + NEAR; len++) {
		VERBS_MOVE(t, .len = len, .local.edge = page, .remote.edge = page);
		VERBS_MOVE(t, .len = len, .slack = 5, .local.skew = 5, .remote.skew = 62);
	}
}

static void boundaries(struct verbs_trial *t)
{
	u32 size;

	/* Each MTU of InfiniBand, and then pages. */
	for (size = SZ_256; size <= 2 * t->terms.page; size *= 2) {
		around(t, size);
		around(t, 3 * size / 2);
	}
	/* What fits into a TCP segment on Ethernet, with any options. */
	for (size = 1380; t->terms.iwarp && size <= 1460; size++)
		VERBS_MOVE(t, .len = size);
}

static void alignment(struct verbs_trial *t)
{
	static const u32 lens[] = { 13, 150, 1100 };
	u32 i, skew;

	for (i = 0; i < ARRAY_SIZE(lens); i++) {
		for (skew = 0; skew < 64; skew++) {
			VERBS_MOVE(t, .len = lens[i], .local.skew = skew, .remote.skew = 63 - skew);
			VERBS_MOVE(t, .len = lens[i] + skew, .local.skew = skew / 8,
				   .remote.skew = skew % 8);
		}
	}
}

static void page_edge(struct verbs_trial *t)
{
	u32 len, before;

	for (len = 1; len <= TINY_MOST; len++)
		for (before = 1; before <= len; before++)
			VERBS_MOVE(t, .len = len, .local.edge = before,
				   .remote.edge = len + 1 - before);
	for (; len <= SHORT_MOST; len++)
		VERBS_MOVE(t, .len = len, .local.edge = 1 + verbs_random(t, len - 1),
			   .remote.edge = len / 2);
}

static void move_segments(struct verbs_trial *t, u32 local, u32 remote, bool unsignalled)
{
	u32 n = max(local, remote), i;
	const u32 lens[] = { n, n + 23, 700 + n, 3 * t->terms.page + verbs_random(t, 1000) };

	for (i = 0; i < ARRAY_SIZE(lens); i++)
		VERBS_MOVE(t, .len = lens[i], .slack = i % 2 * 300, .unsignalled = unsignalled,
			   .local = { .segs = local, .mixed = i == 2 },
			   .remote = { .segs = remote, .mixed = i == 2 });
}

static void gather(struct verbs_trial *t)
{
	u32 n;

	verbs_open_wide(t);
	for (n = 1; n <= t->terms.send_sge; n++)
		move_segments(t, n, 1, false);
}

static void scatter(struct verbs_trial *t)
{
	u32 n;

	verbs_open_wide(t);
	for (n = 1; t->op == IB_WR_RDMA_READ && n <= t->terms.read_sge; n++)
		move_segments(t, n, 1, false);
	for (n = 1; t->op == IB_WR_SEND && n <= t->terms.recv_sge; n++)
		move_segments(t, 1 + verbs_random(t, t->terms.send_sge), n, false);
}

/* The first segment crosses a page edge, so its page list is longer than most that follow. */
static void own_keys(struct verbs_trial *t)
{
	bool local = t->c->arg == VERBS_CLIENT || t->op == IB_WR_RDMA_READ;
	u32 most = local ? verbs_local_sge(t) : t->terms.recv_sge;
	struct verbs_layout layout = { .edge = 1, .own_keys = true };
	struct verbs_move how = {};
	u32 i;

	if (most < 2)
		verbs_skip(t, "the device takes only one segment there");
	verbs_open_wide(t);
	for (i = 0; i < VERBS_BATCH && verbs_ok(t); i++) {
		layout.segs = 2 + i % min(most - 1, 3U);
		how.len = 600 + 500 * i;
		*(local ? &how.local : &how.remote) = layout;
		verbs_move(t, &how);
	}
}

/* A driver may send what is unsignalled by another path, without copying it. */
static void unsignalled(struct verbs_trial *t)
{
	u32 most = verbs_local_sge(t), n;

	verbs_open_wide(t);
	for (n = 1; n <= min(most, 8U); n++) {
		move_segments(t, n, 1, true);
		VERBS_MOVE(t, .len = t->terms.page + n - 2, .local.skew = n - 1,
			   .unsignalled = true);
	}
}

/* Returns how much the client's queue pair takes inline. */
static u32 open_for_inline(struct verbs_trial *t)
{
	bool client = t->side == VERBS_CLIENT;
	u32 most = 0;

	verbs_open(t, &(struct verbs_setup) { .shape = {
		.send_sge	= client ? min_t(u32, t->terms.send_sge, INLINE_SEGS) : 1,
		.max_inline	= client ? INLINE_WISH : 0,
	} });
	if (verbs_ok(t))
		most = verbs_granted(t).max_inline_data;
	/* A card may need inline data to fit one packet. */
	if (!t->terms.iwarp)
		most = min(most, t->s->limits[KRPING_LIMIT_MTU]);
	most = min_t(u64, verbs_share(t, VERBS_CLIENT, most), INLINE_WISH);
	if (verbs_ok(t) && !most)
		verbs_skip(t, "the device takes no inline data");
	return most;
}

static void inline_data(struct verbs_trial *t)
{
	u32 most = open_for_inline(t), len;

	for (len = 1; len <= most; len += len < SHORT_MOST || len + 8 >= most ? 1 : 7)
		VERBS_MOVE(t, .len = len, .flags = IB_SEND_INLINE, .local.skew = len % 8);
}

static void inline_segments(struct verbs_trial *t)
{
	u32 most = open_for_inline(t), n, i;

	for (n = 1; n <= min_t(u32, t->terms.send_sge, INLINE_SEGS); n++)
		for (i = 0; i < 2 * VERBS_BATCH; i++)
			VERBS_MOVE(t, .len = i ? 1 + verbs_random(t, most) : most,
				   .flags = IB_SEND_INLINE, .local.segs = n);
}

/* A consumer may send inline whatever is short enough. */
static void inline_one(struct verbs_trial *t)
{
	u32 most = open_for_inline(t);

	VERBS_MOVE(t, .len = min(t->c->arg, most), .flags = IB_SEND_INLINE);
}

static void open_with_room(struct verbs_trial *t)
{
	verbs_equip(t, min_t(u32, t->s->limits[KRPING_LIMIT_MR_BYTES], SZ_512K), 0);
	verbs_open_wide(t);
}

static void large(struct verbs_trial *t)
{
	u32 most, len;

	open_with_room(t);
	most = t->arena.size - 4 * t->terms.page;
	for (len = SZ_16K; len < most; len *= 2) {
		VERBS_MOVE(t, .len = len - 1, .local.skew = 1);
		VERBS_MOVE(t, .len = len, .local.edge = t->terms.page,
			   .remote.edge = t->terms.page);
		VERBS_MOVE(t, .len = len + 1, .remote.skew = 7, .slack = 1);
	}
	VERBS_MOVE(t, .len = most,
		   .local.segs = t->op == IB_WR_RDMA_READ ? 1 : min(t->terms.send_sge, 3U));
}

static void reuse(struct verbs_trial *t)
{
	struct verbs_transfer *x;
	u32 i;

	for (i = 0; i < VERBS_BATCH; i++) {
		x = VERBS_MOVE(t, .len = i % 2 ? SZ_64K + i : 100);
		verbs_launch(t);
		verbs_succeeds(t, x->send);
		verbs_poison(t, x->local);
		verbs_land(t);
	}
}

/* Keep the server's device busy sending, so that what arrives there has to wait. */
static void stream_back(struct verbs_trial *t)
{
	struct verbs_sgl *source = verbs_source(t, VERBS_SERVER, SZ_32K, NULL);
	struct verbs_sgl *sink = verbs_sink(t, VERBS_CLIENT, SZ_32K, NULL, source);
	struct verbs_sgl *mark = verbs_sink(t, VERBS_SERVER, 8, NULL, NULL);
	u32 i;

	verbs_meet(t);
	for (i = 0; i < VERBS_DEPTH / 2; i++)
		verbs_add_send(t, VERBS_WR(IB_WR_RDMA_WRITE, .local = source, .remote = sink));
	/* Its answer shows that the WRITEs are in place. */
	verbs_send(t, VERBS_WR(IB_WR_RDMA_READ, .local = mark, .remote = sink, .len = 8));
}

static void reuse_unsignalled(struct verbs_trial *t)
{
	struct verbs_wr wrs[VERBS_BATCH / 2];
	u32 round, i;

	verbs_fence(t);
	for (round = 0; round < VERBS_BATCH && verbs_ok(t); round++) {
		for (i = 0; i < ARRAY_SIZE(wrs); i++) {
			verbs_pair(t, SZ_4K, &wrs[i]);
			wrs[i].unsignalled = true;
		}
		stream_back(t);
		for (i = 0; i < ARRAY_SIZE(wrs); i++) {
			verbs_add_send(t, &wrs[i]);
			verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_RDMA_WRITE)));
			verbs_poison(t, wrs[i].local);
		}
		verbs_await_idle(t, &t->link->sq);
		verbs_fence(t);
		for (i = 0; i < ARRAY_SIZE(wrs); i++)
			verbs_holds(t, wrs[i].remote, SZ_4K);
		verbs_wipe(t);
	}
}

static void soak(struct verbs_trial *t)
{
	u32 i;

	open_with_room(t);
	for (i = 1; i <= SOAK_MESSAGES && verbs_ok(t); i++) {
		u32 len = (i % 16 ? SZ_8K : SZ_64K) + verbs_random(t, SZ_8K);
		u32 skew = verbs_random(t, 64);

		VERBS_MOVE(t, .len = len, .local.skew = skew, .remote.skew = i % 64,
			   .unsignalled = i % 3);
	}
}

const struct verbs_case verbs_data[] = {
#include "lib/cases/data.h"
	{}
};
