// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A row of a comparison, in words and as JSON. */
#include "tools/krping/format/change.h"

static const struct {
	const char *key, *mark, *total;
} findings[FINDINGS] = {
	[WRONG_DATA]	= { "wrong_data",	"WRONG DATA",	"now with wrong data" },
	[NEW_FAILURE]	= { "new_failure",	"NEW FAILURE",	"newly failing" },
	[OTHER_FAILURE]	= { "other_failure",	"OTHER FAILURE", "failing in another way" },
	[FAILS_MORE]	= { "fails_more_often",	"FAILS MORE OFTEN", "failing more often" },
	[SLOWER]	= { "slower",		"SLOWER",	"slower" },
	[LOSES_MORE]	= { "loses_more",	"LOSES MORE",	"losing more" },
	[MISSING]	= { "missing",		"MISSING",	"missing" },
	[NOT_RUN]	= { "not_run",		"NOT RUN",	"skipped or stopped" },
	[FIXED]		= { "fixed",		"fixed",	"fixed" },
	[STILL_FAILS]	= { "still_fails",	"",		"still failing" },
	[FASTER]	= { "faster",		"faster",	"faster" },
	[SAME]		= { "unchanged",	"",		"unchanged" },
	[NOW_RUNS]	= { "now_runs",		"now runs",	"now running" },
	[ONLY_OLD]	= { "only_in_old",	"only in old",	"only in old" },
	[ONLY_NEW]	= { "only_in_new",	"only in new",	"only in new" },
	[NEVER_RAN]	= { "never_ran",	"",		"run in neither" },
};

/* The keys are those of the columns in CSV. */
static const struct {
	const char *key, *unit;
	double scale;
} metrics[METRICS] = {
	[BYTES_PER_S]	= { "bytes_per_s" },
	[MSGS_PER_S]	= { "msgs_per_s",	"msgs/s",	1 },
	[P50]		= { "lat_p50_ns",	"µs",		1e3 },
	[P99]		= { "lat_p99_ns",	"µs",		1e3 },
	[P999]		= { "lat_p999_ns",	"µs",		1e3 },
	[LOSS]		= { "lost_percent",	"%",		1 },
	[READS_PER_S]	= { "read_msgs_per_s",	"msgs/s",	1 },
	[READ_P50]	= { "read_lat_p50_ns",	"µs",		1e3 },
	[READ_P99]	= { "read_lat_p99_ns",	"µs",		1e3 },
	[WRITES_PER_S]	= { "write_msgs_per_s",	"msgs/s",	1 },
	[WRITE_P50]	= { "write_lat_p50_ns",	"µs",		1e3 },
	[WRITE_P99]	= { "write_lat_p99_ns",	"µs",		1e3 },
};

bool change_is_absence(enum finding finding)
{
	return finding == MISSING || finding == NOT_RUN;
}

bool change_fails(const struct change_view *v, enum finding finding)
{
	return change_is_absence(finding) ? !v->allow_missing : finding < MISSING;
}

/* Capitals are for what fails the comparison. */
const char *change_mark(const struct change_view *v, enum finding finding)
{
	if (v->allow_missing && change_is_absence(finding))
		return finding == MISSING ? "missing" : "not run";
	return findings[finding].mark;
}

const char *change_total(enum finding finding)
{
	return findings[finding].total;
}

const char *change_key(enum finding finding)
{
	return findings[finding].key;
}

/* A failure among repeats shows before a pass, and so does what kept one from running. */
static enum krping_verdict verdict_shown(const struct row *row, enum side side)
{
	const struct repeats *repeats = &row->sides[side];

	if (side == NEW && row->failure)
		return row->failure->verdict;
	if (repeats_with(repeats, KRPING_FAIL))
		return KRPING_FAIL;
	if (repeats_with(repeats, KRPING_PASS))
		return KRPING_PASS;
	return repeats_with(repeats, KRPING_SKIP) ? KRPING_SKIP : KRPING_STOPPED;
}

/* For a failure that has changed: the new one's errno, and the first old one's. */
static u32 errno_shown(const struct row *row, enum side side)
{
	const struct result *r = row->sides[OLD].first;

	if (side == NEW)
		return row->failure->error;
	while (r->verdict != KRPING_FAIL)
		r++;
	return r->error;
}

static char *verdict_cell(const struct change_view *v, const struct row *row, enum side side)
{
	const struct repeats *repeats = &row->sides[side];
	enum krping_verdict verdict = verdict_shown(row, side);
	bool by_errno = row->finding == WRONG_DATA || row->finding == OTHER_FAILURE;
	u32 error = by_errno ? errno_shown(row, side) : 0;
	size_t i, alike = 0;
	char *text;

	if (!repeats->count)
		return text_new("-");
	for (i = 0; i < repeats->count; i++)
		alike += repeats->first[i].verdict == verdict &&
			 (!by_errno || repeats->first[i].error == error);
	text = text_plain(error ? text_at(v->digest, error) : krping_verdict_names[verdict]);
	if (repeats->count > 1)
		text_add(&text, " ", "(%zu of %zu)", alike, repeats->count);
	return text;
}

