/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_MAPPING_H
#define KRPING_MODES_COMMON_MAPPING_H

#include "core/fabric/mr.h"

/* A list of @n entries for the device, from its byte @offset on. */
struct krping_sg_list {
	struct scatterlist *sg;
	int n;
	u32 offset, page_size;
	bool in_pieces;		/* it may be too long for the memory region */
};

u32 krping_map_list(struct krping_worker *w, struct krping_mr *mr,
		    const struct krping_sg_list *list);

#endif
