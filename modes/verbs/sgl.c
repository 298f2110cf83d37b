// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where payloads lie, what they hold, and the guard bytes that fill the rest of an arena. */
#include "modes/verbs/verbs.h"

#define LEAST_BYTES	SZ_128K
#define LEAST_PAGES	8
#define ALIGNMENT	64
/* Where in its pattern an SGL starts. A header is given the bytes before the payload's. */
#define ORIGIN(sgl)	(ALIGNMENT - (sgl)->lead)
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
static void cut(struct verbs_trial *t, struct verbs_sgl *sgl)
{
	u32 spare = sgl->len - sgl->nr, i, j;

	for (i = 0; i < sgl->nr; i++) {
		u32 more = i + 1 < sgl->nr ? verbs_random(t, spare / 2 + 1) : spare;

		spare -= more;
		sgl->sge[i].length = 1 + more;
		j = verbs_random(t, i + 1);
		swap(sgl->sge[i].length, sgl->sge[j].length);
	}
}

static void place(struct verbs_trial *t, struct verbs_sgl *sgl, u32 i,
		  const struct verbs_layout *layout)
{
	u32 skew = sgl->nr > 1 ? verbs_random(t, ALIGNMENT) : layout->skew;
	struct verbs_arena *arena = &t->arena;
	u32 offset = arena->used[sgl->side] + VERBS_GAP, len = sgl->sge[i].length;

	if (layout->edge && !i)
		offset = ALIGN(offset + layout->edge, t->terms.page) - layout->edge;
	else
		offset = ALIGN(offset, ALIGNMENT) + skew;
	arena->used[sgl->side] = offset + len;
	sgl->slices[i] = (struct krping_slice){ arena->pages, offset, len };
	sgl->sge[i] = (struct ib_sge){ arena->local_addr + offset, len, arena->lkey };
	if (sgl->side != t->side || !layout->dma || (layout->mixed && i % 2))
		return;
	if (krping_buf_run(arena->pages, offset, len) < len)
		sgl->slices[i].buf = arena->flat;
	sgl->sge[i] = krping_buf_sge(sgl->slices[i].buf, t->s->pd, offset, len);
}

static void register_segments(struct verbs_trial *t, struct verbs_sgl *sgl)
{
	struct krping_mr *mr;
	u32 i;

	for (i = 0; i < sgl->nr && verbs_at(t, sgl->side); i++) {
		mr = verbs_map_range(t, sgl->slices[i].offset, sgl->sge[i].length,
				     verbs_sink_access(t));
		if (!mr)
			return;
		verbs_register(t, mr);
		sgl->sge[i].addr = mr->ib->iova;
		sgl->sge[i].lkey = mr->ib->lkey;
	}
}

static struct verbs_sgl *new_sgl(struct verbs_trial *t, enum verbs_side side, u32 len,
				 const struct verbs_layout *layout)
{
	static const struct verbs_layout plain;
	struct verbs_arena *arena = &t->arena;
	struct verbs_sgl *sgl;
	u32 i;

	layout = layout ?: &plain;
	if (verbs_ok(t) && (arena->nr_sgls == VERBS_SGLS || !verbs_fits(t, side, len, layout)))
		verbs_skip(t, "the case needs more memory than one fast registration covers");
	/* A case goes on to its end after a failure, so it always gets an SGL to point at. */
	if (!verbs_ok(t))
		return arena->sgls;
	sgl = &arena->sgls[arena->nr_sgls++];
	sgl->side = side;
	sgl->dma = layout->dma;
	sgl->len = len;
	sgl->lead = 0;
	sgl->nr = segments(len, layout);
	sgl->slices[0].offset = 0;
	sgl->sge[0] = (struct ib_sge){ arena->local_addr, 0, arena->lkey };
	cut(t, sgl);
	/*
	 * Within one registration the segments go up in address: a driver that keeps its place
	 * in the page list from one to the next would otherwise touch memory that is not ours.
	 */
	for (i = 0; i < sgl->nr; i++)
		place(t, sgl, layout->dma && !layout->mixed ? sgl->nr - 1 - i : i, layout);
	sgl->addr = arena->addr[side] + sgl->slices[0].offset;
	sgl->rkey = arena->rkey[side];
	if (layout->own_keys)
		register_segments(t, sgl);
	return sgl;
}

/* What it holds once its data has come. */
struct krping_pattern verbs_pattern(const struct verbs_sgl *sgl)
{
	return (struct krping_pattern){ .key = sgl->pattern, .origin = ORIGIN(sgl) };
}

static void fill(struct verbs_trial *t, const struct verbs_sgl *sgl)
{
	struct krping_pattern pattern = krping_flip(verbs_pattern(sgl), !sgl->source);
	u32 i;

	for (i = 0; verbs_at(t, sgl->side) && i < sgl->nr; i++) {
		krping_slice_fill(&sgl->slices[i], sgl->slices[i].len, pattern);
		pattern.origin += sgl->slices[i].len;
	}
}

