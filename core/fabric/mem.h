/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_MEM_H
#define KRPING_CORE_FABRIC_MEM_H

#include <rdma/ib_verbs.h>

#include "core/task/worker.h"

enum krping_layout {
	KRPING_SCATTERED,	/* no page follows its neighbour: shows a wrong page list */
	KRPING_PACKED,		/* large blocks where there are any: fastest */
	KRPING_CONTIGUOUS,	/* one block, as a DMA key needs */
};

struct krping_block {
	struct page *page;
	u64 dma;
};

/* Zeroed pages in blocks of one size, mapped for the device and for the CPU. */
struct krping_buf {
	struct ib_device *ib;	/* NULL if its user maps it for each transfer, as rdma_rw does */
	bool needs_sync;
	u8 *cpu;
	size_t size;
	unsigned int shift;	/* of a block's size */
	unsigned int nr_blocks;
	struct krping_block blocks[];
};

u32 krping_map_bytes(struct ib_device *ib);
struct krping_buf *krping_buf_alloc(struct krping_worker *w, struct ib_device *ib, size_t size,
				    enum krping_layout layout);
void krping_buf_sync(struct krping_buf *buf, size_t offset, size_t len, bool for_device);

static inline u64 krping_buf_dma(const struct krping_buf *buf, size_t offset)
{
	return buf->blocks[offset >> buf->shift].dma + (offset & (BIT(buf->shift) - 1));
}

/* How many of the @len bytes at @offset lie in one block. */
static inline size_t krping_buf_run(const struct krping_buf *buf, size_t offset, size_t len)
{
	return min_t(size_t, len, BIT(buf->shift) - (offset & (BIT(buf->shift) - 1)));
}

/*
 * Call this before the CPU reads a range. There is nothing to give back, and trying would
 * overwrite what the device has put into a bounce buffer since.
 */
static inline const u8 *krping_buf_sync_to_read(struct krping_buf *buf, size_t offset, size_t len)
{
	if (buf->needs_sync)
		krping_buf_sync(buf, offset, len, false);
	return buf->cpu + offset;
}

/* Call this before the CPU changes a range... */
static inline u8 *krping_buf_sync_for_cpu(struct krping_buf *buf, size_t offset, size_t len)
{
	krping_buf_sync_to_read(buf, offset, len);
	return buf->cpu + offset;
}

/* ...and this once it has. */
static inline void krping_buf_sync_for_device(struct krping_buf *buf, size_t offset, size_t len)
{
	if (buf->needs_sync)
		krping_buf_sync(buf, offset, len, true);
}

/* These three sync the range for themselves. */
static inline void krping_buf_read(struct krping_buf *buf, size_t offset, void *to, size_t len)
{
	memcpy(to, krping_buf_sync_to_read(buf, offset, len), len);
}

static inline void krping_buf_write(struct krping_buf *buf, size_t offset, const void *from,
				    size_t len)
{
	memcpy(krping_buf_sync_for_cpu(buf, offset, len), from, len);
	krping_buf_sync_for_device(buf, offset, len);
}

static inline void krping_buf_set(struct krping_buf *buf, size_t offset, u8 value, size_t len)
{
	memset(krping_buf_sync_for_cpu(buf, offset, len), value, len);
	krping_buf_sync_for_device(buf, offset, len);
}

/* A segment by the device's DMA key. The range must lie in one block. */
static inline struct ib_sge krping_buf_sge(const struct krping_buf *buf, const struct ib_pd *pd,
					   size_t offset, u32 len)
{
	return (struct ib_sge){ krping_buf_dma(buf, offset), len, pd->local_dma_lkey };
}

#endif
