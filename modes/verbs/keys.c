// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The keys that a case registers, through its connection. */
#include "modes/verbs/verbs.h"

/* A new key for a part of this end's arena. */
struct krping_mr *verbs_map_range(struct verbs_trial *t, u32 offset, u32 len, int access)
{
	struct krping_mr *mr = krping_mr_alloc(t->w, t->link->conn->qp->pd,
					       offset_in_page(offset) + len);

	return mr && krping_mr_bind(t->w, mr, t->arena.pages, offset, len, access) ? mr : NULL;
}

void verbs_register(struct verbs_trial *t, struct krping_mr *mr)
{
	struct verbs_link *link = t->link;

	if (!mr)
		return;
	/* One that is connected by hand may not be ready to send. */
	if (!link->conn->id)
		t->link = t->links;
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_REG_MR, .side = t->side, .reg = &mr->reg)));
	t->link = link;
}

/* Give @sgl a key of its own for its first @len bytes. Its @reg has yet to be posted. */
struct krping_mr *verbs_map(struct verbs_trial *t, struct verbs_sgl *sgl, u32 len, int access)
{
	struct krping_mr *mr;

	mr = verbs_at(t, sgl->side) ? verbs_map_range(t, sgl->slices[0].offset, len, access) : NULL;
	if (mr) {
		sgl->sge[0].addr = mr->ib->iova;
		sgl->sge[0].lkey = mr->ib->lkey;
		sgl->rkey = mr->ib->rkey;
	}
	return mr;
}

/* The same, and register it. */
struct krping_mr *verbs_rekey(struct verbs_trial *t, struct verbs_sgl *sgl, u32 len, int access)
{
	struct krping_mr *mr = verbs_map(t, sgl, len, access);

	verbs_register(t, mr);
	return mr;
}

void verbs_invalidate(struct verbs_trial *t, struct verbs_sgl *sgl)
{
	verbs_succeeds(t, verbs_send(t, VERBS_WR(IB_WR_LOCAL_INV, .local = sgl,
						 .word = sgl->rkey)));
}
