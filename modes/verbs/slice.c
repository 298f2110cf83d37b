// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where payloads lie, what they hold, and the guard bytes that fill the rest of an arena. */
#include "core/fabric/guard.h"
#include "modes/verbs/verbs.h"

#define LEAST_BYTES	SZ_128K
#define LEAST_PAGES	8
#define ALIGNMENT	64
/* Where in its pattern a slice starts. A header is given the bytes before the payload's. */
#define ORIGIN(slice)	(ALIGNMENT - (slice)->lead)
#define GUARD(side)	((side) == VERBS_CLIENT ? 0xc7 : 0x5e)

u32 verbs_random(struct verbs_trial *t, u32 below)
{
	t->random = krping_mix(t->random, 0);
	return reciprocal_scale(t->random, below);
}

static struct krping_buf *alloc_guarded(struct verbs_trial *t, enum krping_layout layout)
{
	struct krping_buf *buf = krping_buf_alloc(t->w, t->s->path.ib, t->arena.size, layout);

	if (buf)
		krping_buf_set(buf, 0, GUARD(t->side), buf->size);
	return buf;
}

void verbs_arena_alloc(struct verbs_trial *t, u32 bytes)
{
	u32 page = t->terms.page;

	t->arena.size = max3(ALIGN_DOWN(bytes, page), LEAST_PAGES * page, (u32)LEAST_BYTES);
	if (t->arena.size > t->s->limits[KRPING_LIMIT_MR_BYTES])
		verbs_skip(t, "one fast registration does not cover %u bytes", t->arena.size);
	if (t->dma && t->arena.size > t->s->limits[KRPING_LIMIT_MAP_BYTES])
		verbs_skip(t, "one DMA mapping does not cover %u bytes", t->arena.size);
	t->arena.pages = alloc_guarded(t, KRPING_SCATTERED);
	if (t->dma)
		t->arena.flat = alloc_guarded(t, KRPING_CONTIGUOUS);
}

static u32 segments(u32 len, const struct verbs_layout *layout)
{
	return min3(layout->segs ?: 1, len, (u32)KRPING_MAX_SGE);
}

bool verbs_fits(const struct verbs_trial *t, enum verbs_side side, u32 len,
		const struct verbs_layout *layout)
{
	u64 most = (u64)len + segments(len, layout) * (VERBS_GAP + 2 * ALIGNMENT) + VERBS_GAP +
		   (layout->edge ? t->terms.page : 0);

	return t->arena.used[side] + most <= t->arena.size;
}

/* A few long segments and many short ones, with the long ones anywhere. */
static void cut(struct verbs_trial *t, struct verbs_slice *slice)
{
	u32 spare = slice->len - slice->nr, i, j;

	for (i = 0; i < slice->nr; i++) {
		u32 more = i + 1 < slice->nr ? verbs_random(t, spare / 2 + 1) : spare;

		spare -= more;
		slice->sge[i].length = 1 + more;
		j = verbs_random(t, i + 1);
		swap(slice->sge[i].length, slice->sge[j].length);
	}
}

static void place(struct verbs_trial *t, struct verbs_slice *slice, u32 i,
		  const struct verbs_layout *layout)
{
	u32 skew = slice->nr > 1 ? verbs_random(t, ALIGNMENT) : layout->skew;
	struct verbs_arena *arena = &t->arena;
	u32 offset = arena->used[slice->side] + VERBS_GAP, len = slice->sge[i].length;

	if (layout->edge && !i)
		offset = ALIGN(offset + layout->edge, t->terms.page) - layout->edge;
	else
		offset = ALIGN(offset, ALIGNMENT) + skew;
	arena->used[slice->side] = offset + len;
	slice->offsets[i] = offset;
	slice->bufs[i] = arena->pages;
	slice->sge[i] = (struct ib_sge){ arena->local_addr + offset, len, arena->lkey };
	if (slice->side != t->side || !layout->dma || (layout->mixed && i % 2))
		return;
	if (krping_buf_run(arena->pages, offset, len) < len)
		slice->bufs[i] = arena->flat;
	slice->sge[i] = krping_buf_sge(slice->bufs[i], t->s->pd, offset, len);
}