/* New data at @side. @layout may be NULL. */
struct verbs_sgl *verbs_source(struct verbs_trial *t, enum verbs_side side, u32 len,
			       const struct verbs_layout *layout)
{
	struct verbs_sgl *sgl = new_sgl(t, side, len, layout);

	sgl->source = true;
	sgl->pattern = verbs_random(t, U32_MAX);
	fill(t, sgl);
	return sgl;
}

/* Room for the data @of a source, with every bit wrong until it comes. */
struct verbs_sgl *verbs_sink(struct verbs_trial *t, enum verbs_side side, u32 len,
			     const struct verbs_layout *layout, const struct verbs_sgl *of)
{
	struct verbs_sgl *sgl = new_sgl(t, side, len, layout);

	sgl->pattern = of ? of->pattern : 0;
	verbs_poison(t, sgl);
	return sgl;
}

/* Make it a sink that nothing has reached. */
void verbs_poison(struct verbs_trial *t, struct verbs_sgl *sgl)
{
	sgl->source = false;
	fill(t, sgl);
}

static const char *describe(const struct verbs_sgl *sgl, char *buf, size_t size)
{
	struct seq_buf text = krping_text(buf, size);

	seq_buf_printf(&text, "a %s of %u bytes", sgl->source ? "source" : "sink", sgl->len);
	if (sgl->nr > 1)
		seq_buf_printf(&text, " in %u segments", sgl->nr);
	else
		seq_buf_printf(&text, " at page offset %lu", offset_in_page(sgl->slices[0].offset));
	seq_buf_printf(&text, sgl->dma ? ", by the DMA key" : ", by a registered key");
	return buf;
}

/* The bytes @from to @to must hold the pattern if it has @arrived, or else be untouched. */
void verbs_check_part(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 from, u32 to,
		      bool arrived)
{
	struct krping_pattern pattern = { .key = sgl->pattern, .inverted = !arrived };
	struct krping_mismatch first = {}, bad;
	u32 pos = 0, i;
	char what[96];

	for (i = 0; verbs_at(t, sgl->side) && i < sgl->nr; pos += sgl->sge[i++].length) {
		u32 start = max(from, pos), end = min(to, pos + sgl->sge[i].length);
		const u8 *data;

		if (start >= end)
			continue;
		data = krping_buf_sync_to_read(sgl->slices[i].buf,
					       sgl->slices[i].offset + start - pos, end - start);
		krping_pattern_check(&pattern, data, ORIGIN(sgl) + start, end - start, &bad);
		if (first.wrong)
			first.wrong += bad.wrong;
		else
			first = bad;
	}
	if (first.wrong)
		krping_fail(t->w, -EBADMSG,
			    "%s %s, byte %zu: expected 0x%02x, found 0x%02x (%zu of %u bytes are wrong)",
			    arrived ? "data mismatch in" : "data that should not have come is in",
			    describe(sgl, what, sizeof(what)), first.offset - ORIGIN(sgl),
			    first.expected, first.found, first.wrong, to - from);
}

/* Its first @len bytes must have arrived, and no others. */
void verbs_holds(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 len)
{
	verbs_check_part(t, sgl, 0, len, true);
	verbs_check_part(t, sgl, len, sgl->len, false);
}

/* These two are for a sink of one segment, with numbers in place of the pattern. */
u64 verbs_peek(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 at)
{
	u64 value = 0;

	if (verbs_at(t, sgl->side))
		krping_buf_read(sgl->slices[0].buf, sgl->slices[0].offset + at, &value,
				sizeof(value));
	return value;
}

void verbs_poke(struct verbs_trial *t, const struct verbs_sgl *sgl, u32 at, u64 value)
{
	if (verbs_at(t, sgl->side))
		krping_buf_write(sgl->slices[0].buf, sgl->slices[0].offset + at, &value,
				 sizeof(value));
}

static void blame_guard(struct verbs_trial *t, const struct krping_mismatch *bad)
{
	const struct verbs_sgl *sgl, *nearest = NULL;
	long distance = LONG_MAX;
	char what[96];
	u32 i;

	for (sgl = t->arena.sgls; sgl < t->arena.sgls + t->arena.nr_sgls; sgl++) {
		for (i = 0; sgl->side == t->side && i < sgl->nr; i++) {
			long d = (long)bad->offset - sgl->slices[i].offset;

			d -= d < 0 ? 0 : sgl->sge[i].length - 1;
			if (abs(d) < abs(distance)) {
				distance = d;
				nearest = sgl;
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

/* Be done with all SGLs. No source may have changed, nor any byte outside them. */
void verbs_wipe(struct verbs_trial *t)
{
	struct verbs_arena *arena = &t->arena;
	struct verbs_sgl *sgl;
	u32 i;

	for (sgl = arena->sgls; sgl < arena->sgls + arena->nr_sgls; sgl++) {
		if (sgl->source)
			verbs_holds(t, sgl, sgl->len);
		for (i = 0; verbs_at(t, sgl->side) && i < sgl->nr; i++)
			krping_buf_set(sgl->slices[i].buf, sgl->slices[i].offset, GUARD(t->side),
				       sgl->sge[i].length);
	}
	check_guards(t, arena->pages);
	check_guards(t, arena->flat);
	arena->nr_sgls = 0;
	memset(arena->used, 0, sizeof(arena->used));
	krping_progress(t->w);
}
