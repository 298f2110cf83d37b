/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SAMPLE_H
#define KRPING_CLI_SAMPLE_H

#include "tools/krping/records/settings.h"

/* For qsort(). */
#define order_of(a, b)	({ __auto_type _x = (a); __auto_type _y = (b); (_x > _y) - (_x < _y); })

enum metric {
	BYTES_PER_S,
	MSGS_PER_S,
	P50,
	P99,
	P999,
	LOSS,		/* in percent of what was sent */
	ITERS,
	/* Those of test=io, for each direction. */
	READS_PER_S,
	READ_P50,
	READ_P99,
	READ_ITERS,
	WRITES_PER_S,
	WRITE_P50,
	WRITE_P99,
	WRITE_ITERS,
	METRICS,
};

/* Which of its metrics tell how fast a test is. */
enum speed_kind {
	BY_BANDWIDTH,
	BY_RATE,
	BY_LATENCY,
	BY_LOAD,	/* that a search has found; the latency was its target */
	BY_NOTHING,
};

struct sample {
	size_t count;
	double median, least, most, most_but_one;
};

enum speed_kind record_speed_kind(struct json_object *record, const struct settings *settings);
void figures_metrics(struct json_object *figures, float metrics[METRICS]);
void metrics_of(struct json_object *record, float metrics[METRICS]);
struct sample sample_of(const float *first, size_t count, size_t stride);

#endif
