// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What ib_map_mr_sg() must answer. test=verbs and test=explore both judge by this. */
#include "modes/common/mapping.h"

/* The bytes from @offset up to the first gap, by the device's addresses. */
static u64 gapless(struct scatterlist *sg, int n, u32 offset, u32 page_size)
{
	u64 len = sg_dma_len(sg) - offset, end;

	for (; --n; len += sg_dma_len(sg)) {
		end = sg_dma_address(sg) + sg_dma_len(sg);
		sg = sg_next(sg);
		if (sg_dma_address(sg) != end && ((end | sg_dma_address(sg)) & (page_size - 1)))
			break;
	}
	return len;
}

/* What the driver's answer means: so many whole segments, and @offset bytes of the next. */
static u64 answered(struct scatterlist *sg, int mapped, u32 offset)
{
	u64 len = offset;

	for (; mapped > 0; sg = sg_next(sg), mapped--)
		len += sg_dma_len(sg);
	return len;
}

/* Map as much of @list as the driver takes, and return how many bytes that was. */
u32 krping_map_list(struct krping_worker *w, struct krping_mr *mr,
		    const struct krping_sg_list *list)
{
	u32 asked = list->offset, page_size = list->page_size;
	struct scatterlist *sg = list->sg;
	unsigned int offset = asked;
	struct ib_mr *ib = mr->ib;
	int n = list->n, mapped;
	u64 due;

	due = gapless(sg, n, offset, mr->type == IB_MR_TYPE_SG_GAPS ? 1 : page_size);
	mapped = ib_map_mr_sg(ib, sg, n, &offset, page_size);
	/* A driver may refuse a list that is too long, instead of taking its start. */
	if (mapped < 0 && list->in_pieces) {
		offset = asked;
		mapped = ib_map_mr_sg(ib, sg, 1, &offset, page_size);
	}
	/* Some cards start a region only at a multiple of 128 bytes, and map nothing otherwise. */
	if (!mapped && offset == asked && !IS_ALIGNED(sg_dma_address(sg) + asked, 128))
		krping_fail(w, -EOPNOTSUPP, "the device cannot start a region at so odd an offset");
	else if (mapped < 0 || mapped > n || !ib->length ||
		 ib->length > answered(sg, n, 0) - asked ||
		 ib->length != answered(sg, mapped, offset) - asked ||
		 (!list->in_pieces && ib->length < due))
		krping_fail(w, -EIO,
			    "ib_map_mr_sg() returned %d for %d segments with pages of %u, moved sg_offset from %u to %u, and mapped %llu of %llu bytes",
			    mapped, n, page_size, asked, offset, ib->length, due);
	return ib->length;
}
