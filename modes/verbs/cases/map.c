// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* map.*: every way to hand a scatterlist to ib_map_mr_sg(), as a local and as a remote key. */
#include <rdma/mr_pool.h>

#include "modes/common/mapping.h"
#include "modes/verbs/memory.h"

#define LONG_LEN	(20 * SZ_4K + 123)
#define SLAB_LEN	5000
#define LARGEST_PAGE	SZ_2M
#define POOL_MRS	4

/* A list that is being registered, as much at a time as the driver takes. */
struct mapping {
	struct verbs_memory *m;
	struct krping_mr *mr;
	u32 page_size;
	bool in_pieces;		/* the list is too long for the memory region */
	bool zero_based;
};

static int access_for(struct verbs_trial *t)
{
	if (t->c->arg == VERBS_CLIENT)
		return t->op == IB_WR_RDMA_READ ? verbs_sink_access(t) : 0;
	if (t->op == IB_WR_RDMA_READ)
		return IB_ACCESS_REMOTE_READ;
	return IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE;
}

/* Map what follows the first @done bytes of the payload. Returns how much that was. */
static u32 map_next(struct verbs_trial *t, struct mapping *map, u32 done)
{
	struct krping_sg_list list = {
		map->m->sgt.sgl, map->m->mapped, map->m->how.skip + done, map->page_size,
		map->in_pieces,
	};

	for (; list.offset >= sg_dma_len(list.sg); list.sg = sg_next(list.sg), list.n--)
		list.offset -= sg_dma_len(list.sg);
	return krping_map_list(t->w, map->mr, &list);
}

static void end_key(struct verbs_trial *t, struct krping_mr *mr)
{
	if (!t->s->limits[KRPING_LIMIT_LOCAL_INV])
		krping_mr_replace(t->w, mr);
	else
		verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_LOCAL_INV, .side = t->side,
							 .word = mr->ib->rkey)));
}

/* Returns how many bytes one registration has moved. */
static u32 move_part(struct verbs_trial *t, struct mapping *map, u32 done)
{
	struct verbs_sgl *view = &map->m->view, *other = map->m->other;
	/* A driver may send what is unsignalled by reference, which not all memory allows. */
	struct verbs_wr wr = { t->op, .unsignalled = true, .local = view, .remote = other,
			       .at = done };
	bool owner = verbs_at(t, view->side);
	u64 words[3] = {}, theirs[3];

	if (owner)
		words[0] = map_next(t, map, done);
	if (verbs_at(t, view->side)) {
		krping_mr_register(map->mr, map->mr->ib->iova & (map->page_size - 1),
				   access_for(t));
		if (map->zero_based)
			map->mr->ib->iova = 0;
		verbs_register(t, map->mr);
		view->sge[0] = (struct ib_sge){ map->mr->ib->iova - done, 0, map->mr->ib->lkey };
		if (view->side == VERBS_SERVER) {
			words[1] = map->mr->ib->iova - done;
			words[2] = map->mr->ib->rkey;
		}
	}
	memcpy(theirs, words, sizeof(words));
	verbs_swap(t, theirs, ARRAY_SIZE(theirs));
	if (!owner) {
		words[0] = clamp_t(u64, theirs[0], 1, view->len - done);
		view->addr = theirs[1];
		view->rkey = theirs[2];
	}
	wr.len = words[0];
	if (view->side == VERBS_SERVER)
		swap(wr.local, wr.remote);
	verbs_send(t, &wr);
	/* The key may end only when the server has all of a WRITE. */
	verbs_fence(t);
	if (verbs_at(t, view->side))
		end_key(t, map->mr);
	return words[0];
}

static void move_all(struct verbs_trial *t, struct mapping *map, const struct verbs_scatter *how)
{
	enum verbs_side side = t->c->arg;
	u32 done;

	map->m = verbs_memory(t, side, (side == VERBS_CLIENT) == (t->op == IB_WR_RDMA_WRITE), how);
	if (!map->m)
		return;
	map->page_size = map->page_size ?: krping_mr_page_size(t->s->path.ib);
	verbs_memory_map(t, map->m);
	for (done = 0; done < how->len && verbs_ok(t);)
		done += move_part(t, map, done);
	verbs_memory_check(t, map->m);
}

