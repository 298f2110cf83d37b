// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records for people. Rows are printed as they come, so the columns have fixed widths. */
#include <math.h>

#include "tools/krping/format/evidence.h"
#include "tools/krping/format/table.h"
#include "tools/krping/records/settings.h"

enum {
	SIZE	= BIT(0),
	COUNT	= BIT(1),
	BYTES	= BIT(2),
	RATE	= BIT(3),
	LATENCY	= BIT(4),
	LOST	= BIT(5),
	PEER	= BIT(6),
};

static const struct column {
	const char *title, *field;
	unsigned int group;
	int width;
	double unit;	/* 0 for a whole number */
} columns[] = {
	{ "size",	"size",		SIZE,		9 },
	{ "iterations",	"iters",	COUNT,		10 },
	{ "time s",	"elapsed_ns",	BYTES,		8,	1e9 },
	{ "MiB/s",	"bytes_per_s",	BYTES,		9,	MIB },
	{ "msgs/s",	"msgs_per_s",	RATE,		10 },
	{ "min µs",	"lat_ns/min",	LATENCY,	7,	1e3 },
	{ "p50 µs",	"lat_ns/p50",	LATENCY,	7,	1e3 },
	{ "mean µs",	"lat_ns/mean",	LATENCY,	7,	1e3 },
	{ "p99 µs",	"lat_ns/p99",	LATENCY,	7,	1e3 },
	{ "p99.9 µs",	"lat_ns/p999",	LATENCY,	8,	1e3 },
	{ "max µs",	"lat_ns/max",	LATENCY,	7,	1e3 },
	{ "lost",	"lost",		LOST,		9 },
};

static unsigned int columns_of(struct json_object *record)
{
	unsigned int groups = member(record, "size") ? SIZE : 0;

	if (is_server(record) && member(record, "peer"))
		groups |= PEER;
	if (member(record, "lost"))
		groups |= LOST;
	if (!member(record, "iters"))
		return groups;
	if (!member(record, "lat_ns"))
		return groups | COUNT | BYTES | RATE;
	/* The rate of a pure latency test would only repeat its mean. */
	return groups | COUNT | LATENCY | (strstr(string_of(record, "test"), "_lat") ? 0 : RATE);
}

static char *heading_of(const struct table *table, struct json_object *record)
{
	__autofree char *settings = settings_essential(record);
	__autofree char *local = host_in(record, "local"), *peer = host_in(record, "peer");
	char *text = text_new("%s", string_of(record, "test"));

	text_add(&text, ",", "%s", settings);
	if (member(record, "name"))
		text_add(&text, " ", "\"%s\"", string_of(record, "name"));
	text_add(&text, ": ", "%s", string_of(record, "role"));
	if (member(record, "device"))
		text_add(&text, " ", "on %s (%s, %s)", string_of(record, "device"),
			 string_of(record, "driver"), string_of(record, "transport"));
	if (*local && table->names_hosts)
		text_add(&text, " ", "%s %s", is_server(record) ? "at" : "from", local);
	if (*peer && !is_server(record))
		text_add(&text, " ", "to %s", peer);
	return text;
}

static char *cell_of(const struct column *column, struct json_object *record)
{
	double value = number_of(record, column->field);

	if (column->unit || isnan(value))
		return text_number(value / column->unit);
	return column->group == SIZE ? text_size(value) : text_new("%.0f", value);
}

/* With no @record, the titles. */
static void print_row(unsigned int groups, struct json_object *record)
{
	const struct column *column;
	__autofree char *line = NULL;

	for (column = columns; column < columns + ARRAY_SIZE(columns); column++) {
		__autofree char *cell = record ? cell_of(column, record) :
						 must(strdup(column->title));

		if (groups & column->group)
			text_add(&line, " ", "%*s%s", max(column->width - text_width(cell), 0), "",
				 cell);
	}
	text_add(&line, "  ", "%-7s", record ? string_of(record, "verdict") : "verdict");
	if (groups & PEER)
		text_add(&line, "  ", "%s", record ? string_of(record, "peer") : "client");
	print_line("%s", line);
}

static void print_case(struct table *table, struct json_object *record)
{
	__autofree char *name = full_name(record);

	table->cases[verdict_of(record)]++;
	print_line("  %s  %s%s%s", string_of(record, "verdict"), name,
		   member(record, "reason") ? ": " : "", string_of(record, "reason"));
	if (member(record, "program"))
		print_line("    program=%s failed in %s of %s replays",
			   string_of(record, "program"), string_of(record, "replays_failed"),
			   string_of(record, "replays"));
	if (member(record, "programs"))
		print_line("    %s of %s programs, with %s steps in all, failed%s",
			   string_of(record, "failures"), string_of(record, "programs"),
			   string_of(record, "steps"), member(record, "program") ? " so" : "");
}

static void print_round(struct table *table, struct json_object *record)
{
	unsigned int groups = columns_of(record);

	/* A run that never began needs no table, unless it is one client's of several. */
	if ((groups & ~table->columns) && (groups & (COUNT | PEER))) {
		table->columns |= groups;
		print_row(table->columns, NULL);
	}
	if (table->columns)
		print_row(table->columns, record);
	if (verdict_of(record) != KRPING_PASS)
		print_line("  %s, %s: %s", string_of(record, "verdict"), string_of(record, "errno"),
			   string_of(record, "reason"));
	else if (!table->columns)
		print_line("  pass");
}

void table_row(struct table *table, struct json_object *record)
{
	char *heading = heading_of(table, record);

	if (!table->heading || strcmp(heading, table->heading)) {
		bool first = !table->heading;

		table_end(table);
		if (!first)
			putchar('\n');
		print_line("%s", heading);
	}
	free(table->heading);
	table->heading = heading;

	if (member(record, "case"))
		print_case(table, record);
	else
		print_round(table, record);
	evidence_print(record, WHOLE_TRACE, "    ");
}

void table_end(struct table *table)
{
	const unsigned int *cases = table->cases;

	if (cases[KRPING_PASS] || cases[KRPING_FAIL] || cases[KRPING_SKIP])
		printf("%u passed, %u failed, %u skipped\n", cases[KRPING_PASS], cases[KRPING_FAIL],
		       cases[KRPING_SKIP]);
	free(table->heading);
	*table = (struct table){ .names_hosts = table->names_hosts };
}
