// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rw.*: rdma_rw, by which the targets of NVMe-oF, iSER, SRP, NFS and SMB move their data. */
#include <rdma/rw.h>

#include "modes/verbs/memory.h"

#define CONTEXTS	4
#define SEGMENTS	4
/* Requests that the core may add to a queue pair for each context. */
#define CONTEXT_WRS	4

struct context {
	struct rdma_rw_ctx rw;
	struct ib_qp *qp;	/* once @rw is made */
	struct verbs_memory *m;
};

/* It gives its memory regions back to the queue pair, so it must go before that does. */
static void context_detach(void *object)
{
	struct context *c = object;

	if (c->qp)
		rdma_rw_ctx_destroy(&c->rw, c->qp, c->qp->port, c->m->sgt.sgl, c->m->nents,
				    c->m->dir);
	c->qp = NULL;
}

static const struct krping_resource_ops context_ops = { .detach = context_detach };

static void open_for_rw(struct verbs_trial *t)
{
	struct verbs_setup setup = {
		.shape = { .send_sge = min_t(u32, t->terms.read_sge, SEGMENTS),
			   .rdma_ctxs = CONTEXTS },
	};

	if (t->side == VERBS_SERVER)
		setup.shape = (struct krping_shape){};
	setup.cq = verbs_cq(t, &setup, 1, CONTEXTS * CONTEXT_WRS);
	verbs_open(t, &setup);
}

/* Returns the request that stands for the last of the context's. */
static struct verbs_req *submit(struct verbs_trial *t, struct context *c)
{
	struct ib_qp *qp = t->link->conn->qp;
	struct verbs_memory *m = c->m;
	struct verbs_req *req;
	int ret;

	ret = rdma_rw_ctx_init(&c->rw, qp, qp->port, m->sgt.sgl, m->nents, m->how.skip,
			       m->other->addr, m->other->rkey, m->dir);
	if (ret < 0) {
		krping_fail_call(t->w, ret, "make an rdma_rw context");
		return NULL;
	}
	c->qp = qp;
	req = verbs_add_send(t, VERBS_WR(t->op));
	if (!req)
		return NULL;
	req->len = m->how.len;
	verbs_as_posted(req);
	krping_trace_send(t->w, qp, &req->send);
	ret = rdma_rw_ctx_post(&c->rw, qp, qp->port, &req->cqe, NULL);
	if (ret)
		verbs_blame(t, req, "by rdma_rw was refused at the post: %pe", ERR_PTR(ret));
	return req;
}

static void move(struct verbs_trial *t, const struct verbs_scatter *how)
{
	struct verbs_memory *m = verbs_memory(t, VERBS_CLIENT, t->op == IB_WR_RDMA_WRITE, how);
	struct context *c = krping_resource_alloc(t->w, sizeof(*c), &context_ops);

	if (!c)
		return;
	c->m = m;
	verbs_meet(t);
	if (verbs_at(t, VERBS_CLIENT))
		verbs_succeeds(t, submit(t, c));
	/* A soft device may read a source until the peer has all of it. */
	verbs_fence(t);
	verbs_meet(t);
	if (verbs_ok(t))
		context_detach(c);
	verbs_memory_check(t, m);
}

#define MOVE(t, ...)	move(t, &(struct verbs_scatter){ __VA_ARGS__ })

/*
 * Several requests, one with one segment, and one with several; each more than once. The chain
 * goes first, when no timer of an earlier request is running that could push it along.
 */
static void lists(struct verbs_trial *t)
{
	u32 round;

	open_for_rw(t);
	for (round = 0; round < 2; round++) {
		MOVE(t, VERBS_VMALLOC, .start = SZ_4K, .len = 23 * SZ_4K + 1);
		MOVE(t, VERBS_SLAB, .start = 128 + round, .len = 3000);
		MOVE(t, VERBS_COMPOUND, .start = SZ_4K, .len = SZ_64K);
		MOVE(t, VERBS_VMALLOC, .start = SZ_4K, .len = 3 * SZ_4K - 512 * round);
	}
}

static void offset(struct verbs_trial *t)
{
	open_for_rw(t);
	MOVE(t, VERBS_COMPOUND, .start = SZ_4K, .len = 5000, .skip = 512);
	MOVE(t, VERBS_VMALLOC, .start = SZ_4K, .len = 9 * SZ_4K, .skip = SZ_4K + 1024);
}

const struct verbs_case verbs_rw[] = {
#include "lib/cases/rw.h"
	{}
};
