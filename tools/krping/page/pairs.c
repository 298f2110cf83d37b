// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A cluster's records, cut down to a cell for each pair and command. */
#include <math.h>

#include "tools/krping/page/cases.h"
#include "tools/krping/page/details.h"
#include "tools/krping/page/pairs.h"
#include "tools/krping/records/settings.h"

/*
 * Room for whole records. Those of passes are kept either all or not at all. The others' last
 * part is for hosts that have few so far, or one dead host would take it all.
 */
#define ROUTINE_BYTES	(4 * MIB)
#define OPEN_BYTES	MIB
#define OTHER_BYTES	(4 * MIB)
#define FEW_RECORDS	2
/* A finding that names more marks every port of its hosts. */
#define MOST_DEVICES	64

static u32 add_end(struct heat *heat, const char *host, const char *device)
{
	__autofree char *key = *device ? text_new("%s %s", host, device) : NULL;
	u32 number = strtab_add(&heat->end_keys, key ?: host);

	if (number == heat->nr_ends) {
		char *label = heat->end_keys.texts[number];

		heat->ends = grow(heat->ends, heat->nr_ends++, sizeof(*heat->ends));
		heat->ends[number] = (struct heat_end){
			label, label + strlen(label) - strlen(device),
			strtab_add(&heat->hosts, host), number,
		};
	}
	return number;
}

static void add_map(struct heat *heat, struct page_source *source, struct json_object *record,
		    const char *essential)
{
	__autofree char *test = details_test(record, essential), *part = NULL;
	u32 number = heat->nr_maps;
	struct heat_map *map;

	if (member(record, "case"))
		part = text_new("%s", string_of(record, "case"));
	else if (member(record, "size"))
		part = text_size(number_of(record, "size"));
	heat->maps = grow(heat->maps, heat->nr_maps++, sizeof(*map));
	map = &heat->maps[number];
	map->source = source;
	map->family = strtab_take(&heat->families, text_new("%p %s", source, test));
	map->shown_as = number;
	map->whole_family = !part;
	text_add(&map->label, "", "%s", test);
	text_add(&map->label, " ", "%s", part ?: "");
}

static u32 map_of(struct heat *heat, struct page_source *source, struct json_object *record,
		  const char *essential)
{
	char *key = text_new("%p\n%s\n%s\n%s\n%s\n%.0f", source, string_of(record, "test"),
			     essential, string_of(record, "name"), string_of(record, "case"),
			     member(record, "case") ? 0 : number_of(record, "size"));
	u32 number = strtab_take(&heat->map_keys, key);

	if (number == heat->nr_maps)
		add_map(heat, source, record, essential);
	return number;
}

static bool has_room(struct heat *heat, const struct heat_cell *cell, bool routine)
{
	if (routine) {
		heat->drops_routine |= heat->routine_bytes > ROUTINE_BYTES;
		return !heat->drops_routine;
	}
	if (heat->ends[cell->from].kept < FEW_RECORDS && heat->ends[cell->to].kept < FEW_RECORDS)
		return heat->other_bytes < OTHER_BYTES;
	return heat->other_bytes < OPEN_BYTES;
}

static void keep_record(struct heat *heat, u32 map, const struct heat_cell *cell,
			struct json_object *record, const char *known_why)
{
	bool routine = cell->status == PASSED && !cell->retest;
	const char *verdict = details_verdict(record, cell->status);
	struct fragment text = {};
	size_t size;

	if (!has_room(heat, cell, routine))
		return;
	html(fragment_stream(&text), "<h4>%s <span class=\"badge %s\">%s</span></h4>",
	     cell->retest ? "Retest" : "Record", verdict, verdict);
	details_write(text.out, record, known_why ?: "");
	size = fragment_size(&text);
	heat->records = grow(heat->records, heat->nr_records, sizeof(*heat->records));
	heat->records[heat->nr_records++] = (struct heat_record){
		map, cell->from, cell->to, routine, must(strdup(text.text)),
	};
	fragment_free(&text);
	if (routine) {
		heat->routine_bytes += size;
		return;
	}
	heat->other_bytes += size;
	heat->ends[cell->from].kept++;
	heat->ends[cell->to].kept++;
}

static const char *find_excuse(struct expectations *expected, struct json_object *record)
{
	__autofree char *name = expected->count ? page_case_name(record) : NULL;

	return name ? expect_match(expected, string_of(record, "device"), name, record) : NULL;
}

