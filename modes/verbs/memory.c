// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Payloads in the kinds of memory that consumers have, outside the arena. */
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "modes/verbs/memory.h"

#define GUARD		0x3d
#define GFP_MEMORY	(GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

static void unmap(struct verbs_memory *m)
{
	if (m->mapped)
		ib_dma_unmap_sg(m->ib, m->sgt.sgl, m->nents, m->dir);
	m->mapped = 0;
}

static void memory_free(void *object)
{
	struct verbs_memory *m = object;

	unmap(m);
	sg_free_table(&m->sgt);
	if (m->how.kind == VERBS_VMALLOC || m->how.kind == VERBS_SLAB)
		kvfree(m->cpu);
	else if (m->cpu)
		__free_pages(virt_to_page(m->cpu), get_order(m->size));
}

static const struct krping_resource_ops memory_ops = { .free = memory_free };

static u8 *allocate(enum verbs_memory_kind kind, u32 size, int node)
{
	struct page *page;

	if (kind == VERBS_VMALLOC)
		return vmalloc_node(size, node);
	if (kind == VERBS_SLAB)
		return kmalloc_node(size, GFP_MEMORY, node);
	page = alloc_pages_node(node, GFP_MEMORY | (kind == VERBS_COMPOUND ? __GFP_COMP : 0),
				get_order(size));
	return page ? page_address(page) : NULL;
}

/* A place in the list: @pos bytes of it lie before the segment of @len bytes at @offset. */
struct segment {
	u32 pos, offset, len;
};

static bool next_segment(const struct verbs_scatter *how, struct segment *at)
{
	u32 total = how->skip + how->len, piece = how->piece ?: total;

	at->pos += at->len;
	at->offset = how->start + at->pos + at->pos / piece * how->gap;
	at->len = min(total - at->pos, piece - at->pos % piece);
	if (how->kind == VERBS_VMALLOC)
		at->len = min_t(u32, at->len, PAGE_SIZE - offset_in_page(at->offset));
	return at->len;
}

static int build_list(struct verbs_memory *m)
{
	struct segment at = {};
	struct scatterlist *sg;

	if (sg_alloc_table(&m->sgt, m->nents, GFP_MEMORY))
		return -ENOMEM;
	for (sg = m->sgt.sgl; next_segment(&m->how, &at); sg = sg_next(sg)) {
		u8 *cpu = m->cpu + at.offset;

		if (m->how.kind == VERBS_VMALLOC)
			sg_set_page(sg, vmalloc_to_page(cpu), at.len, offset_in_page(cpu));
		else
			sg_set_buf(sg, cpu, at.len);
	}
	return 0;
}

/* The payload's part of a segment. Returns where in the pattern that starts. */
static size_t trim(const struct verbs_memory *m, struct segment *at)
{
	u32 skip = min(at->len, m->how.skip - min(m->how.skip, at->pos));

	at->offset += skip;
	at->len -= skip;
	return verbs_pattern(m->other).origin + at->pos + skip - m->how.skip;
}

static void fill(struct verbs_memory *m, bool source)
{
	struct krping_pattern pattern = krping_flip(verbs_pattern(m->other), !source);
	struct segment at = {}, part;
	size_t pos;

	memset(m->cpu, GUARD, m->size);
	while (next_segment(&m->how, &at)) {
		part = at;
		pos = trim(m, &part);
		krping_pattern_fill(&pattern, m->cpu + part.offset, pos, part.len);
	}
	if (m->how.kind == VERBS_VMALLOC)
		flush_kernel_vmap_range(m->cpu, m->size);
}

/* A source or a sink at @side, and its counterpart at the other. NULL if the case has failed. */
struct verbs_memory *verbs_memory(struct verbs_trial *t, enum verbs_side side, bool source,
				  const struct verbs_scatter *how)
{
	struct verbs_memory *m = krping_resource_alloc(t->w, sizeof(*m), &memory_ops);
	struct segment at = {};

	if (!m)
		return NULL;
	m->how = *how;
	m->ib = t->s->path.ib;
	m->dir = source ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	m->other = verbs_source(t, !side, how->len, NULL);
	if (source)
		verbs_poison(t, m->other);
	m->view.side = side;
	m->view.len = how->len;
	m->view.nr = 1;
	for (; next_segment(how, &at); m->nents++)
		m->size = at.offset + at.len + VERBS_GAP;

	if (verbs_at(t, side) && !krping_charge(t->w, m, roundup_pow_of_two(m->size))) {
		m->cpu = allocate(how->kind, m->size, t->w->node);
		if (!m->cpu || build_list(m))
			krping_fail(t->w, -ENOMEM, "cannot allocate %u bytes and their list",
				    m->size);
		else
			fill(m, source);
	}
	return verbs_ok(t) ? m : NULL;
}

void verbs_memory_map(struct verbs_trial *t, struct verbs_memory *m)
{
	if (!verbs_at(t, m->view.side))
		return;
	m->mapped = ib_dma_map_sg(m->ib, m->sgt.sgl, m->nents, m->dir);
	if (!m->mapped)
		krping_fail(t->w, -ENOMEM, "cannot map %u segments for the device", m->nents);
}

static void check_own(struct verbs_trial *t, struct verbs_memory *m)
{
	struct krping_pattern pattern = verbs_pattern(m->other);
	struct segment at = {}, part;
	struct krping_mismatch bad;
	size_t pos;

	unmap(m);
	if (m->how.kind == VERBS_VMALLOC)
		invalidate_kernel_vmap_range(m->cpu, m->size);
	while (next_segment(&m->how, &at)) {
		part = at;
		pos = trim(m, &part);
		if (!krping_pattern_check(&pattern, m->cpu + part.offset, pos, part.len, &bad))
			krping_fail(t->w, -EBADMSG,
				    "data mismatch in a scatterlist of %u segments, byte %zu: expected 0x%02x, found 0x%02x",
				    m->nents, bad.offset - pattern.origin, bad.expected, bad.found);
		memset(m->cpu + part.offset, GUARD, part.len);
	}
	if (!krping_guard_check(m->cpu, GUARD, m->size, &bad))
		krping_fail(t->w, -EBADMSG,
			    "%zu guard bytes were overwritten beside a scatterlist of %u segments",
			    bad.wrong, m->nents);
}

/* All of the transfer has been posted. Both its ends must hold the payload, and nothing else. */
void verbs_memory_check(struct verbs_trial *t, struct verbs_memory *m)
{
	verbs_mark(t);
	if (verbs_at(t, m->view.side))
		check_own(t, m);
	verbs_holds(t, m->other, m->other->len);
	verbs_meet(t);
	verbs_wipe(t);
}