/* The spread is half the range, against the median. */
static char *metric_cell(const struct change_view *v, const struct row *row, enum side side)
{
	const struct sample *sample = &row->samples[side];
	bool bytes = row->metric == BYTES_PER_S;
	char *text = text_number(sample->median /
				 (bytes ? bandwidth_unit(v->gbit) : metrics[row->metric].scale));

	text_add(&text, " ", "%s", bytes ? bandwidth_name(v->gbit) : metrics[row->metric].unit);
	if (sample->count > 1)
		text_add(&text, " ", "±%.1f%% (%zu)", sample->median ?
			 50 * (sample->most - sample->least) / sample->median : 0, sample->count);
	return text;
}

static char *change_cell(const struct row *row)
{
	double old = row->samples[OLD].median, new = row->samples[NEW].median;

	return old ? text_new("%+.1f%%", 100 * (new - old) / old) : text_new("-");
}

char *change_label(const struct change_view *v, const struct row *row)
{
	__autofree char *label = pair_label(v->digest, v->pair);

	if (row->hosts)
		text_add(&label, " ", "%s", text_at(v->digest, row->hosts));
	if (row->aspect)
		text_add(&label, ", ", "%s", row->aspect);
	return text_plain(label);
}

/* All but the last, which is change_note(). The caller frees them. */
void change_cells(const struct change_view *v, const struct row *row, char **cells)
{
	bool of_verdicts = row->metric == METRICS;

	cells[0] = change_label(v, row);
	for (enum side side = OLD; side < SIDES; side++)
		cells[1 + side] = (of_verdicts ? verdict_cell : metric_cell)(v, row, side);
	cells[3] = of_verdicts ? text_new("%s", "") : change_cell(row);
}

char *change_note(const struct change_view *v, const struct row *row)
{
	__autofree char *changes = pair_changes(v->digest, v->pair);
	char *note = text_new("%s", change_mark(v, row->finding));

	if (changes)
		text_add(&note, " ", "(%s)", changes);
	return note;
}

/* With the digits that a float holds. */
static void set_number(struct json_object *object, const char *key, double value)
{
	__autofree char *text = text_new(value < 1e6 ? "%.7g" : "%.0f", value);

	set_member(object, key, json_object_new_double_s(value, text));
}

static void set_known(const struct change_view *v, struct json_object *object, const char *key,
		      u32 string)
{
	if (string)
		set_string(object, key, text_at(v->digest, string));
}

static struct json_object *side_json(const struct row *row, enum side side)
{
	struct json_object *object = must(json_object_new_object());
	const struct sample *sample = &row->samples[side];

	if (row->metric == METRICS) {
		for (enum krping_verdict verdict = 0; verdict < KRPING_VERDICTS; verdict++)
			set_number(object, krping_verdict_names[verdict],
				   repeats_with(&row->sides[side], verdict));
		return object;
	}
	set_number(object, "value", sample->median);
	set_number(object, "repeats", sample->count);
	if (sample->count > 1) {
		set_number(object, "min", sample->least);
		set_number(object, "max", sample->most);
	}
	return object;
}

struct json_object *change_json(const struct change_view *v, const struct row *row)
{
	__autofree char *label = change_label(v, row), *changes = pair_changes(v->digest, v->pair);
	const struct result *r = row->sides[row->sides[NEW].count ? NEW : OLD].first;
	double old = row->samples[OLD].median, new = row->samples[NEW].median;
	struct json_object *object = must(json_object_new_object());

	set_string(object, "test", label);
	set_string(object, "result", change_key(row->finding));
	set_member(object, "worse", json_object_new_boolean(change_fails(v, row->finding)));
	if (row->hosts) {
		set_known(v, object, "host", r->host);
		set_known(v, object, "peer_host", r->peer_host);
	}
	set_string(object, "metric", row->metric == METRICS ? "verdict" : metrics[row->metric].key);
	set_member(object, "old", side_json(row, OLD));
	set_member(object, "new", side_json(row, NEW));
	if (row->metric != METRICS && old)
		set_number(object, "change_percent", 100 * (new - old) / old);
	if (row->failure) {
		set_known(v, object, "errno", row->failure->error);
		set_known(v, object, "reason", row->failure->reason);
	}
	if (changes)
		set_string(object, "differs", changes);
	return object;
}
