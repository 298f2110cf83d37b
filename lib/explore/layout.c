// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where a program's buffers lie. Every place that a request can name is given out here. */
#include "lib/explore/fit.h"
#include "lib/explore/layout.h"

#define FULL	"the program needs more memory than there is"

static struct explore_segment *add_segments(struct explore_model *m, u32 nr,
					    struct explore_list *list)
{
	if (m->nr_segments + nr > EXPLORE_SEGMENTS) {
		explore_refuse(m, NULL, "the program has too many segments");
		return NULL;
	}
	list->first = m->nr_segments;
	list->nr = nr;
	m->nr_segments += nr;
	return &m->segments[list->first];
}

/* Uneven lengths, none of them 0. */
static void split(struct explore_segment *segs, u32 nr, u32 len)
{
	u32 i, share;

	for (i = 0; i < nr; i++) {
		share = len / (nr - i);
		segs[i].len = i + 1 == nr ? len : share - (i % 2 ? 0 : share / 3);
		len -= segs[i].len;
	}
}

/* With @paged, @skew is the offset in a page; or else only in a cache line. */
static bool allot(struct explore_model *m, enum explore_end end, bool flat, u32 skew, bool paged,
		  struct explore_segment *seg)
{
	u32 *used = &m->used[end][flat], size = flat ? EXPLORE_FLAT_BYTES : m->terms.pages_bytes;
	u32 unit = paged ? EXPLORE_PAGE : EXPLORE_GAP, start = *used + EXPLORE_GAP;

	start += (skew - start) % unit;
	if (start + seg->len + 2 * EXPLORE_GAP > size)
		return explore_refuse(m, NULL, FULL);
	*used = start + seg->len + EXPLORE_GAP;
	seg->offset = start + (flat ? EXPLORE_PAGES_BYTES : 0);
	return true;
}

/* A new buffer at @end. */
bool explore_place(struct explore_model *m, enum explore_end end, u32 len,
		   const struct explore_shape *shape, struct explore_list *list)
{
	u32 hollow = shape->hollow && len, nr = min(max(shape->sge, 1U) - hollow, len), i, n;
	struct explore_segment *segs;

	*list = (struct explore_list){ .buffer = m->nr_buffers, .len = len };
	if (m->nr_buffers == EXPLORE_BUFFERS)
		return explore_refuse(m, NULL, "the program has too many buffers");
	m->buffers[m->nr_buffers++] = (struct explore_buffer){};
	segs = add_segments(m, nr + hollow, list);
	if (!segs)
		return false;
	if (hollow)
		*segs++ = (struct explore_segment){};
	split(segs, nr, len);
	for (i = 0; i < nr; i++) {
		n = shape->backwards ? nr - 1 - i : i;
		if (!allot(m, end, shape->dma || (shape->mixed && n % 2), shape->skew + 5 * n,
			   !n && shape->skew >= EXPLORE_GAP, &segs[n]))
			return false;
	}
	return true;
}

/* Part of a key's @zone, in adjacent segments. It may stick out, but not past the guard bytes. */
bool explore_place_within(struct explore_model *m, const struct explore_list *zone, int at, u32 len,
			  u32 sge, struct explore_list *list)
{
	u32 offset = m->segments[zone->first].offset + at, nr = min(sge, len), i;
	struct explore_segment *segs;

	if (at + (int)len > (int)zone->len + EXPLORE_GAP / 2)
		return explore_refuse(m, NULL, "it ends too far past its key");
	*list = (struct explore_list){ .buffer = zone->buffer, .at = max(at, 0), .len = len };
	segs = add_segments(m, nr, list);
	if (!segs)
		return false;
	split(segs, nr, len);
	for (i = 0; i < nr; offset += segs[i++].len)
		segs[i].offset = offset;
	return true;
}

/* The first @len bytes of what an earlier request has used. */
bool explore_place_again(struct explore_model *m, const struct explore_list *last, u32 len,
			 struct explore_list *list)
{
	const struct explore_segment *from = &m->segments[last->first];
	struct explore_segment *segs;
	u32 nr, left, i;

	for (nr = 0, left = len; left; nr++)
		left -= min(left, from[nr].len);
	*list = (struct explore_list){ .buffer = last->buffer, .at = last->at, .len = len };
	segs = add_segments(m, nr, list);
	for (i = 0; segs && i < nr; len -= segs[i++].len)
		segs[i] = (struct explore_segment){ from[i].offset, min(len, from[i].len) };
	return segs;
}