static void register_segments(struct verbs_trial *t, struct verbs_slice *slice)
{
	struct krping_mr *mr;
	u32 i;

	for (i = 0; i < slice->nr && verbs_at(t, slice->side); i++) {
		mr = verbs_map_range(t, slice->offsets[i], slice->sge[i].length,
				     verbs_sink_access(t));
		if (!mr)
			return;
		verbs_register(t, mr);
		slice->sge[i].addr = mr->ib->iova;
		slice->sge[i].lkey = mr->ib->lkey;
	}
}

static struct verbs_slice *new_slice(struct verbs_trial *t, enum verbs_side side, u32 len,
				     const struct verbs_layout *layout)
{
	static const struct verbs_layout plain;
	struct verbs_arena *arena = &t->arena;
	struct verbs_slice *slice;
	u32 i;

	layout = layout ?: &plain;
	if (verbs_ok(t) && (arena->nr_slices == VERBS_SLICES || !verbs_fits(t, side, len, layout)))
		verbs_skip(t, "the case needs more memory than one fast registration covers");
	/* A case goes on to its end after a failure, so it always gets a slice to point at. */
	if (!verbs_ok(t))
		return arena->slices;
	slice = &arena->slices[arena->nr_slices++];
	slice->side = side;
	slice->dma = layout->dma;
	slice->len = len;
	slice->lead = 0;
	slice->nr = segments(len, layout);
	slice->offsets[0] = 0;
	slice->sge[0] = (struct ib_sge){ arena->local_addr, 0, arena->lkey };
	cut(t, slice);
	/*
	 * Within one registration the segments go up in address: a driver that keeps its place
	 * in the page list from one to the next would otherwise touch memory that is not ours.
	 */
	for (i = 0; i < slice->nr; i++)
		place(t, slice, layout->dma && !layout->mixed ? slice->nr - 1 - i : i, layout);
	slice->addr = arena->addr[side] + slice->offsets[0];
	slice->rkey = arena->rkey[side];
	if (layout->own_keys)
		register_segments(t, slice);
	return slice;
}

static void fill(struct verbs_trial *t, const struct verbs_slice *slice)
{
	struct krping_pattern pattern = { .key = slice->pattern, .inverted = !slice->source };
	u32 pos = 0, i;

	for (i = 0; verbs_at(t, slice->side) && i < slice->nr; pos += slice->sge[i++].length)
		krping_buf_fill(slice->bufs[i], slice->offsets[i], &pattern, ORIGIN(slice) + pos,
				slice->sge[i].length);
}

/* New data at @side. @layout may be NULL. */
struct verbs_slice *verbs_source(struct verbs_trial *t, enum verbs_side side, u32 len,
				 const struct verbs_layout *layout)
{
	struct verbs_slice *slice = new_slice(t, side, len, layout);

	slice->source = true;
	slice->pattern = verbs_random(t, U32_MAX);
	fill(t, slice);
	return slice;
}

/* Room for the data @of a source, with every bit wrong until it comes. */
struct verbs_slice *verbs_sink(struct verbs_trial *t, enum verbs_side side, u32 len,
			       const struct verbs_layout *layout, const struct verbs_slice *of)
{
	struct verbs_slice *slice = new_slice(t, side, len, layout);

	slice->pattern = of ? of->pattern : 0;
	verbs_poison(t, slice);
	return slice;
}

/* Make it a sink that nothing has reached. */
void verbs_poison(struct verbs_trial *t, struct verbs_slice *slice)
{
	slice->source = false;
	fill(t, slice);
}

static const char *describe(const struct verbs_slice *slice, char *buf, size_t size)
{
	struct seq_buf text = krping_text(buf, size);

	seq_buf_printf(&text, "a %s of %u bytes", slice->source ? "source" : "sink", slice->len);
	if (slice->nr > 1)
		seq_buf_printf(&text, " in %u segments", slice->nr);
	else
		seq_buf_printf(&text, " at page offset %lu", offset_in_page(slice->offsets[0]));
	seq_buf_printf(&text, slice->dma ? ", by the DMA key" : ", by a registered key");
	return buf;
}

