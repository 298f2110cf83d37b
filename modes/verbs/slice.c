// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Where payloads lie, what they hold, and the guard bytes that fill the rest of an arena. */
#include "core/fabric/guard.h"
#include "modes/verbs/verbs.h"

#define LEAST_BYTES	SZ_128K
#define LEAST_PAGES	8
#define ALIGNMENT	64
/* Where in its pattern a cell starts. A header is given the bytes before the payload's. */
#define ORIGIN(cell)	(ALIGNMENT - (cell)->lead)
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
static void cut(struct verbs_trial *t, struct verbs_cell *cell)
{
	u32 spare = cell->len - cell->nr, i, j;

	for (i = 0; i < cell->nr; i++) {
		u32 more = i + 1 < cell->nr ? verbs_random(t, spare / 2 + 1) : spare;

		spare -= more;
		cell->sge[i].length = 1 + more;
		j = verbs_random(t, i + 1);
		swap(cell->sge[i].length, cell->sge[j].length);
	}
}

static void place(struct verbs_trial *t, struct verbs_cell *cell, u32 i,
		  const struct verbs_layout *layout)
{
	u32 skew = cell->nr > 1 ? verbs_random(t, ALIGNMENT) : layout->skew;
	struct verbs_arena *arena = &t->arena;
	u32 offset = arena->used[cell->side] + VERBS_GAP, len = cell->sge[i].length;

	if (layout->edge && !i)
		offset = ALIGN(offset + layout->edge, t->terms.page) - layout->edge;
	else
		offset = ALIGN(offset, ALIGNMENT) + skew;
	arena->used[cell->side] = offset + len;
	cell->offsets[i] = offset;
	cell->bufs[i] = arena->pages;
	cell->sge[i] = (struct ib_sge){ arena->local_addr + offset, len, arena->lkey };
	if (cell->side != t->side || !layout->dma || (layout->mixed && i % 2))
		return;
	if (krping_buf_run(arena->pages, offset, len) < len)
		cell->bufs[i] = arena->flat;
	cell->sge[i] = krping_buf_sge(cell->bufs[i], t->s->pd, offset, len);
}

static void register_segments(struct verbs_trial *t, struct verbs_cell *cell)
{
	struct krping_mr *mr;
	u32 i;

	for (i = 0; i < cell->nr && verbs_at(t, cell->side); i++) {
		mr = verbs_map_range(t, cell->offsets[i], cell->sge[i].length,
				     verbs_sink_access(t));
		if (!mr)
			return;
		verbs_register(t, mr);
		cell->sge[i].addr = mr->ib->iova;
		cell->sge[i].lkey = mr->ib->lkey;
	}
}

static struct verbs_cell *new_cell(struct verbs_trial *t, enum verbs_side side, u32 len,
				   const struct verbs_layout *layout)
{
	static const struct verbs_layout plain;
	struct verbs_arena *arena = &t->arena;
	struct verbs_cell *cell;
	u32 i;

	layout = layout ?: &plain;
	if (verbs_ok(t) && (arena->nr_cells == VERBS_CELLS || !verbs_fits(t, side, len, layout)))
		verbs_skip(t, "the case needs more memory than one fast registration covers");
	/* A case goes on to its end after a failure, so it always gets a cell to point at. */
	if (!verbs_ok(t))
		return arena->cells;
	cell = &arena->cells[arena->nr_cells++];
	cell->side = side;
	cell->dma = layout->dma;
	cell->len = len;
	cell->lead = 0;
	cell->nr = segments(len, layout);
	cell->offsets[0] = 0;
	cell->sge[0] = (struct ib_sge){ arena->local_addr, 0, arena->lkey };
	cut(t, cell);
	/*
	 * Within one registration the segments go up in address: a driver that keeps its place
	 * in the page list from one to the next would otherwise touch memory that is not ours.
	 */
	for (i = 0; i < cell->nr; i++)
		place(t, cell, layout->dma && !layout->mixed ? cell->nr - 1 - i : i, layout);
	cell->addr = arena->addr[side] + cell->offsets[0];
	cell->rkey = arena->rkey[side];
	if (layout->own_keys)
		register_segments(t, cell);
	return cell;
}

static void fill(struct verbs_trial *t, const struct verbs_cell *cell)
{
	struct krping_pattern pattern = { .key = cell->pattern, .inverted = !cell->source };
	u32 pos = 0, i;

	for (i = 0; verbs_at(t, cell->side) && i < cell->nr; pos += cell->sge[i++].length)
		krping_buf_fill(cell->bufs[i], cell->offsets[i], &pattern, ORIGIN(cell) + pos,
				cell->sge[i].length);
}

/* New data at @side. @layout may be NULL. */
struct verbs_cell *verbs_source(struct verbs_trial *t, enum verbs_side side, u32 len,
				const struct verbs_layout *layout)
{
	struct verbs_cell *cell = new_cell(t, side, len, layout);

	cell->source = true;
	cell->pattern = verbs_random(t, U32_MAX);
	fill(t, cell);
	return cell;
}

