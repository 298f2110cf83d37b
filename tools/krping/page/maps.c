// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The heat maps: a table that sums them up, and their cells for web/matrix.js. */
#include <math.h>

#include "tools/krping/page/maps.h"

#define FIRST_PAIRS	4

/* Two of these make a figure's code. None needs an escape in JSON or in a script element. */
static const char digits[] =
	"#$%&'()*+,-./0123456789:;=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`abcdefghijklmnopqrstuvwxyz{|}";

#define BASE		(sizeof(digits) - 1)
#define CODE_NONE	0
#define CODE_ZERO	1
/* The other codes go from the least figure above 0 to the greatest, by equal factors. */
#define CODE_LEAST	2
#define STEPS		(BASE * BASE - 1 - CODE_LEAST)

static char *label_of(const struct heat_map *map, bool names_files)
{
	return text_new("%s%s%s", map->label, names_files ? ", " : "",
			names_files ? map->source->path : "");
}

static size_t cells_with(const struct heat_map *map, enum status status)
{
	size_t count = 0;

	for (size_t i = 0; i < map->count; i++)
		count += map->cells[i].status == status;
	return count;
}

static void put_pair(FILE *out, const struct heat *heat, const struct heat_map *map,
		     const struct heat_cell *cell)
{
	html(out, "<a href=\"#pairs\" data-show=\"%zu %zu %zu\"><bdi>%s</bdi> to <bdi>%s</bdi></a>",
	     (size_t)map->shown_as, (size_t)cell->from, (size_t)cell->to,
	     heat->ends[cell->from].label, heat->ends[cell->to].label);
}

/* Items of the list of findings. */
void maps_write_failures(FILE *out, const struct heat *heat, bool names_files)
{
	for (size_t number = 0; number < heat->nr_maps; number++) {
		__autofree char *label = label_of(&heat->maps[number], names_files);
		const struct heat_map *map = &heat->maps[number];
		size_t failed = cells_with(map, FAILED), shown = 0;

		if (!failed)
			continue;
		html(out, "<li><b>%zu pair%s failed</b> <span class=\"place\">%s</span><p>", failed,
		     plural(failed), label);
		for (size_t i = 0; i < map->count && shown < FIRST_PAIRS; i++) {
			if (map->cells[i].status != FAILED)
				continue;
			html(out, "%s", shown++ ? "; " : "");
			put_pair(out, heat, map, &map->cells[i]);
			html(out, ": %s", heat->outcomes.texts[map->cells[i].outcome]);
		}
		if (failed > shown)
			html(out, "; and %zu more", failed - shown);
		html(out, "</p>\n");
	}
}

/* NULL if no cell has that figure. */
static const struct heat_cell *worst_cell(const struct heat_map *map, enum figure_id id)
{
	double sign = page_figures[id].is_rate ? -1 : 1;
	const struct heat_cell *worst = NULL;

	for (size_t i = 0; i < map->count; i++) {
		float value = map->cells[i].values[id];

		if (!isnan(value) && (!worst || sign * value > sign * worst->values[id]))
			worst = &map->cells[i];
	}
	return worst;
}

static void put_figure(FILE *out, enum figure_id id, double value)
{
	__autofree char *text = page_figure_text(id, value);

	html(out, "<td class=\"number\">%s", text);
}

/* The script puts a radio button in the label. */
static void begin_row(FILE *out, const struct heat_map *map, const char *label, size_t view,
		      const char *figure)
{
	size_t passed = cells_with(map, PASSED), skipped = cells_with(map, SKIPPED);

	html(out, "<tr><th scope=\"row\"><label data-view=\"%zu %zu\"><bdi>%s</bdi>: %s</label>",
	     (size_t)map->shown_as, view, label, figure);
	html(out, "<td class=\"number\">%zu<td class=\"number\">%zu<td class=\"number\">%zu",
	     passed, map->count - passed - skipped, skipped);
}

static void put_rows(FILE *out, const struct heat *heat, const struct heat_map *map,
		     const char *label)
{
	size_t views = 0;

	for (enum figure_id id = 0; id < FIGURES; id++) {
		const struct heat_cell *worst = worst_cell(map, id);
		struct sample all;

		if (!worst)
			continue;
		all = sample_of(&map->cells->values[id], map->count, sizeof(*worst));
		begin_row(out, map, label, views++, page_figures[id].name);
		put_figure(out, id, page_figures[id].is_rate ? all.most : all.least);
		put_figure(out, id, all.median);
		put_figure(out, id, worst->values[id]);
		html(out, "<td><bdi>%s</bdi> to <bdi>%s</bdi>\n", heat->ends[worst->from].label,
		     heat->ends[worst->to].label);
	}
	if (!views) {
		begin_row(out, map, label, 0, "verdict");
		html(out, "<td><td><td><td>\n");
	}
}

