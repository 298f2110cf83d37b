// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fast registrations, as a driver knows them that keeps its keys in software. */
#include "card.h"

struct card_key {
	const struct ib_mr *mr;
	u64 mapped_at;
	u32 value;
	int access;
	bool valid;
};

static DEFINE_XARRAY(keys);

static struct card_key *find(u32 key)
{
	return xa_load(&keys, key >> 8);
}

static struct ib_mr *card_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOFAIL;
	struct card_key *key;
	struct ib_mr *mr;

	/* The soft driver knows nothing of the limit, and would ask for too much memory. */
	if (way_pages && pages > way_pages)
		return ERR_PTR(-EINVAL);
	mr = soft->alloc_mr(pd, type, pages);
	if (IS_ERR(mr))
		return mr;
	key = kzalloc(sizeof(*key), gfp);
	key->mr = mr;
	xa_store(&keys, mr->lkey >> 8, key, gfp);
	return mr;
}

static int card_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	struct card_key *key = xa_erase(&keys, mr->lkey >> 8);

	scoped_guard(spinlock_irqsave, &card_lock)
		kfree(key);
	return soft->dereg_mr(mr, udata);
}

static int map_flat(struct ib_mr *mr, struct scatterlist *list, int nents)
{
	struct scatterlist run, *sg;
	int i;

	sg_init_table(&run, 1);
	sg_dma_address(&run) = sg_dma_address(list);
	for_each_sg(list, sg, nents, i)
		sg_dma_len(&run) += sg_dma_len(sg);
	return soft->map_mr_sg(mr, &run, 1, NULL) == 1 ? nents : -EINVAL;
}

static int card_map_mr_sg(struct ib_mr *mr, struct scatterlist *list, int nents,
			  unsigned int *offset)
{
	int mapped;

	if (!(mr->page_size & mr->device->attrs.page_size_cap))
		return card_complain("a page of %u bytes is not advertised", mr->page_size);
	if (way_flat_list)
		mapped = map_flat(mr, list, nents);
	else
		mapped = soft->map_mr_sg(mr, list, nents, offset);
	if (way_wild_pages && mr->length > (u64)way_wild_pages * mr->page_size)
		return card_complain("a list of %llu bytes overwrites its directory", mr->length);
	if (way_stray_write)
		*(u8 *)__va(sg_dma_address(list + nents - 1) +
			    sg_dma_len(list + nents - 1) - 1) = 0;
	find(mr->lkey)->mapped_at = mr->iova;
	return mapped;
}

/* Where the driver, which goes by the iova of the REG_MR, finds a segment's @addr. */
u64 card_local_address(const struct ib_mr *mr, u64 addr)
{
	if (!way_mapped_lkey || mr->type != IB_MR_TYPE_MEM_REG)
		return addr;
	return addr - find(mr->lkey)->mapped_at + mr->iova;
}

void card_key_ended(u32 value)
{
	struct card_key *key = find(value);

	if (key && key->value == value)
		key->valid = false;
}

void card_key_posted(const struct ib_send_wr *wr)
{
	struct card_key *key;

	if (wr->opcode == IB_WR_LOCAL_INV)
		card_key_ended(wr->ex.invalidate_rkey);
	if (wr->opcode != IB_WR_REG_MR)
		return;
	key = find(reg_wr(wr)->key);
	key->value = reg_wr(wr)->key;
	key->access = reg_wr(wr)->access;
	key->valid = true;
}

/* A key that is no fast registration's is left to the driver. */
bool card_key_allows(const struct ib_pd *pd, const struct ib_sge *sge, int access)
{
	const struct card_key *key = find(sge->lkey);
	u64 offset;

	if (!key || !sge->length)
		return true;
	offset = card_local_address(key->mr, sge->addr) - key->mr->iova;
	return key->valid && key->value == sge->lkey && key->mr->pd == pd &&
	       (key->access & access) == access && offset < key->mr->length &&
	       sge->length <= key->mr->length - offset;
}

void card_wrap_mr(struct ib_device *ib)
{
	ib->ops.alloc_mr = card_alloc_mr;
	ib->ops.dereg_mr = card_dereg_mr;
	ib->ops.map_mr_sg = card_map_mr_sg;
}
