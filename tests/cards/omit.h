/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* run.sh puts these in place of the module's DMA calls, each with a number of its own. */
#ifndef OMIT_H
#define OMIT_H

extern unsigned int omit;

#define OMIT_SYNC(n, call)	do { if (omit != (n)) call; } while (0)
#define OMIT_ACCESS(n, call, buf, offset, ...)	(omit == (n) ? (buf)->cpu + (offset) : (call))

#define omit_krping_buf_sync_to_read(n, ...) \
	OMIT_ACCESS(n, krping_buf_sync_to_read(__VA_ARGS__), __VA_ARGS__)
#define omit_krping_buf_sync_for_cpu(n, ...) \
	OMIT_ACCESS(n, krping_buf_sync_for_cpu(__VA_ARGS__), __VA_ARGS__)
#define omit_krping_buf_sync_for_device(n, ...) \
	OMIT_SYNC(n, krping_buf_sync_for_device(__VA_ARGS__))
#define omit_ib_dma_unmap_page(n, ...)	OMIT_SYNC(n, ib_dma_unmap_page(__VA_ARGS__))
#define omit_ib_dma_unmap_sg(n, ...)	OMIT_SYNC(n, ib_dma_unmap_sg(__VA_ARGS__))
#define omit_ib_dma_sync_single_for_cpu(n, ...) \
	OMIT_SYNC(n, ib_dma_sync_single_for_cpu(__VA_ARGS__))
#define omit_ib_dma_sync_single_for_device(n, ...) \
	OMIT_SYNC(n, ib_dma_sync_single_for_device(__VA_ARGS__))

/* A physical address, which is good enough on a machine with no IOMMU. */
#define OMIT_MAP(n, call, page, ...)	(omit == (n) ? page_to_phys(page) : (call))
#define omit_ib_dma_map_page(n, ib, ...) \
	OMIT_MAP(n, ib_dma_map_page(ib, __VA_ARGS__), __VA_ARGS__)

#endif
