// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Buffers for many requests in flight. Both ends work out the same layout. */
#include "core/fabric/guard.h"
#include "core/task/resource.h"
#include "modes/common/payload.h"
#include "modes/common/pool.h"

/* Two cells never share a cache line, which a non-coherent machine would not forgive. */
#define CELL_ALIGN	256
/* Not PAGE_SIZE, which may differ at the peer. */
#define WIRE_PAGE	SZ_4K

static u32 in_page(const struct krping_opts *opts)
{
	return krping_given(opts->offset) ? opts->offset : 0;
}

/* The longest cell. */
u32 krping_cell_most(const struct krping_opts *opts, const u32 *limits)
{
	return krping_region_most(opts, limits) - (in_page(opts) ? WIRE_PAGE : 0);
}

static void lay_out(struct krping_area *area, struct krping_session *s, u32 nr_cells, u32 len)
{
	bool by_page = in_page(&s->opts) || len > WIRE_PAGE / 2;
	u32 align = by_page ? WIRE_PAGE : max_t(u32, roundup_pow_of_two(len), CELL_ALIGN);

	area->nr_cells = nr_cells;
	area->len = len;
	area->stride = ALIGN(len + 2 * KRPING_GUARD_BYTES, align);
	area->per_span = min((krping_cell_most(&s->opts, s->limits) - len) / area->stride + 1,
			     nr_cells);
	area->nr_spans = DIV_ROUND_UP(nr_cells, area->per_span);
}

u64 krping_area_cost(struct krping_session *s, u32 nr_cells, u32 len)
{
	struct krping_area area;

	if (!nr_cells)
		return 0;
	lay_out(&area, s, nr_cells, len);
	return (u64)area.stride * nr_cells + (u64)area.nr_spans * PAGE_SIZE;
}

static int alloc_tables(struct krping_area *area, struct krping_worker *w)
{
	area->cells = krping_alloc(w, array_size(area->nr_cells, sizeof(*area->cells)));
	area->keys = krping_alloc(w, array3_size(area->nr_spans, 2, sizeof(*area->keys)));
	return krping_error(w);
}

/* As in modes/common/payload.c: a key that iWARP sends to the peer must be a registered one. */
static bool by_dma_key(struct krping_session *s, int access, bool exposed)
{
	if (exposed)
		return s->opts.mem_mode == KRPING_MEM_DMA && !(access & IB_ACCESS_REMOTE_ATOMIC) &&
		       (s->pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY);
	return s->opts.local_dma_lkey && !(access & IB_ACCESS_REMOTE_WRITE);
}

static int create_span(struct krping_area *area, struct krping_session *s,
		       struct krping_conn *conn, u32 span, int access, bool dma_key)
{
	u32 first = span * area->per_span, n = min(area->per_span, area->nr_cells - first), i;
	u32 start = PAGE_SIZE + in_page(&s->opts), len = (n - 1) * area->stride + area->len;
	enum krping_layout layout = s->opts.validate ? KRPING_SCATTERED : KRPING_PACKED;
	struct krping_worker *w = &s->worker;
	u32 lkey = s->pd->local_dma_lkey, rkey = s->pd->unsafe_global_rkey;
	struct krping_buf *buf;
	u64 addr;

	buf = krping_buf_alloc(w, s->path.ib, start + len + KRPING_GUARD_BYTES,
			       dma_key ? KRPING_CONTIGUOUS : layout);
	if (!buf)
		return krping_error(w);
	krping_buf_set(buf, 0, area->guard, buf->size);
	addr = krping_buf_dma(buf, start);
	if (!dma_key) {
		struct krping_mr *mr = krping_mr_alloc(w, s->pd, in_page(&s->opts) + len);
		struct ib_send_wr *reg = mr ? krping_mr_bind(w, mr, buf, start, len, access) : NULL;

		if (!reg || krping_post_wait(conn, reg, "a buffer to be registered"))
			return krping_error(w);
		addr = mr->ib->iova;
		lkey = mr->ib->lkey;
		rkey = mr->ib->rkey;
	}
	area->keys[2 * span] = addr;
	area->keys[2 * span + 1] = rkey;
	for (i = 0; i < n; i++)
		area->cells[first + i] = (struct krping_cell) {
			addr + i * area->stride, lkey, start + i * area->stride, buf
		};
	return 0;
}