static u32 outcome_of(struct heat *heat, const struct heat_cell *cell, struct json_object *record)
{
	const char *verdict = details_verdict(record, cell->status);
	const char *error = string_of(record, "errno");

	if (!*error && !cell->retest)
		return strtab_add(&heat->outcomes, verdict);
	return strtab_take(&heat->outcomes, text_new("%s%s%s%s", verdict, *error ? " " : "", error,
						     cell->retest ? " (retest)" : ""));
}

void heat_take(struct heat *heat, struct page_sources *sources, struct page_source *source,
	       struct json_object *record)
{
	const char *known_why = find_excuse(&sources->expected, record);
	const char *peer_device = string_of(record, "peer_device");
	enum krping_verdict verdict = verdict_of(record);
	struct settings settings = settings_of(record);
	u32 number = map_of(heat, source, record, settings.essential);
	struct heat_map *map = &heat->maps[number];
	struct heat_cell *cell;

	map->cells = grow(map->cells, map->count, sizeof(*cell));
	cell = &map->cells[map->count++];
	cell->from = add_end(heat, string_of(record, "host"),
			     *peer_device ? string_of(record, "device") : "");
	cell->to = add_end(heat, string_of(record, "peer_host"), peer_device);
	cell->order = heat->nr_cells++;
	cell->retest = json_object_get_boolean(member(record, "retest"));
	cell->status = verdict == KRPING_PASS ? PASSED : SKIPPED;
	if (verdict == KRPING_FAIL) {
		cell->status = known_why ? KNOWN : FAILED;
		cell->wrong_data = !strcmp(string_of(record, "errno"), WRONG_DATA_ERRNO);
	}
	cell->outcome = outcome_of(heat, cell, record);
	page_figures_of(record, cell->values);
	/* The time of a brief check of data is noise, which would darken a sound map. */
	if (record_speed_kind(record, &settings) == BY_NOTHING)
		for (enum figure_id id = 0; id < FIGURES; id++)
			cell->values[id] = id == FIGURE_LOSS ? cell->values[id] : NAN;
	settings_free(&settings);
	keep_record(heat, number, cell, record, cell->status == KNOWN ? known_why : NULL);
}

/* A finding names @host, and in @devices perhaps which of its ports. */
void heat_blame(struct heat *heat, const char *host, struct json_object *devices)
{
	size_t count = json_object_is_type(devices, json_type_array) ?
		       json_object_array_length(devices) : 0;

	strtab_add(&heat->hosts, host);
	if (!count || count > MOST_DEVICES) {
		strtab_add(&heat->blamed_hosts, host);
		return;
	}
	/* With one port a host, that is its end's label. */
	strtab_add(&heat->blamed_ends, host);
	for (size_t i = 0; i < count; i++) {
		const char *device = json_object_get_string(json_object_array_get_idx(devices, i));

		strtab_take(&heat->blamed_ends, text_new("%s %s", host, device ?: ""));
	}
}

bool heat_is_blamed(const struct heat *heat, const struct heat_end *end)
{
	return strtab_has(&heat->blamed_ends, end->label) ||
	       strtab_has(&heat->blamed_hosts, heat->hosts.texts[end->host]);
}

/* A host that is known only from its inventory or a finding gets an empty row and column. */
static void add_idle_hosts(struct heat *heat)
{
	bool *has_end = must(calloc(heat->hosts.count + 1, sizeof(*has_end)));

	for (size_t i = 0; i < heat->nr_ends; i++) {
		has_end[heat->ends[i].host] = true;
		heat->ends[i].tested = true;
	}
	for (u32 host = 0; host < heat->hosts.count; host++)
		if (!has_end[host])
			add_end(heat, heat->hosts.texts[host], "");
	free(has_end);
}

/* Ports are tested against their like, so each device makes a block of the map. */
static int by_device(const void *one, const void *other)
{
	const struct heat_end *a = one, *b = other;

	if (!*a->device != !*b->device)
		return *a->device ? -1 : 1;
	return strverscmp(a->device, b->device) ?: strverscmp(a->label, b->label);
}