void maps_write(FILE *out, const struct heat *heat, bool names_files)
{
	static const char * const titles[] = {
		"Passed", "Failed", "Not run", "Best", "Median", "Worst"
	};
	size_t hosts = heat->hosts.count, ports = 0;

	for (size_t i = 0; i < heat->nr_ends; i++)
		ports += !!*heat->ends[i].device;
	html(out, "<p>%zu host%s", hosts, plural(hosts));
	if (ports)
		html(out, ", with %zu port%s tested", ports, plural(ports));
	else
		html(out, ", which make %zu pairs", hosts * (hosts - 1));
	html(out, ". Each direction is a pair of its own, from the client to the server.</p>\n");
	html(out, "<div class=\"scroll\" tabindex=\"-1\"><table id=\"figures\">");
	html(out, "<thead><tr><th>Figure");
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		html(out, "<th class=\"number\">%s", titles[i]);
	html(out, "<th>Worst pair<tbody>\n");
	for (size_t i = 0; i < heat->nr_maps; i++) {
		__autofree char *label = label_of(&heat->maps[i], names_files);

		if (heat->maps[i].count)
			put_rows(out, heat, &heat->maps[i], label);
	}
	html(out, "</table></div>\n<noscript><p class=\"note\">The heat maps need scripts.</p>");
	html(out, "</noscript><div id=\"heat\"></div>\n");
}

static bool continues(const struct heat_cell *before, const struct heat_cell *cell)
{
	return before->from == cell->from && before->to + 1 == cell->to &&
	       before->outcome == cell->outcome;
}

/* For each stretch of a row that has one outcome: the row, first column, length and outcome. */
static struct json_object *runs_of(const struct heat_map *map)
{
	struct json_object *text;
	struct fragment runs = {};
	size_t first, end;

	fragment_stream(&runs);
	for (first = 0; first < map->count; first = end) {
		const struct heat_cell *cell = &map->cells[first];

		for (end = first + 1; end < map->count; end++)
			if (!continues(&map->cells[end - 1], &map->cells[end]))
				break;
		fprintf(runs.out, "%s%u %u %zu %u", first ? " " : "", cell->from, cell->to,
			end - first, cell->outcome);
	}
	fragment_size(&runs);
	text = must(json_object_new_string(runs.text));
	fragment_free(&runs);
	return text;
}

static struct json_object *figure_data(const struct heat_map *map, enum figure_id id)
{
	__autofree char *codes = must(calloc(map->count + 1, 2));
	struct json_object *figure = data_object();
	double least = INFINITY, most = 0, step;

	for (size_t i = 0; i < map->count; i++) {
		double value = map->cells[i].values[id];

		least = value > 0 ? fmin(least, value) : least;
		most = fmax(most, value);
	}
	step = most > least ? log(most / least) / STEPS : 1;
	for (size_t i = 0; i < map->count; i++) {
		double value = map->cells[i].values[id];
		size_t code = isnan(value) ? CODE_NONE : CODE_ZERO;

		if (value > 0)
			code = CODE_LEAST + min_t(size_t, lround(log(value / least) / step), STEPS);
		codes[2 * i] = digits[code / BASE];
		codes[2 * i + 1] = digits[code % BASE];
	}
	data_set(figure, "name", data_text(page_figures[id].name));
	data_set(figure, "unit", data_text(page_figures[id].unit));
	data_set(figure, "isRate", must(json_object_new_boolean(page_figures[id].is_rate)));
	data_set(figure, "least", data_number(most ? least : 0));
	data_set(figure, "step", data_number(step));
	data_set(figure, "codes", must(json_object_new_string(codes)));
	return figure;
}

static struct json_object *map_data(const struct heat_map *map, bool names_files)
{
	__autofree char *label = label_of(map, names_files);
	struct json_object *data = data_object(), *figures;

	data_set(data, "label", data_text(label));
	data_set(data, "runs", runs_of(map));
	figures = data_set(data, "figures", data_array());
	for (enum figure_id id = 0; id < FIGURES; id++)
		if (worst_cell(map, id))
			data_push(figures, figure_data(map, id));
	return data;
}

static void put_records(FILE *out, const struct heat *heat)
{
	for (size_t i = 0; i < heat->nr_records; i++) {
		const struct heat_record *record = &heat->records[i];

		if (record->routine && heat->drops_routine)
			continue;
		fprintf(out, "<template data-pair=\"%u %u %u\">%s</template>\n",
			heat->maps[record->map].shown_as, record->from, record->to, record->html);
	}
}

void maps_write_data(FILE *out, const struct heat *heat, bool names_files)
{
	struct json_object *data = data_object();
	struct json_object *ends = data_set(data, "ends", data_array());
	struct json_object *blamed = data_set(data, "blamed", data_array());
	struct json_object *outcomes = data_set(data, "outcomes", data_array());
	struct json_object *maps = data_set(data, "maps", data_array());

	data_set(data, "digits", data_text(digits));
	for (size_t i = 0; i < heat->nr_ends; i++) {
		data_push(ends, data_text(heat->ends[i].label));
		if (heat_is_blamed(heat, &heat->ends[i]))
			data_push(blamed, data_number(i));
	}
	for (size_t i = 0; i < heat->outcomes.count; i++)
		data_push(outcomes, data_text(heat->outcomes.texts[i]));
	for (size_t i = 0; i < heat->nr_maps; i++)
		data_push(maps, map_data(&heat->maps[i], names_files));
	html_data(out, "heat-data", data);
	put_records(out, heat);
}
