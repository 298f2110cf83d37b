/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PICTURE_H
#define KRPING_CLI_PICTURE_H

#include "tools/krping/util/text.h"

/* As many as there are colours. */
#define PANEL_CURVES	7

/* A y that is NAN leaves a gap. */
struct dot {
	double x, y;
};

/* A latency's curve has a stroke for each. */
enum dash {
	DASH_MEDIAN,
	DASH_P99,
	DASH_P999,
	DASHES,
};

struct stroke {
	const char *label;
	unsigned int colour;
	enum dash dash;
	struct dot *dots;
	size_t count;
};

/* Text at a dot, or with a coordinate that is NAN, in the margin beside the other. */
struct tag {
	struct dot at;
	char *text;
};

enum scale_kind {
	SCALE_LINEAR,
	SCALE_LOG,
	SCALE_SIZES,
	SCALE_TAGGED,	/* tags take the place of its numbers */
};

struct scale {
	char *title;
	enum scale_kind kind;
	double least, most;
};

enum panel_style {
	PANEL_POINTS,
	PANEL_LINES,
	PANEL_BARS,	/* a dot's x is the length, and its y the row, from 0 down */
};

struct panel {
	char *title;
	enum panel_style style;
	struct scale x, y;
	struct stroke *strokes;
	struct tag *tags;
	size_t nr_strokes, nr_tags;
};

struct picture {
	struct panel *panels;
	size_t count;
};

struct panel *picture_add(struct picture *picture, enum panel_style style, const char *x_title,
			  const char *y_title);
struct stroke *panel_stroke(struct panel *panel, const char *label, unsigned int colour,
			    enum dash dash);
void stroke_add(struct stroke *stroke, double x, double y);
void panel_tag(struct panel *panel, double x, double y, char *text);
void picture_fit(struct picture *picture, size_t first, bool may_log);
void picture_free(struct picture *picture);

#endif