/* One memory region serves all of a case's lists, so what it keeps of an earlier one shows. */
static struct mapping mapping(struct verbs_trial *t, size_t span)
{
	return (struct mapping) {
		.mr = verbs_at(t, t->c->arg) ? krping_mr_alloc(t->w, t->s->pd, span) : NULL,
	};
}

#define MOVE_ALL(t, map, ...)	move_all(t, map, &(struct verbs_scatter){ __VA_ARGS__ })

static void kinds(struct verbs_trial *t)
{
	struct mapping map = mapping(t, 2 * LONG_LEN);

	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = SZ_4K + 200, .len = LONG_LEN);
	MOVE_ALL(t, &map, VERBS_SLAB, .start = 136, .len = SLAB_LEN);
	MOVE_ALL(t, &map, VERBS_COMPOUND, .start = SZ_8K + 1000, .len = LONG_LEN);
	MOVE_ALL(t, &map, VERBS_SLAB, .start = 131, .len = 17);
	MOVE_ALL(t, &map, VERBS_HIGH_ORDER, .start = SZ_4K, .len = LONG_LEN, .piece = SZ_16K);
	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = SZ_8K - 1, .len = SZ_4K + 2);
}

/* As from a block layer that does not merge: each segment starts where the last has ended. */
static void adjacent(struct verbs_trial *t)
{
	struct mapping map = mapping(t, 4 * LONG_LEN);

	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = 512, .len = 10000, .piece = 1024);
	MOVE_ALL(t, &map, VERBS_COMPOUND, .start = 3000, .len = 30000, .piece = 5000);
}

static void move_with_gaps(struct verbs_trial *t, struct mapping map)
{
	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = 512, .len = 20000, .piece = 6000, .gap = 512);
	MOVE_ALL(t, &map, VERBS_COMPOUND, .start = SZ_4K, .len = 20000, .piece = SZ_4K,
		 .gap = SZ_4K);
	MOVE_ALL(t, &map, VERBS_COMPOUND, .start = SZ_4K, .len = 12000, .piece = SZ_4K, .gap = 8);
}

static void gaps(struct verbs_trial *t)
{
	move_with_gaps(t, mapping(t, 2 * LONG_LEN));
}

static void sg_gaps(struct verbs_trial *t)
{
	struct mapping map = mapping(t, 2 * LONG_LEN);

	if (map.mr && !krping_has_sg_gaps(t->s->path.ib))
		verbs_skip(t, "the device cannot register a list with gaps");
	if (map.mr && verbs_ok(t)) {
		map.mr->type = IB_MR_TYPE_SG_GAPS;
		krping_mr_replace(t->w, map.mr);
	}
	move_with_gaps(t, map);
}

/* As ib_map_mr_sg_zbva() makes it. */
static void zero_based(struct verbs_trial *t)
{
	struct mapping map = mapping(t, 2 * LONG_LEN);

	map.zero_based = true;
	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = PAGE_SIZE, .len = LONG_LEN);
}

/* With no registration: a request for each segment, as a consumer's commands go. */
static void by_dma_key(struct verbs_trial *t, const struct verbs_scatter *how)
{
	struct verbs_memory *m = verbs_memory(t, VERBS_CLIENT, t->op == IB_WR_RDMA_WRITE, how);
	struct scatterlist *sg;
	u32 done = 0, i;

	if (!m)
		return;
	verbs_memory_map(t, m);
	verbs_meet(t);
	for_each_sg(m->sgt.sgl, sg, m->mapped, i) {
		m->view.sge[0] = (struct ib_sge){ sg_dma_address(sg) - done, 0,
						  t->s->pd->local_dma_lkey };
		verbs_send(t, VERBS_WR(t->op, .unsignalled = true, .local = &m->view,
				       .remote = m->other, .at = done, .len = sg_dma_len(sg)));
		done += sg_dma_len(sg);
	}
	verbs_fence(t);
	verbs_meet(t);
	verbs_memory_check(t, m);
}

