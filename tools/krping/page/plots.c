// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The panels of "krping plot": bars as tables, and the others as data for web/plots.js. */
#include <math.h>

#include "tools/krping/page/plots.h"

void page_plots_form(struct page_plots *plots, char * const *paths, int count, bool gbit)
{
	series_form(&plots->series, paths, count);
	picture_compose(&plots->picture, &plots->series, paths, count, gbit);
}

bool page_plots_need_library(const struct page_plots *plots)
{
	for (size_t i = 0; i < plots->picture.count; i++)
		if (plots->picture.panels[i].style != PANEL_BARS)
			return true;
	return false;
}

/* The text in the margin of a bar's row, or at the bar's end. */
static const char *bar_tag(const struct panel *panel, double row, bool in_margin)
{
	for (const struct tag *tag = panel->tags; tag < panel->tags + panel->nr_tags; tag++)
		if (tag->at.y == row && !isnan(tag->at.x) == !in_margin)
			return tag->text;
	return "";
}

static void put_bars(FILE *out, const struct panel *panel)
{
	html(out, "<figure><h3>%s%s%s</h3><table class=\"bars\">\n", panel->title ?: "",
	     panel->title ? ": " : "", panel->x.title);
	for (const struct stroke *s = panel->strokes; s < panel->strokes + panel->nr_strokes; s++) {
		if (!s->count)
			continue;
		html(out, "<tr><th scope=\"row\">%s", bar_tag(panel, s->dots->y, true));
		fprintf(out, "<td><meter aria-hidden=\"true\" max=\"%g\" value=\"%g\"></meter>",
			panel->x.most, s->dots->x);
		html(out, "<td class=\"number\">%s\n", bar_tag(panel, s->dots->y, false));
	}
	html(out, "</table></figure>\n");
}

static struct json_object *scale_data(const struct scale *scale)
{
	static const char * const kinds[] = {
		[SCALE_LINEAR] = "linear", [SCALE_LOG] = "log", [SCALE_SIZES] = "sizes",
		[SCALE_TAGGED] = "tagged",
	};
	struct json_object *data = data_object();

	data_set(data, "title", data_text(scale->title));
	data_set(data, "kind", data_text(kinds[scale->kind]));
	data_set(data, "least", data_number(scale->least));
	data_set(data, "most", data_number(scale->most));
	return data;
}

static struct json_object *dot_data(struct dot dot)
{
	struct json_object *data = data_object();

	data_set(data, "x", data_number(dot.x));
	data_set(data, "y", data_number(dot.y));
	return data;
}

static struct json_object *stroke_data(const struct stroke *stroke)
{
	struct json_object *data = data_object(), *dots = data_set(data, "dots", data_array());

	data_set(data, "label", data_text(stroke->label));
	data_set(data, "colour", data_number(stroke->colour));
	data_set(data, "dash", data_number(stroke->dash));
	for (size_t i = 0; i < stroke->count; i++)
		data_push(dots, dot_data(stroke->dots[i]));
	return data;
}

static void put_panel(FILE *out, const struct panel *panel, size_t number)
{
	__autofree char *id = text_new("plot-%zu", number);
	struct json_object *data = data_object();
	struct json_object *strokes = data_set(data, "strokes", data_array());
	struct json_object *tags = data_set(data, "tags", data_array());

	data_set(data, "x", scale_data(&panel->x));
	data_set(data, "y", scale_data(&panel->y));
	data_set(data, "dense", must(json_object_new_boolean(panel->style == PANEL_LINES)));
	for (size_t i = 0; i < panel->nr_strokes; i++)
		data_push(strokes, stroke_data(&panel->strokes[i]));
	for (size_t i = 0; i < panel->nr_tags; i++)
		data_set(data_push(tags, dot_data(panel->tags[i].at)), "text",
			 data_text(panel->tags[i].text));
	html(out, "<figure data-plot=\"%s\"><h3>%s%s%s</h3>", id, panel->y.title,
	     *panel->x.title ? " against " : "", panel->x.title);
	html(out, "<noscript><p class=\"note\">This plot needs scripts.</p></noscript>");
	html_data(out, id, data);
	html(out, "</figure>\n");
}

void page_plots_write(FILE *out, const struct page_plots *plots)
{
	html(out, "<div class=\"plots\">\n");
	for (size_t i = 0; i < plots->picture.count; i++) {
		if (plots->picture.panels[i].style == PANEL_BARS)
			put_bars(out, &plots->picture.panels[i]);
		else
			put_panel(out, &plots->picture.panels[i], i);
	}
	html(out, "</div>\n");
}

void page_plots_free(struct page_plots *plots)
{
	picture_free(&plots->picture);
	series_free(&plots->series);
}
