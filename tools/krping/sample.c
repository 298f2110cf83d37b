// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The median and the range of one figure, over repeated runs. */
#include <math.h>

#include "tools/krping/cli.h"

static int by_value(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

/* A datagram test's rates count what was sent, so a link that lost more would look no slower. */
static double arrived(struct json_object *record, const char *rate)
{
	double lost = number_of(record, "lost"), iters = number_of(record, "iters");

	return number_of(record, rate) * (lost > 0 && iters >= lost ? 1 - lost / iters : 1);
}

/* Only a run that passed has figures to go by. With none, the median is NAN. */
struct sample sample_of(struct json_object *records, const char *figure)
{
	double *values = must(calloc(list_len(records) + 1, sizeof(*values)));
	struct sample sample = { .median = NAN };
	size_t i, n = 0;

	for (i = 0; i < list_len(records); i++) {
		struct json_object *record = list_item(records, i);

		values[n] = starts_with(figure, "lat_ns") ? number_of(record, figure) :
							    arrived(record, figure);
		n += verdict_of(record) == KRPING_PASS && !isnan(values[n]);
	}
	qsort(values, n, sizeof(*values), by_value);
	if (n)
		sample = (struct sample){
			.count = n, .median = (values[(n - 1) / 2] + values[n / 2]) / 2,
			.least = values[0], .most = values[n - 1],
		};
	free(values);
	return sample;
}
