// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Buffers. They are real pages, mapped and synced as a card behind an IOMMU on a
 * non-coherent machine needs, although a soft device would forgive less.
 */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "core/fabric/mem.h"
#include "core/task/resource.h"

#define PACKED_BYTES	SZ_256K

/* Zeroed, since a peer may read them; and never at the cost of an OOM kill. */
#define GFP_BLOCK	(GFP_KERNEL | __GFP_ZERO | __GFP_COMP | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

static void free_blocks(struct krping_buf *buf)
{
	while (buf->nr_blocks) {
		struct krping_block *block = &buf->blocks[--buf->nr_blocks];

		if (buf->ib)
			ib_dma_unmap_page(buf->ib, block->dma, BIT(buf->shift), DMA_BIDIRECTIONAL);
		__free_pages(block->page, buf->shift - PAGE_SHIFT);
	}
}

static void buf_free(void *object)
{
	struct krping_buf *buf = object;

	if (is_vmalloc_addr(buf->cpu))
		vunmap(buf->cpu);
	free_blocks(buf);
}

static const struct krping_resource_ops buf_ops = { .free = buf_free };

static bool map_block(struct krping_buf *buf, struct krping_block *block)
{
	if (!buf->ib) {
		block->dma = PFN_PHYS(page_to_pfn(block->page));
		return true;
	}
	block->dma = ib_dma_map_page(buf->ib, block->page, 0, BIT(buf->shift), DMA_BIDIRECTIONAL);
	return !ib_dma_mapping_error(buf->ib, block->dma);
}

static bool alloc_blocks(struct krping_worker *w, struct krping_buf *buf, unsigned int shift)
{
	buf->shift = shift;
	while (((size_t)buf->nr_blocks << shift) < buf->size && !krping_error(w)) {
		struct krping_block *block = &buf->blocks[buf->nr_blocks];

		block->page = alloc_pages_node(w->node, GFP_BLOCK, shift - PAGE_SHIFT);
		if (!block->page)
			break;
		if (!map_block(buf, block)) {
			__free_pages(block->page, shift - PAGE_SHIFT);
			break;
		}
		buf->nr_blocks++;
		krping_progress(w);
	}
	if (((size_t)buf->nr_blocks << shift) >= buf->size)
		return true;
	free_blocks(buf);
	return false;
}

/* The device sees bus addresses, which an IOMMU hands out in a row wherever the pages are. */
static void scatter(struct krping_buf *buf)
{
	unsigned int i, j;

	/* A swap may bring the pair before together, so look back. */
	for (i = 1; i < buf->nr_blocks; i++)
		for (j = i; j && buf->blocks[j].dma == buf->blocks[j - 1].dma + PAGE_SIZE; j--)
			swap(buf->blocks[j], buf->blocks[j - 1]);
}

static u8 *map_for_cpu(struct krping_buf *buf)
{
	unsigned int order = buf->shift - PAGE_SHIFT, n = buf->nr_blocks << order, i;
	struct page **pages;
	u8 *cpu;

	if (buf->nr_blocks == 1)
		return page_address(buf->blocks[0].page);
	pages = kvmalloc_array(n, sizeof(*pages), GFP_KERNEL | __GFP_NOWARN);
	if (!pages)
		return NULL;
	for (i = 0; i < n; i++)
		pages[i] = pfn_to_page(page_to_pfn(buf->blocks[i >> order].page) + i % BIT(order));
	cpu = vmap(pages, n, VM_MAP, PAGE_KERNEL);
	kvfree(pages);
	return cpu;
}

/* The longest block that the device can map. With bounce buffers it is 256 KiB. */
u32 krping_map_bytes(struct ib_device *ib)
{
	size_t most = ib->dma_device ? dma_max_mapping_size(ib->dma_device) : SIZE_MAX;

	return BIT(clamp_t(int, ilog2(most), KRPING_MAP_ORDER_LEAST, KRPING_MAP_ORDER_MOST));
}

static unsigned int block_shift(struct ib_device *ib, size_t size, enum krping_layout layout)
{
	if (layout == KRPING_SCATTERED)
		return PAGE_SHIFT;
	if (layout == KRPING_PACKED)
		size = min3(size, (size_t)PACKED_BYTES, (size_t)krping_map_bytes(ib));
	return PAGE_SHIFT + get_order(size);
}

/*
 * The device owns the new buffer: see krping_buf_sync_to_read() and krping_buf_sync_for_cpu().
 * Without @ib it is not mapped, and must be KRPING_SCATTERED.
 */
struct krping_buf *krping_buf_alloc(struct krping_worker *w, struct ib_device *ib, size_t size,
				    enum krping_layout layout)
{
	unsigned int shift = block_shift(ib, size, layout);
	struct krping_buf *buf;

	buf = krping_resource_alloc(w, struct_size(buf, blocks, DIV_ROUND_UP(size, PAGE_SIZE)),
				    &buf_ops);
	if (!buf || krping_charge(w, buf, ALIGN(size, BIT(shift))))
		return NULL;
	buf->ib = ib;
	buf->needs_sync = !ib || !ib_uses_virt_dma(ib);
	buf->size = size;
	if (alloc_blocks(w, buf, shift) ||
	    (layout == KRPING_PACKED && alloc_blocks(w, buf, PAGE_SHIFT))) {
		if (layout == KRPING_SCATTERED)
			scatter(buf);
		buf->cpu = map_for_cpu(buf);
	}
	if (buf->cpu)
		return buf;
	krping_fail(w, -ENOMEM, "cannot allocate and map a%s buffer of %zu bytes",
		    layout == KRPING_CONTIGUOUS ? " contiguous" : "", size);
	return NULL;
}

void krping_buf_sync(struct krping_buf *buf, size_t offset, size_t len, bool for_device)
{
	size_t at, n;

	if (for_device && buf->nr_blocks > 1)
		flush_kernel_vmap_range(buf->cpu + offset, len);
	for (at = offset; buf->ib && at < offset + len; at += n) {
		u64 dma = krping_buf_dma(buf, at);

		n = krping_buf_run(buf, at, offset + len - at);
		if (for_device)
			ib_dma_sync_single_for_device(buf->ib, dma, n, DMA_BIDIRECTIONAL);
		else
			ib_dma_sync_single_for_cpu(buf->ib, dma, n, DMA_BIDIRECTIONAL);
	}
	if (!for_device && buf->nr_blocks > 1)
		invalidate_kernel_vmap_range(buf->cpu + offset, len);
}