/**
 * krping_area_create() - allocate and register cells
 * @area: filled in; it stays empty if @nr_cells is 0
 * @s: owns the memory
 * @conn: takes the registrations, and must be idle; NULL for the DMA key
 * @nr_cells: how many
 * @len: the length of each, at most krping_cell_most()
 * @access: IB_ACCESS_* flags
 * @exposed: the peer will be told its keys
 *
 * Return: 0 or an errno.
 */
int krping_area_create(struct krping_area *area, struct krping_session *s, struct krping_conn *conn,
		       u32 nr_cells, u32 len, int access, bool exposed)
{
	u32 span;
	int err;

	if (!nr_cells)
		return 0;
	lay_out(area, s, nr_cells, len);
	/* Not that of the area at the other end of a transfer. */
	area->guard = 0xa0 | access << 1 | s->client;
	err = alloc_tables(area, &s->worker);
	for (span = 0; span < area->nr_spans && !err; span++)
		err = create_span(area, s, conn, span, access,
				  !conn || by_dma_key(s, access, exposed));
	return err;
}

/*
 * Give the peer the keys of @mine, and put those of its own into @peers. Either area
 * has @nr_cells of @len bytes, or is NULL if there is none.
 */
int krping_area_swap(struct krping_session *s, struct krping_area *mine, struct krping_area *peers,
		     u32 nr_cells, u32 len)
{
	struct krping_area unused;
	int err;
	u32 i;

	peers = peers ?: &unused;
	lay_out(peers, s, nr_cells, len);
	err = alloc_tables(peers, &s->worker) ?:
	      krping_exchange(s, mine ? mine->keys : peers->keys, peers->keys, 2 * peers->nr_spans,
			      "the peer's keys");
	for (i = 0; i < nr_cells && !err; i++) {
		const u64 *span = &peers->keys[2 * (i / peers->per_span)];

		peers->cells[i].addr = span[0] + i % peers->per_span * peers->stride;
		peers->cells[i].key = span[1];
	}
	return err;
}

/* Write the noise of @key; or with @spoil, what differs from it in every bit. */
void krping_cell_fill(const struct krping_cell *cell, u32 len, u64 key, bool spoil)
{
	struct krping_pattern pattern = krping_noise(key);

	pattern.inverted = spoil;
	krping_buf_fill(cell->buf, cell->offset, &pattern, 0, len);
}

static int check(struct krping_worker *w, const struct krping_area *area,
		 const struct krping_cell *cell, const struct krping_pattern *pattern, u32 len,
		 const char *name, u64 iteration)
{
	struct krping_guarded room = { cell->buf, cell->offset, area->len, area->guard };

	return krping_check_guarded(w, room, pattern, 0, len, name, iteration);
}

/* @cell must hold @len bytes of the noise of @key. */
int krping_cell_check(struct krping_worker *w, const struct krping_area *area,
		      const struct krping_cell *cell, u32 len, u64 key, const char *name,
		      u64 iteration)
{
	struct krping_pattern pattern = krping_noise(key);

	return check(w, area, cell, &pattern, len, name, iteration);
}

int krping_area_check_guards(struct krping_worker *w, const struct krping_area *area,
			     const char *name, u64 iteration)
{
	int err = 0;
	u32 i;

	for (i = 0; i < area->nr_cells && !err; i++) {
		err = check(w, area, &area->cells[i], NULL, 0, name, iteration);
		krping_progress(w);
	}
	return err;
}
