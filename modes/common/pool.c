// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Buffers for many requests in flight. Both ends work out the same layout. */
#include "core/task/resource.h"
#include "modes/common/payload.h"
#include "modes/common/pool.h"

/* Two slices never share a cache line, which a non-coherent machine would not forgive. */
#define SLICE_ALIGN	256
/* Not PAGE_SIZE, which may differ at the peer. */
#define WIRE_PAGE	SZ_4K

static u32 in_page(const struct krping_opts *opts)
{
	return krping_given_or(opts->offset, 0);
}

/* The longest slice. */
u32 krping_slice_most(const struct krping_opts *opts, const u32 *limits)
{
	return krping_payload_most(opts, limits) - (in_page(opts) ? WIRE_PAGE : 0);
}

static void lay_out(struct krping_pool *pool, struct krping_session *s, u32 nr_slices, u32 len)
{
	bool by_page = in_page(&s->opts) || len > WIRE_PAGE / 2;
	u32 align = by_page ? WIRE_PAGE : max_t(u32, roundup_pow_of_two(len), SLICE_ALIGN);

	pool->nr_slices = nr_slices;
	pool->len = len;
	pool->stride = ALIGN(len + 2 * KRPING_GUARD_BYTES, align);
	pool->per_span = min((krping_slice_most(&s->opts, s->limits) - len) / pool->stride + 1,
			     nr_slices);
	pool->nr_spans = DIV_ROUND_UP(nr_slices, pool->per_span);
}

u64 krping_pool_cost(struct krping_session *s, u32 nr_slices, u32 len)
{
	struct krping_pool pool;

	if (!nr_slices)
		return 0;
	lay_out(&pool, s, nr_slices, len);
	return (u64)pool.stride * nr_slices + (u64)pool.nr_spans * PAGE_SIZE;
}

static int alloc_tables(struct krping_pool *pool, struct krping_worker *w)
{
	pool->slices = krping_alloc(w, array_size(pool->nr_slices, sizeof(*pool->slices)));
	pool->keys = krping_alloc(w, array3_size(pool->nr_spans, 2, sizeof(*pool->keys)));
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

static int create_span(struct krping_pool *pool, struct krping_session *s,
		       struct krping_conn *conn, u32 span, int access, bool dma_key)
{
	u32 first = span * pool->per_span, n = min(pool->per_span, pool->nr_slices - first), i;
	u32 start = PAGE_SIZE + in_page(&s->opts), len = (n - 1) * pool->stride + pool->len;
	enum krping_layout layout = s->opts.validate ? KRPING_SCATTERED : KRPING_PACKED;
	struct krping_worker *w = &s->worker;
	struct krping_slice slice = { NULL, start, pool->len, pool->guard };

	slice.buf = krping_buf_alloc(w, s->path.ib, start + len + KRPING_GUARD_BYTES,
				     dma_key ? KRPING_CONTIGUOUS : layout);
	if (!slice.buf)
		return krping_error(w);
	krping_buf_set(slice.buf, 0, pool->guard, slice.buf->size);
	krping_slice_use_dma_key(&slice, s->pd);
	if (!dma_key) {
		struct krping_mr *mr = krping_mr_alloc(w, s->pd, in_page(&s->opts) + len);

		if (!mr || !krping_mr_bind(w, mr, slice.buf, start, len, access))
			return krping_error(w);
		if (!conn->sq.slots)
			krping_chain_add(&pool->unposted, &mr->reg.wr);
		else if (krping_post_wait(conn, &mr->reg.wr, "a buffer to be registered"))
			return krping_error(w);
		krping_slice_use_mr(&slice, mr);
	}
	pool->keys[2 * span] = slice.addr;
	pool->keys[2 * span + 1] = slice.rkey;
	for (i = 0; i < n; i++) {
		pool->slices[first + i] = slice;
		slice.addr += pool->stride;
		slice.offset += pool->stride;
	}
	return 0;
}

/**
 * krping_pool_create() - allocate and register slices
 * @pool: filled in; it stays empty if @nr_slices is 0
 * @s: owns the memory
 * @conn: takes the registrations, and must be idle; NULL for the DMA key. If it is not
 *	tracked, they are left in @pool for the caller to post.
 * @nr_slices: how many
 * @len: the length of each, at most krping_slice_most()
 * @access: IB_ACCESS_* flags
 * @exposed: the peer will be told its keys
 *
 * Return: 0 or an errno.
 */
int krping_pool_create(struct krping_pool *pool, struct krping_session *s, struct krping_conn *conn,
		       u32 nr_slices, u32 len, int access, bool exposed)
{
	u32 span;
	int err;

	if (!nr_slices)
		return 0;
	lay_out(pool, s, nr_slices, len);
	/* Not that of the pool at the other end of a transfer. */
	pool->guard = 0xa0 | access << 1 | s->client;
	err = alloc_tables(pool, &s->worker);
	for (span = 0; span < pool->nr_spans && !err; span++)
		err = create_span(pool, s, conn, span, access,
				  !conn || by_dma_key(s, access, exposed));
	return err;
}

/*
 * Give the peer the keys of @mine, and put those of its own into @peers. Either pool
 * has @nr_slices of @len bytes, or is NULL if there is none.
 */
int krping_pool_swap(struct krping_session *s, struct krping_pool *mine, struct krping_pool *peers,
		     u32 nr_slices, u32 len)
{
	struct krping_pool unused;
	int err;
	u32 i;

	peers = peers ?: &unused;
	lay_out(peers, s, nr_slices, len);
	err = alloc_tables(peers, &s->worker);
	if (!err)
		err = krping_exchange(s, mine ? mine->keys : peers->keys, peers->keys,
				      2 * peers->nr_spans, "the peer's keys");
	for (i = 0; i < nr_slices && !err; i++) {
		const u64 *span = &peers->keys[2 * (i / peers->per_span)];

		peers->slices[i].addr = span[0] + i % peers->per_span * peers->stride;
		peers->slices[i].rkey = span[1];
	}
	return err;
}

int krping_pool_check_guards(struct krping_worker *w, const struct krping_pool *pool,
			     const char *name, u64 iteration)
{
	int err = 0;
	u32 i;

	for (i = 0; i < pool->nr_slices && !err; i++) {
		err = krping_slice_check(w, &pool->slices[i], 0, krping_noise(0), name, iteration);
		krping_progress(w);
	}
	return err;
}
