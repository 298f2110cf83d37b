// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which figures a record's row has. Rows are printed as they come, so the widths are fixed. */
#include <math.h>

#include "tools/krping/format/columns.h"

#define RATES		(BIT(COL_BYTES) | BIT(COL_MSGS))
#define PERCENTILES	(BIT(COL_P50) | BIT(COL_P99))
#define LATENCIES	(PERCENTILES | BIT(COL_MIN) | BIT(COL_MEAN) | BIT(COL_P999) | BIT(COL_MAX))
#define LOAD		(BIT(COL_DEPTH) | BIT(COL_OFFERED))
/* What gives way to those, so that a row fits the screen. */
#define NOT_WITH_LOAD	(BIT(COL_ITERS) | BIT(COL_TIME) | BIT(COL_MIN) | BIT(COL_MEAN) | \
			 BIT(COL_MAX))

static const struct {
	const char *title, *field;
	int width;
	double unit;	/* 0 for a whole number */
} columns[NR_COLUMNS] = {
	[COL_AT]	= { "at s",		"at_ns",		8,	1e9 },
	[COL_PROBE]	= { "probe",		"probe",		8 },
	[COL_SIZE]	= { "size",		"size",			9 },
	[COL_DEPTH]	= { "depth",		"iodepth",		5 },
	[COL_OFFERED]	= { "offered/s",	"offered_per_s",	9 },
	[COL_ITERS]	= { "iterations",	"iters",		10 },
	[COL_TIME]	= { "time s",		"elapsed_ns",		8,	1e9 },
	[COL_BYTES]	= { NULL,		"bytes_per_s",		9 },
	[COL_MSGS]	= { "msgs/s",		"msgs_per_s",		10 },
	[COL_MIN]	= { "min µs",		"lat_ns/min",		7,	1e3 },
	[COL_P50]	= { "p50 µs",		"lat_ns/p50",		7,	1e3 },
	[COL_MEAN]	= { "mean µs",		"lat_ns/mean",		7,	1e3 },
	[COL_P99]	= { "p99 µs",		"lat_ns/p99",		7,	1e3 },
	[COL_P999]	= { "p99.9 µs",		"lat_ns/p999",		8,	1e3 },
	[COL_MAX]	= { "max µs",		"lat_ns/max",		7,	1e3 },
	[COL_READ_P99]	= { "read p99",		"read/lat_ns/p99",	8,	1e3 },
	[COL_WRITE_P99]	= { "write p99",	"write/lat_ns/p99",	9,	1e3 },
	[COL_STALL]	= { "stall ms",		"stall_ns",		8,	1e6 },
	[COL_LOST]	= { "lost",		"lost",			9 },
};

static unsigned int if_has(struct json_object *record, enum column column)
{
	return member(record, columns[column].field) ? BIT(column) : 0;
}

static bool is_test(struct json_object *record, const char *test)
{
	return !strcmp(string_of(record, "test"), test);
}

static unsigned int interval_layout(struct json_object *record)
{
	unsigned int layout = BIT(COL_AT) | RATES | BIT(COL_STALL) | if_has(record, COL_LOST);

	if (is_test(record, "io"))
		return layout | PERCENTILES | BIT(COL_READ_P99) | BIT(COL_WRITE_P99);
	if (member(record, "lat_ns"))
		return layout | PERCENTILES | BIT(COL_P999) | BIT(COL_MAX);
	return layout;
}

static unsigned int total_layout(struct json_object *record)
{
	unsigned int layout = if_has(record, COL_SIZE) | if_has(record, COL_LOST);
	unsigned int load = if_has(record, COL_OFFERED);

	if (!member(record, "iters"))
		return layout;
	if (is_test(record, "io") || number_of(record, "iodepth") > 1)
		load |= BIT(COL_DEPTH);
	/* The size's column also holds the labels of the rows below. */
	if (load)
		return layout | load | BIT(COL_SIZE) | RATES | PERCENTILES | BIT(COL_P999);
	layout |= BIT(COL_ITERS);
	if (!member(record, "lat_ns"))
		return layout | BIT(COL_TIME) | RATES;
	if (is_test(record, "ping"))
		return layout | BIT(COL_TIME) | RATES | PERCENTILES;
	/* The rate of a pure latency test would only repeat its mean. */
	return layout | LATENCIES | (strstr(string_of(record, "test"), "_lat") ? 0 : BIT(COL_MSGS));
}

unsigned int layout_of(struct json_object *record)
{
	if (record_kind(record) == RECORD_INTERVAL)
		return interval_layout(record);
	if (record_kind(record) == RECORD_PROBE)
		return BIT(COL_PROBE) | BIT(COL_OFFERED) | RATES | PERCENTILES | BIT(COL_P999);
	/* One layout for all tests, which take turns in a cluster's file. */
	if (record_of_pair(record))
		return BIT(COL_SIZE) | RATES | PERCENTILES;
	return total_layout(record);
}

unsigned int layout_widened(unsigned int layout, unsigned int wanted)
{
	layout |= wanted;
	return layout & LOAD ? layout & ~NOT_WITH_LOAD : layout;
}

static char *cell_of(enum column column, bool gbit, struct json_object *figures)
{
	double unit = column == COL_BYTES ? bandwidth_unit(gbit) : columns[column].unit;
	double value = number_of(figures, columns[column].field);

	if (!figures)
		return text_new("%s", columns[column].title ?: bandwidth_name(gbit));
	if (isnan(value) && column == COL_SIZE && strstr(string_of(figures, "options"), "bssplit="))
		return text_new("mixed");
	if (unit || isnan(value))
		return text_number(value / unit);
	return column == COL_SIZE ? text_size(value) : text_new("%.0f", value);
}

/* With no @figures, the titles. With a @label they are a part of the record above. */
char *layout_row(unsigned int layout, bool gbit, struct json_object *figures, const char *label)
{
	char *line = text_new("%*s", label ? columns[COL_SIZE].width : 0, label ?: "");
	int end = -1;

	/* Without a size's column, the label takes the place of the count. */
	if (label && !(layout & BIT(COL_SIZE))) {
		end += columns[COL_ITERS].width + 1;
		layout &= ~BIT(COL_ITERS);
	}
	for (enum column column = 0; column < NR_COLUMNS; column++) {
		__autofree char *cell = NULL;
		int room;

		if (!(layout & BIT(column)))
			continue;
		end += columns[column].width + 1;
		if (label && !member(figures, columns[column].field))
			continue;
		cell = cell_of(column, gbit, figures);
		room = end - text_width(line) - text_width(cell);
		text_add(&line, "", "%*s%s", max(room, (int)!!*line), "", cell);
	}
	return line;
}
