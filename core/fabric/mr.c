// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Protection domains and fast registration. */
#include "core/fabric/mr.h"
#include "core/task/resource.h"

/* Where a buffer starts for the peer. It needs more than 32 bits. */
#define IOVA_BASE	0x00006b7200000000ULL
#define REMOTE_ACCESS	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

static void pd_free(void *object)
{
	struct ib_pd **pd = object;

	if (*pd)
		krping_check_destroyed(pd, "a protection domain", ib_dealloc_pd_user(*pd, NULL));
}

static const struct krping_resource_ops pd_ops = { .free = pd_free };

/* With @global_rkey, a peer that learns or guesses it can reach all of memory. */
struct ib_pd *krping_pd_alloc(struct krping_worker *w, struct ib_device *ib, bool global_rkey)
{
	struct ib_pd **slot = krping_resource_alloc(w, sizeof(*slot), &pd_ops), *pd;

	if (!slot)
		return NULL;
	pd = ib_alloc_pd(ib, global_rkey ? IB_PD_UNSAFE_GLOBAL_RKEY : 0);
	if (IS_ERR(pd)) {
		krping_fail_call(w, PTR_ERR(pd), "allocate a protection domain");
		return NULL;
	}
	*slot = pd;
	return pd;
}

static void mr_free(void *object)
{
	struct krping_mr *mr = object;

	if (mr->ib)
		krping_check_destroyed(mr, "a memory region", ib_dereg_mr(mr->ib));
	sg_free_table(&mr->sgt);
}

static const struct krping_resource_ops mr_ops = { .free = mr_free };

/* Give @mr a new memory region. That ends the key of any old one, with no LOCAL_INV. */
static int alloc_region(struct krping_worker *w, struct krping_mr *mr, struct ib_pd *pd)
{
	struct ib_mr *ib = ib_alloc_mr(pd, mr->type, mr->sgt.orig_nents);

	if (IS_ERR(ib))
		return krping_fail_call(w, PTR_ERR(ib), "allocate a memory region");
	if (mr->ib)
		krping_check_destroyed(mr, "a memory region", ib_dereg_mr(mr->ib));
	mr->ib = ib;
	mr->bound = false;
	return 0;
}

/*
 * For a device without LOCAL_INV, or another @mr->type. Every request that names @mr must have
 * completed.
 */
int krping_mr_replace(struct krping_worker *w, struct krping_mr *mr)
{
	return alloc_region(w, mr, mr->ib->pd);
}

/*
 * A key for any range that ends within @span bytes of the start of its first page.
 * Allocate it after its buffer, so that it is released first.
 */
struct krping_mr *krping_mr_alloc(struct krping_worker *w, struct ib_pd *pd, size_t span)
{
	unsigned int pages = DIV_ROUND_UP(span, krping_mr_page_size(pd->device));
	struct krping_mr *mr = krping_resource_alloc(w, sizeof(*mr), &mr_ops);

	if (!mr || krping_charge(w, mr, pages * sizeof(struct scatterlist)))
		return NULL;
	if (sg_alloc_table(&mr->sgt, pages, GFP_KERNEL | __GFP_NOWARN)) {
		krping_fail(w, -ENOMEM, "cannot allocate a list of %u pages", pages);
		return NULL;
	}
	mr->type = IB_MR_TYPE_MEM_REG;
	return alloc_region(w, mr, pd) ? NULL : mr;
}

/*
 * For a key that the peer is told, between its bind and the post. The address that it was
 * mapped at is a kernel pointer on a soft device. Some drivers keep that one for the local
 * key, so such a key is for the peer alone; or else it is the sink of an iWARP READ.
 */
void krping_mr_hide_address(struct krping_mr *mr, size_t offset)
{
	mr->ib->iova = IOVA_BASE + offset;
}

/* Build the request that registers what has been mapped, which starts @offset into a page. */
struct ib_send_wr *krping_mr_register(struct krping_mr *mr, size_t offset, int access)
{
	if (access & REMOTE_ACCESS)
		krping_mr_hide_address(mr, offset);
	ib_update_fast_reg_key(mr->ib, ib_inc_rkey(mr->ib->rkey));
	mr->bound = true;
	mr->reg = (struct ib_reg_wr) {
		.wr.opcode	= IB_WR_REG_MR,
		.mr		= mr->ib,
		.key		= mr->ib->rkey,
		.access		= access,
	};
	return &mr->reg.wr;
}

/**
 * krping_mr_bind() - build the request that registers a range under a new key
 * @w: is failed if the driver cannot map it
 * @mr: a soft device changes it at once, so its last unbind must have run
 * @buf: the buffer
 * @offset: of the range
 * @len: of the range, not 0
 * @access: IB_ACCESS_* flags; a remote right implies krping_mr_hide_address()
 *
 * Return: the request for the caller to post, or NULL. @mr->ib has the new iova and keys.
 */
struct ib_send_wr *krping_mr_bind(struct krping_worker *w, struct krping_mr *mr,
				  struct krping_buf *buf, size_t offset, size_t len, int access)
{
	struct scatterlist *sg = mr->sgt.sgl;
	unsigned int n = 0;
	size_t at, run;
	int mapped;

	/* Trim the list: not every driver honours ib_map_mr_sg()'s offset. */
	for (at = offset; at < offset + len && sg; at += run, n++, sg = sg_next(sg)) {
		run = krping_buf_run(buf, at, offset + len - at);
		sg_dma_address(sg) = krping_buf_dma(buf, at);
		sg_dma_len(sg) = run;
	}
	mapped = ib_map_mr_sg(mr->ib, mr->sgt.sgl, n, NULL, krping_mr_page_size(mr->ib->device));
	if (mapped != n || mr->ib->length != len) {
		krping_fail(w, mapped == -ENOMEM ? -ENOMEM : -EIO,
			    "ib_map_mr_sg() returned %d for %u segments, and mapped %llu of %zu bytes",
			    mapped, n, mr->ib->length, len);
		return NULL;
	}
	return krping_mr_register(mr, offset, access);
}

/* Build the request that invalidates @mr's key, for the caller to post. */
struct ib_send_wr *krping_mr_unbind(struct krping_mr *mr)
{
	mr->bound = false;
	mr->inv = (struct ib_send_wr) {
		.opcode			= IB_WR_LOCAL_INV,
		.ex.invalidate_rkey	= mr->ib->rkey,
	};
	return &mr->inv;
}