/* Room for the data @of a source, with every bit wrong until it comes. */
struct verbs_cell *verbs_sink(struct verbs_trial *t, enum verbs_side side, u32 len,
			      const struct verbs_layout *layout, const struct verbs_cell *of)
{
	struct verbs_cell *cell = new_cell(t, side, len, layout);

	cell->pattern = of ? of->pattern : 0;
	verbs_spoil(t, cell);
	return cell;
}

/* Make it a sink that nothing has reached. */
void verbs_spoil(struct verbs_trial *t, struct verbs_cell *cell)
{
	cell->source = false;
	fill(t, cell);
}

static const char *describe(const struct verbs_cell *cell, char *buf, size_t size)
{
	struct krping_text text = krping_text(buf, size);

	krping_text_add(&text, "a %s of %u bytes", cell->source ? "source" : "sink", cell->len);
	if (cell->nr > 1)
		krping_text_add(&text, " in %u segments", cell->nr);
	else
		krping_text_add(&text, " at page offset %lu", offset_in_page(cell->offsets[0]));
	krping_text_add(&text, cell->dma ? ", by the DMA key" : ", by a registered key");
	return buf;
}

/* The bytes @from to @to must hold the pattern if it has @arrived, or else be untouched. */
void verbs_check_part(struct verbs_trial *t, const struct verbs_cell *cell, u32 from, u32 to,
		      bool arrived)
{
	struct krping_pattern pattern = { .key = cell->pattern, .inverted = !arrived };
	struct krping_mismatch first = {}, bad;
	u32 pos = 0, i;
	char what[96];

	for (i = 0; verbs_at(t, cell->side) && i < cell->nr; pos += cell->sge[i++].length) {
		u32 start = max(from, pos), end = min(to, pos + cell->sge[i].length);
		const u8 *data;

		if (start >= end)
			continue;
		data = krping_buf_view(cell->bufs[i], cell->offsets[i] + start - pos, end - start);
		krping_pattern_check(&pattern, data, ORIGIN(cell) + start, end - start, &bad);
		if (first.wrong)
			first.wrong += bad.wrong;
		else
			first = bad;
	}
	if (first.wrong)
		krping_fail(t->w, -EBADMSG,
			    "%s %s, byte %zu: expected 0x%02x, found 0x%02x (%zu of %u bytes are wrong)",
			    arrived ? "data mismatch in" : "data that should not have come is in",
			    describe(cell, what, sizeof(what)), first.offset - ORIGIN(cell),
			    first.expected, first.found, first.wrong, to - from);
}

/* Its first @len bytes must have arrived, and no others. */
void verbs_holds(struct verbs_trial *t, const struct verbs_cell *cell, u32 len)
{
	verbs_check_part(t, cell, 0, len, true);
	verbs_check_part(t, cell, len, cell->len, false);
}

/* These two are for a sink of one segment, with numbers in place of the pattern. */
u64 verbs_peek(struct verbs_trial *t, const struct verbs_cell *cell, u32 at)
{
	u64 value = 0;

	if (verbs_at(t, cell->side))
		krping_buf_read(cell->bufs[0], cell->offsets[0] + at, &value, sizeof(value));
	return value;
}

void verbs_poke(struct verbs_trial *t, const struct verbs_cell *cell, u32 at, u64 value)
{
	if (verbs_at(t, cell->side))
		krping_buf_write(cell->bufs[0], cell->offsets[0] + at, &value, sizeof(value));
}

static void blame_guard(struct verbs_trial *t, const struct krping_mismatch *bad)
{
	const struct verbs_cell *cell, *nearest = NULL;
	long distance = LONG_MAX;
	char what[96];
	u32 i;

	for (cell = t->arena.cells; cell < t->arena.cells + t->arena.nr_cells; cell++) {
		for (i = 0; cell->side == t->side && i < cell->nr; i++) {
			long d = (long)bad->offset - cell->offsets[i];

			d -= d < 0 ? 0 : cell->sge[i].length - 1;
			if (abs(d) < abs(distance)) {
				distance = d;
				nearest = cell;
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
	if (!krping_guard_check(krping_buf_view(buf, 0, buf->size), GUARD(t->side), buf->size,
				&bad))
		blame_guard(t, &bad);
}

/* Be done with all cells. No source may have changed, nor any byte outside them. */
void verbs_wipe(struct verbs_trial *t)
{
	struct verbs_arena *arena = &t->arena;
	struct verbs_cell *cell;
	u32 i;

	for (cell = arena->cells; cell < arena->cells + arena->nr_cells; cell++) {
		if (cell->source)
			verbs_holds(t, cell, cell->len);
		for (i = 0; verbs_at(t, cell->side) && i < cell->nr; i++)
			krping_buf_set(cell->bufs[i], cell->offsets[i], GUARD(t->side),
				       cell->sge[i].length);
	}
	check_guards(t, arena->pages);
	check_guards(t, arena->flat);
	arena->nr_cells = 0;
	memset(arena->used, 0, sizeof(arena->used));
	krping_progress(t->w);
}
