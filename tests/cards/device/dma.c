// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The card's bus. Mappings go through swiotlb, so the driver touches only bounce buffers,
 * and a missing sync loses data. Some would be lost only with luck, or only where caches are
 * not coherent, so each sync is also checked against what the CPU has done to the bytes.
 */
#include <linux/dma-map-ops.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "card.h"

/* One page of a bidirectional mapping. */
struct mapped {
	const u8 *cpu;
	u8 *synced;	/* what the CPU's bytes were at their last sync */
	u8 *owned;	/* nonzero for each that was last synced for the CPU */
};

/* The consumer sees the first, whose DMA is carried out by the second. */
static struct platform_device *card, *bridge;
static DEFINE_XARRAY(pages);

static atomic_t mapped_pages;
module_param_named(mapped_pages, mapped_pages.counter, int, 0644);
MODULE_PARM_DESC(mapped_pages, "How many pages are mapped in both directions");

static void watch_page(dma_addr_t dma, struct page *page)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOFAIL;
	struct mapped *m = kmalloc(sizeof(*m), gfp);

	card_check_node("a buffer", page_to_nid(page));
	m->cpu = page_address(page);
	m->synced = memcpy((void *)__get_free_page(gfp), m->cpu, PAGE_SIZE);
	m->owned = (void *)get_zeroed_page(gfp);
	xa_store(&pages, PFN_DOWN(dma), m, gfp);
	atomic_inc(&mapped_pages);
}

static void check_unchanged(const struct mapped *m, size_t at, size_t len)
{
	if (memcmp(m->cpu + at, m->synced + at, len))
		card_complain("the CPU changed bytes, and did not sync them for the device");
}

static void forget_page(dma_addr_t dma)
{
	struct mapped *m = xa_erase(&pages, PFN_DOWN(dma));

	if (!m) {
		card_complain("a page is unmapped that was never mapped");
		return;
	}
	check_unchanged(m, 0, PAGE_SIZE);
	free_page((unsigned long)m->synced);
	free_page((unsigned long)m->owned);
	kfree(m);
	atomic_dec(&mapped_pages);
}

/* The CM's own mappings go one way, and are not whole pages. */
static dma_addr_t card_map_page(struct device *dev, struct page *page, unsigned long offset,
				size_t size, enum dma_data_direction dir, unsigned long attrs)
{
	dma_addr_t dma = dma_map_page_attrs(&bridge->dev, page, offset, size, dir,
					    attrs | DMA_ATTR_NO_WARN);
	size_t at;

	if (dma == page_to_phys(page) + offset)
		card_complain("nothing bounces; boot with swiotlb=force");
	if (dir == DMA_BIDIRECTIONAL && dma != DMA_MAPPING_ERROR)
		for (at = 0; at < size; at += PAGE_SIZE)
			watch_page(dma + at, page + PFN_DOWN(at));
	return dma;
}

static void card_unmap_page(struct device *dev, dma_addr_t dma, size_t size,
			    enum dma_data_direction dir, unsigned long attrs)
{
	size_t at;

	for (at = 0; dir == DMA_BIDIRECTIONAL && at < size; at += PAGE_SIZE)
		forget_page(dma + at);
	dma_unmap_page_attrs(&bridge->dev, dma, size, dir, attrs);
}

static void sync_in_page(dma_addr_t dma, size_t len, bool for_cpu)
{
	struct mapped *m = xa_load(&pages, PFN_DOWN(dma));
	size_t at = offset_in_page(dma);

	if (!m) {
		card_complain("bytes are synced that were never mapped");
		return;
	}
	if (for_cpu) {
		check_unchanged(m, at, len);
		dma_sync_single_for_cpu(&bridge->dev, dma, len, DMA_BIDIRECTIONAL);
	} else {
		if (memchr_inv(m->owned + at, true, len))
			card_complain("the CPU changed bytes that it had not synced for itself");
		dma_sync_single_for_device(&bridge->dev, dma, len, DMA_BIDIRECTIONAL);
	}
	memcpy(m->synced + at, m->cpu + at, len);
	memset(m->owned + at, for_cpu, len);
}

static void sync_range(dma_addr_t dma, size_t size, bool for_cpu)
{
	size_t len;

	for (; size; dma += len, size -= len) {
		len = min(size, PAGE_SIZE - offset_in_page(dma));
		sync_in_page(dma, len, for_cpu);
	}
}

static void card_sync_for_cpu(struct device *dev, dma_addr_t dma, size_t size,
			      enum dma_data_direction dir)
{
	if (dir == DMA_BIDIRECTIONAL)
		sync_range(dma, size, true);
	else
		dma_sync_single_for_cpu(&bridge->dev, dma, size, dir);
}

static void card_sync_for_device(struct device *dev, dma_addr_t dma, size_t size,
				 enum dma_data_direction dir)
{
	if (dir == DMA_BIDIRECTIONAL)
		sync_range(dma, size, false);
	else
		dma_sync_single_for_device(&bridge->dev, dma, size, dir);
}

/* A list that goes both ways is user space's memory, which the soft drivers reach by its pages. */
static int card_map_sg(struct device *dev, struct scatterlist *list, int nents,
		       enum dma_data_direction dir, unsigned long attrs)
{
	struct scatterlist *sg;
	int i;

	if (dir != DMA_BIDIRECTIONAL)
		return dma_map_sg_attrs(&bridge->dev, list, nents, dir, attrs) ?: -ENOMEM;
	for_each_sg(list, sg, nents, i) {
		sg_dma_address(sg) = sg_phys(sg);
		sg_dma_len(sg) = sg->length;
	}
	return nents;
}

static void card_unmap_sg(struct device *dev, struct scatterlist *list, int nents,
			  enum dma_data_direction dir, unsigned long attrs)
{
	if (dir != DMA_BIDIRECTIONAL)
		dma_unmap_sg_attrs(&bridge->dev, list, nents, dir, attrs);
}

static size_t card_max_mapping_size(struct device *dev)
{
	return dma_max_mapping_size(&bridge->dev);
}

static const struct dma_map_ops card_dma_ops = {
	.map_page		= card_map_page,
	.unmap_page		= card_unmap_page,
	.sync_single_for_cpu	= card_sync_for_cpu,
	.sync_single_for_device	= card_sync_for_device,
	.map_sg			= card_map_sg,
	.unmap_sg		= card_unmap_sg,
	.max_mapping_size	= card_max_mapping_size,
};

static struct platform_device *add_device(const struct dma_map_ops *ops)
{
	struct platform_device *pdev;

	pdev = platform_device_register_simple(KBUILD_MODNAME "-card", PLATFORM_DEVID_AUTO,
					       NULL, 0);
	if (IS_ERR(pdev))
		return pdev;
	set_dma_ops(&pdev->dev, ops);
	dma_coerce_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (way_node)
		set_dev_node(&pdev->dev, way_node);
	return pdev;
}

struct device *card_bus_create(void)
{
	bridge = add_device(NULL);
	if (IS_ERR(bridge))
		return ERR_CAST(bridge);
	card = add_device(&card_dma_ops);
	if (!IS_ERR(card))
		return &card->dev;
	platform_device_unregister(bridge);
	return ERR_CAST(card);
}

void card_bus_destroy(void)
{
	platform_device_unregister(card);
	platform_device_unregister(bridge);
}
