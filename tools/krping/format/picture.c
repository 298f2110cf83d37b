// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A picture as panels, one below the other, with their strokes, tags and scales. */
#include <math.h>

#include "tools/krping/format/picture.h"

/* Values that differ by more would flatten each other on a linear scale. */
#define LOG_FROM	20

/* This and the next are valid until another is added. */
struct panel *picture_add(struct picture *picture, enum panel_style style, const char *x_title,
			  const char *y_title)
{
	struct panel *panel;

	picture->panels = grow(picture->panels, picture->count, sizeof(*panel));
	panel = &picture->panels[picture->count++];
	panel->style = style;
	panel->x.title = must(strdup(x_title));
	panel->y.title = must(strdup(y_title));
	return panel;
}

struct stroke *panel_stroke(struct panel *panel, const char *label, unsigned int colour,
			    enum dash dash)
{
	panel->strokes = grow(panel->strokes, panel->nr_strokes, sizeof(*panel->strokes));
	panel->strokes[panel->nr_strokes] = (struct stroke){ label, colour, dash };
	return &panel->strokes[panel->nr_strokes++];
}

void stroke_add(struct stroke *stroke, double x, double y)
{
	if (isnan(x))
		return;
	stroke->dots = grow(stroke->dots, stroke->count, sizeof(*stroke->dots));
	stroke->dots[stroke->count++] = (struct dot){ x, y };
}

/* Takes over @text. */
void panel_tag(struct panel *panel, double x, double y, char *text)
{
	panel->tags = grow(panel->tags, panel->nr_tags, sizeof(*panel->tags));
	panel->tags[panel->nr_tags++] = (struct tag){ { x, y }, text };
}

static void widen(struct dot *least, struct dot *most, const struct panel *panel)
{
	for (const struct stroke *s = panel->strokes; s < panel->strokes + panel->nr_strokes; s++) {
		for (size_t i = 0; i < s->count; i++) {
			*least = (struct dot){ fmin(least->x, s->dots[i].x),
					       fmin(least->y, s->dots[i].y) };
			*most = (struct dot){ fmax(most->x, s->dots[i].x),
					      fmax(most->y, s->dots[i].y) };
		}
	}
}

static void fit_scale(struct scale *scale, double least, double most, double room)
{
	if (scale->kind == SCALE_LINEAR) {
		scale->most = most > 0 ? most * room : 1;
	} else if (scale->kind == SCALE_LOG) {
		scale->least = pow(10, floor(log10(least)));
		scale->most = pow(10, ceil(log10(most)));
	} else if (scale->kind == SCALE_SIZES) {
		scale->least = exp2(floor(log2(least)) - 0.3);
		scale->most = exp2(ceil(log2(most)) + 0.3);
	}
}

/* Gives the panels from @first on the same scales, so that they can be held against each other. */
void picture_fit(struct picture *picture, size_t first, bool may_log)
{
	/* Tags stand to the right of their dots. */
	static const double room[] = {
		[PANEL_POINTS] = 1.12, [PANEL_LINES] = 1, [PANEL_BARS] = 1.3,
	};
	struct panel *end = picture->panels + picture->count, *panel;
	struct dot least = { INFINITY, INFINITY }, most = {};

	for (panel = picture->panels + first; panel < end; panel++)
		widen(&least, &most, panel);
	for (panel = picture->panels + first; panel < end; panel++) {
		if (may_log && least.y > 0 && most.y > LOG_FROM * least.y)
			panel->y.kind = SCALE_LOG;
		fit_scale(&panel->x, least.x, most.x, room[panel->style]);
		fit_scale(&panel->y, least.y, most.y, 1.08);
	}
}

void picture_free(struct picture *picture)
{
	for (struct panel *p = picture->panels; p < picture->panels + picture->count; p++) {
		while (p->nr_strokes)
			free(p->strokes[--p->nr_strokes].dots);
		while (p->nr_tags)
			free(p->tags[--p->nr_tags].text);
		free(p->strokes);
		free(p->tags);
		free(p->title);
		free(p->x.title);
		free(p->y.title);
	}
	free(picture->panels);
}
