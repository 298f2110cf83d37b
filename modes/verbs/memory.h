/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For the cases that hand scatterlists of their own to the driver. */
#ifndef KRPING_MODES_VERBS_MEMORY_H
#define KRPING_MODES_VERBS_MEMORY_H

#include "modes/verbs/verbs.h"

enum verbs_memory_kind {
	VERBS_VMALLOC,		/* single pages, anywhere */
	VERBS_COMPOUND,
	VERBS_HIGH_ORDER,	/* not compound, so only its first page has a reference count */
	VERBS_SLAB,
	VERBS_MEMORY_KINDS,
};

/* Which bytes of the memory a scatterlist covers. What is left out is none. */
struct verbs_scatter {
	enum verbs_memory_kind kind;
	u32 start, len;
	u32 piece;		/* the longest segment; a vmalloc page also ends one */
	u32 gap;		/* after each piece */
	u32 skip;		/* bytes at the start of the list that are not the payload's */
};

/* Memory as a consumer has it, with a scatterlist that is mapped only for one transfer. */
struct verbs_memory {
	struct verbs_scatter how;
	struct ib_device *ib;
	u8 *cpu;		/* NULL at the other end */
	u32 size;
	struct sg_table sgt;
	u32 nents;
	int mapped;		/* how many segments ib_dma_map_sg() has made of them */
	enum dma_data_direction dir;
	struct verbs_sgl *other;	/* the transfer's other end, in the arena */
	struct verbs_sgl view;		/* for requests that name it */
};

struct verbs_memory *verbs_memory(struct verbs_trial *t, enum verbs_side side, bool source,
				  const struct verbs_scatter *how);
void verbs_memory_map(struct verbs_trial *t, struct verbs_memory *m);
void verbs_memory_check(struct verbs_trial *t, struct verbs_memory *m);

#endif
