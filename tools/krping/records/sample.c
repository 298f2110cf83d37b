// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A record's metrics, and the median and the range of one over repeated runs. */
#include <math.h>

#include "tools/krping/records/sample.h"

/* Only a run that passed has metrics to go by. One that it lacks is NAN. */
void metrics_of(struct json_object *record, float metrics[METRICS])
{
	double lost = number_of(record, "lost"), iters = number_of(record, "iters");
	double sent = number_of(record, "sent"), arrived = 1;

	for (enum metric metric = 0; metric < METRICS; metric++)
		metrics[metric] = NAN;
	if (verdict_of(record) != KRPING_PASS)
		return;
	/* With no "sent", the counts and the rates include the datagrams that were lost. */
	if (isnan(sent)) {
		sent = iters;
		if (lost > 0 && iters >= lost)
			arrived = 1 - lost / iters;
	}
	metrics[BYTES_PER_S] = number_of(record, "bytes_per_s") * arrived;
	metrics[MSGS_PER_S] = number_of(record, "msgs_per_s") * arrived;
	metrics[P50] = number_of(record, "lat_ns/p50");
	metrics[P99] = number_of(record, "lat_ns/p99");
	metrics[P999] = number_of(record, "lat_ns/p999");
	metrics[ITERS] = iters * arrived;
	if (sent > 0)
		metrics[LOSS] = 100 * lost / sent;
}

static int by_value(const void *a, const void *b)
{
	return order_of(*(const float *)a, *(const float *)b);
}

/* Of @count values that are @stride bytes apart, less the NANs. With none, the median is NAN. */
struct sample sample_of(const float *first, size_t count, size_t stride)
{
	float *values = must(reallocarray(NULL, count + 1, sizeof(*values)));
	struct sample sample = { .median = NAN };
	size_t i, n = 0;

	for (i = 0; i < count; i++) {
		values[n] = *(const float *)((const char *)first + i * stride);
		n += !isnan(values[n]);
	}
	qsort(values, n, sizeof(*values), by_value);
	if (n)
		sample = (struct sample){
			.count = n, .median = ((double)values[(n - 1) / 2] + values[n / 2]) / 2,
			.least = values[0], .most = values[n - 1],
			.most_but_one = values[n > 1 ? n - 2 : 0],
		};
	free(values);
	return sample;
}