/* The bytes @from to @to must hold the pattern if it has @arrived, or else be untouched. */
void verbs_check_part(struct verbs_trial *t, const struct verbs_slice *slice, u32 from, u32 to,
		      bool arrived)
{
	struct krping_pattern pattern = { .key = slice->pattern, .inverted = !arrived };
	struct krping_mismatch first = {}, bad;
	u32 pos = 0, i;
	char what[96];

	for (i = 0; verbs_at(t, slice->side) && i < slice->nr; pos += slice->sge[i++].length) {
		u32 start = max(from, pos), end = min(to, pos + slice->sge[i].length);
		const u8 *data;

		if (start >= end)
			continue;
		data = krping_buf_sync_to_read(slice->bufs[i], slice->offsets[i] + start - pos,
					       end - start);
		krping_pattern_check(&pattern, data, ORIGIN(slice) + start, end - start, &bad);
		if (first.wrong)
			first.wrong += bad.wrong;
		else
			first = bad;
	}
	if (first.wrong)
		krping_fail(t->w, -EBADMSG,
			    "%s %s, byte %zu: expected 0x%02x, found 0x%02x (%zu of %u bytes are wrong)",
			    arrived ? "data mismatch in" : "data that should not have come is in",
			    describe(slice, what, sizeof(what)), first.offset - ORIGIN(slice),
			    first.expected, first.found, first.wrong, to - from);
}

/* Its first @len bytes must have arrived, and no others. */
void verbs_holds(struct verbs_trial *t, const struct verbs_slice *slice, u32 len)
{
	verbs_check_part(t, slice, 0, len, true);
	verbs_check_part(t, slice, len, slice->len, false);
}

/* These two are for a sink of one segment, with numbers in place of the pattern. */
u64 verbs_peek(struct verbs_trial *t, const struct verbs_slice *slice, u32 at)
{
	u64 value = 0;

	if (verbs_at(t, slice->side))
		krping_buf_read(slice->bufs[0], slice->offsets[0] + at, &value, sizeof(value));
	return value;
}

void verbs_poke(struct verbs_trial *t, const struct verbs_slice *slice, u32 at, u64 value)
{
	if (verbs_at(t, slice->side))
		krping_buf_write(slice->bufs[0], slice->offsets[0] + at, &value, sizeof(value));
}

static void blame_guard(struct verbs_trial *t, const struct krping_mismatch *bad)
{
	const struct verbs_slice *slice, *nearest = NULL;
	long distance = LONG_MAX;
	char what[96];
	u32 i;

	for (slice = t->arena.slices; slice < t->arena.slices + t->arena.nr_slices; slice++) {
		for (i = 0; slice->side == t->side && i < slice->nr; i++) {
			long d = (long)bad->offset - slice->offsets[i];

			d -= d < 0 ? 0 : slice->sge[i].length - 1;
			if (abs(d) < abs(distance)) {
				distance = d;
				nearest = slice;
			}
		}
	}
	krping_fail(t->w, -EBADMSG,
		    "%zu guard bytes were overwritten, the first %ld %s %s: expected 0x%02x, found 0x%02x",
		    bad->wrong, nearest ? abs(distance) : (long)bad->offset,
		    distance < 0 ? "before" : "after",
		    nearest ? describe(nearest, what, sizeof(what)) : "the start of unused memory",
		    bad->expected, bad->found);
}

static void check_guards(struct verbs_trial *t, struct krping_buf *buf)
{
	struct krping_mismatch bad;

	if (!buf || !verbs_ok(t))
		return;
	if (!krping_guard_check(krping_buf_sync_to_read(buf, 0, buf->size), GUARD(t->side),
				buf->size, &bad))
		blame_guard(t, &bad);
}

/* Be done with all slices. No source may have changed, nor any byte outside them. */
void verbs_wipe(struct verbs_trial *t)
{
	struct verbs_arena *arena = &t->arena;
	struct verbs_slice *slice;
	u32 i;

	for (slice = arena->slices; slice < arena->slices + arena->nr_slices; slice++) {
		if (slice->source)
			verbs_holds(t, slice, slice->len);
		for (i = 0; verbs_at(t, slice->side) && i < slice->nr; i++)
			krping_buf_set(slice->bufs[i], slice->offsets[i], GUARD(t->side),
				       slice->sge[i].length);
	}
	check_guards(t, arena->pages);
	check_guards(t, arena->flat);
	arena->nr_slices = 0;
	memset(arena->used, 0, sizeof(arena->used));
	krping_progress(t->w);
}
