// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The figures that the page shows of a test, and their units. */
#include <math.h>

#include "tools/krping/page/figure.h"

struct page_figure page_figures[FIGURES] = {
	[FIGURE_BANDWIDTH]	= { "bandwidth", "MiB/s", BYTES_PER_S, MIB, true },
	[FIGURE_RATE]		= { "rate", "msgs/s", MSGS_PER_S, 1, true },
	[FIGURE_P50]		= { "median latency", "µs", P50, 1e3 },
	[FIGURE_P99]		= { "p99 latency", "µs", P99, 1e3 },
	[FIGURE_LOSS]		= { "lost", "%", LOSS, 1 },
};

void page_figures_choose_unit(bool gbit)
{
	page_figures[FIGURE_BANDWIDTH].unit = bandwidth_name(gbit);
	page_figures[FIGURE_BANDWIDTH].scale = bandwidth_unit(gbit);
}

/* In their units. One that the record lacks, or that only restates another, is NAN. */
void page_figures_of(struct json_object *record, float values[FIGURES])
{
	static const char * const by_rate[] = { "fr", "txn", "conn", NULL };
	const char *test = string_of(record, "test");
	float metrics[METRICS];

	metrics_of(record, metrics);
	for (enum figure_id id = 0; id < FIGURES; id++)
		values[id] = metrics[page_figures[id].metric] / page_figures[id].scale;
	if (among(test, by_rate))
		values[FIGURE_BANDWIDTH] = NAN;
	else if (strcmp(test, "io"))
		values[FIGURE_RATE] = NAN;
	if (!isnan(values[FIGURE_P50]) && (strstr(test, "_lat") || !strcmp(test, "ping")))
		values[FIGURE_BANDWIDTH] = NAN;
}

char *page_figure_text(enum figure_id id, double value)
{
	char *text = text_number(value);

	text_add(&text, " ", "%s", page_figures[id].unit);
	return text;
}
