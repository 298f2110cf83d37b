/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table of modes/verbs/cases/map.c. See lib/cases.h. */
#define RDMA_OPS	(VERBS_WRITE | VERBS_READ)
#define KINDS		"A key reaches vmalloc, slab, compound and high-order memory."
#define ADJACENT	"Segments that meet within a page are mapped as one."
#define GAPS		"A list with gaps is mapped up to each gap, and no byte of a gap is touched."
#define OFFSET		"A list is mapped from its sg_offset on."
#define TOO_LONG	"A list that a memory region has no room for is mapped in part, or refused."
#define PAGE_SIZES	"A list can be mapped with each page size that is advertised."

CASE("map.memory.local", KINDS, RDMA_OPS, kinds, .arg = VERBS_CLIENT),
CASE("map.memory.remote", KINDS, RDMA_OPS, kinds, .arg = VERBS_SERVER),
CASE("map.adjacent.local", ADJACENT, RDMA_OPS, adjacent, .arg = VERBS_CLIENT),
CASE("map.adjacent.remote", ADJACENT, RDMA_OPS, adjacent, .arg = VERBS_SERVER),
CASE("map.gaps.local", GAPS, RDMA_OPS, gaps, .arg = VERBS_CLIENT),
CASE("map.gaps.remote", GAPS, RDMA_OPS, gaps, .arg = VERBS_SERVER),
CASE("map.offset.local", OFFSET, RDMA_OPS, offsets, .arg = VERBS_CLIENT),
CASE("map.offset.remote", OFFSET, RDMA_OPS, offsets, .arg = VERBS_SERVER),
CASE("map.too_long.local", TOO_LONG, RDMA_OPS, too_long, .arg = VERBS_CLIENT),
CASE("map.too_long.remote", TOO_LONG, RDMA_OPS, too_long, .arg = VERBS_SERVER),
CASE("map.page_size.local", PAGE_SIZES, RDMA_OPS, page_sizes, .arg = VERBS_CLIENT),
CASE("map.page_size.remote", PAGE_SIZES, RDMA_OPS, page_sizes, .arg = VERBS_SERVER),
CASE("map.sg_gaps", "A memory region of IB_MR_TYPE_SG_GAPS takes a list with gaps whole.", RDMA_OPS,
     sg_gaps, .arg = VERBS_SERVER),
CASE("map.zero_based", "A key's addresses may start at zero.", RDMA_OPS, zero_based,
     .arg = VERBS_SERVER),
CASE("map.dma_key", "The DMA key reaches vmalloc, slab, compound and high-order memory.", RDMA_OPS,
     dma_key),
CASE("map.pool", "The memory regions of an ib_mr_pool can be used again and again.", RDMA_OPS,
     pooled, .needs = VERBS_NEEDS(LOCAL_INV), .arg = VERBS_SERVER),