static void dma_key(struct verbs_trial *t)
{
	enum verbs_memory_kind kind;

	if (t->terms.iwarp && t->op == IB_WR_RDMA_READ)
		verbs_skip(t, "on iWARP the sink of a READ needs a registered key");
	for (kind = 0; kind < VERBS_MEMORY_KINDS; kind++)
		by_dma_key(t, &(struct verbs_scatter){ kind, .start = 136,
			   .len = kind == VERBS_SLAB ? SLAB_LEN : 5 * SLAB_LEN });
}

static void offsets(struct verbs_trial *t)
{
	struct mapping map = mapping(t, 2 * LONG_LEN);

	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = SZ_4K, .len = 10000, .skip = 512);
	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = 300, .len = 100, .skip = 1);
	MOVE_ALL(t, &map, VERBS_COMPOUND, .start = 300, .len = 20000, .skip = 2 * SZ_4K + 77);
}

static void too_long(struct verbs_trial *t)
{
	struct mapping map = mapping(t, 4 * PAGE_SIZE);

	map.in_pieces = true;
	MOVE_ALL(t, &map, VERBS_VMALLOC, .start = 700, .len = LONG_LEN);
	MOVE_ALL(t, &map, VERBS_COMPOUND, .start = SZ_4K, .len = LONG_LEN);
}

static void page_sizes(struct verbs_trial *t)
{
	u64 sizes = verbs_share(t, t->c->arg, t->s->path.ib->attrs.page_size_cap);
	struct mapping map = mapping(t, 2 * LONG_LEN);
	u32 size;

	for (size = SZ_4K; size <= LARGEST_PAGE; size *= 2) {
		map.page_size = size;
		if (sizes & size)
			MOVE_ALL(t, &map, VERBS_COMPOUND, .start = 3 * SZ_4K + 100,
				 .len = LONG_LEN);
	}
}

/* A pool of memory regions on the queue pair, as NVMe-oF's host has one. */
struct pool {
	struct ib_qp *qp;
	struct list_head mrs;
	struct krping_mr in_use;
};

static void pool_detach(void *object)
{
	struct pool *pool = object;

	if (pool->in_use.ib)
		ib_mr_pool_put(pool->qp, &pool->mrs, pool->in_use.ib);
	ib_mr_pool_destroy(pool->qp, &pool->mrs);
}

static const struct krping_resource_ops pool_ops = { .detach = pool_detach };

static void pooled(struct verbs_trial *t)
{
	struct pool *pool = krping_resource_alloc(t->w, sizeof(*pool), &pool_ops);
	u32 pages = DIV_ROUND_UP(2 * LONG_LEN, krping_mr_page_size(t->s->path.ib)), i;
	struct mapping map = {};
	int err;

	if (!pool)
		return;
	pool->qp = t->link->conn->qp;
	INIT_LIST_HEAD(&pool->mrs);
	err = ib_mr_pool_init(pool->qp, &pool->mrs, POOL_MRS, IB_MR_TYPE_MEM_REG, pages, 0);
	if (err)
		krping_fail_call(t->w, err, "make a pool of memory regions");
	map.mr = &pool->in_use;
	for (i = 0; i < 2 * POOL_MRS && verbs_ok(t); i++) {
		pool->in_use.ib = ib_mr_pool_get(pool->qp, &pool->mrs);
		MOVE_ALL(t, &map, VERBS_VMALLOC, .start = 128 + i * 500, .len = LONG_LEN >> i % 4);
		if (!verbs_ok(t))
			return;
		ib_mr_pool_put(pool->qp, &pool->mrs, pool->in_use.ib);
		pool->in_use.ib = NULL;
		/* It would give the same one again. */
		list_rotate_left(&pool->mrs);
	}
}

const struct verbs_case verbs_map_cases[] = {
#include "lib/cases/map.h"
	{}
};