static void sort_ends(struct heat *heat)
{
	u32 *place = must(calloc(heat->nr_ends, sizeof(*place)));

	qsort(heat->ends, heat->nr_ends, sizeof(*heat->ends), by_device);
	for (size_t i = 0; i < heat->nr_ends; i++)
		place[heat->ends[i].number] = i;
	for (size_t i = 0; i < heat->nr_records; i++) {
		heat->records[i].from = place[heat->records[i].from];
		heat->records[i].to = place[heat->records[i].to];
	}
	for (struct heat_map *map = heat->maps; map < heat->maps + heat->nr_maps; map++) {
		for (size_t i = 0; i < map->count; i++) {
			map->cells[i].from = place[map->cells[i].from];
			map->cells[i].to = place[map->cells[i].to];
		}
	}
	free(place);
}

/* A run that ends before its first round has no size and no case. It belongs with the first. */
static void join_early_endings(struct heat *heat, struct heat_map *early)
{
	struct heat_map *map = heat->maps, *end = heat->maps + heat->nr_maps;

	for (size_t i = 0; i < early->count; i++)
		if (early->cells[i].status == PASSED)
			return;
	while (map < end && (map->family != early->family || map->whole_family))
		map++;
	if (map == end)
		return;
	for (size_t i = 0; i < early->count; i++) {
		map->cells = grow(map->cells, map->count, sizeof(*map->cells));
		map->cells[map->count++] = early->cells[i];
	}
	early->count = 0;
	early->shown_as = map->shown_as;
}

static int by_pair(const void *one, const void *other)
{
	const struct heat_cell *a = one, *b = other;

	if (a->from != b->from)
		return order_of(a->from, b->from);
	return a->to != b->to ? order_of(a->to, b->to) : order_of(a->order, b->order);
}

static int gravity(const struct heat_cell *cell)
{
	static const int of_status[] = { [SKIPPED] = 0, [PASSED] = 1, [KNOWN] = 2, [FAILED] = 4 };

	return of_status[cell->status] + cell->wrong_data;
}

/* A retest that came to a verdict replaces all but wrong data. Of repeats, the worst stands. */
static void fold(struct page_source *source, struct heat_cell *kept, const struct heat_cell *next)
{
	if (next->retest && next->status != SKIPPED && !kept->wrong_data) {
		source->superseded += kept->status == FAILED && next->status == PASSED;
		*kept = *next;
	} else if (gravity(next) > gravity(kept)) {
		*kept = *next;
	} else if (gravity(next) == gravity(kept)) {
		for (enum figure_id id = 0; id < FIGURES; id++) {
			float (*worse)(float a, float b) = page_figures[id].is_rate ? fminf : fmaxf;

			kept->values[id] = worse(kept->values[id], next->values[id]);
		}
	}
}

static void settle_map(struct heat_map *map)
{
	struct heat_cell *cells = map->cells;
	size_t count = 0;

	qsort(cells, map->count, sizeof(*cells), by_pair);
	for (size_t i = 0; i < map->count; i++) {
		if (count && cells[count - 1].from == cells[i].from &&
		    cells[count - 1].to == cells[i].to)
			fold(map->source, &cells[count - 1], &cells[i]);
		else
			cells[count++] = cells[i];
	}
	map->count = count;
	for (size_t i = 0; i < count; i++)
		map->source->pairs[cells[i].status]++;
}

/* After the last record. */
void heat_settle(struct heat *heat)
{
	add_idle_hosts(heat);
	if (!heat->nr_ends)
		return;
	sort_ends(heat);
	for (size_t i = 0; i < heat->nr_maps; i++)
		if (heat->maps[i].whole_family)
			join_early_endings(heat, &heat->maps[i]);
	for (size_t i = 0; i < heat->nr_maps; i++)
		settle_map(&heat->maps[i]);
}

void heat_free(struct heat *heat)
{
	for (size_t i = 0; i < heat->nr_maps; i++) {
		free(heat->maps[i].label);
		free(heat->maps[i].cells);
	}
	for (size_t i = 0; i < heat->nr_records; i++)
		free(heat->records[i].html);
	free(heat->maps);
	free(heat->records);
	free(heat->ends);
	strtab_free(&heat->hosts);
	strtab_free(&heat->blamed_ends);
	strtab_free(&heat->blamed_hosts);
	strtab_free(&heat->end_keys);
	strtab_free(&heat->map_keys);
	strtab_free(&heat->families);
	strtab_free(&heat->outcomes);
}
