/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SAMPLE_H
#define KRPING_CLI_SAMPLE_H

#include "tools/krping/records/record.h"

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
	METRICS,
};

struct sample {
	size_t count;
	double median, least, most, most_but_one;
};

void metrics_of(struct json_object *record, float metrics[METRICS]);
struct sample sample_of(const float *first, size_t count, size_t stride);

#endif
