// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A record's metrics, and the median and the range of one over repeated runs. */
#include <math.h>

#include "tools/krping/records/sample.h"

#define FEW_ITERATIONS	100
#define BRIEF_NS	5e9

/* Such as the pings of "krping check", whose time is noise. */
static bool only_checks_data(struct json_object *record, const struct settings *settings)
{
	return starts_with(settings->essential, "validate") &&
	       number_of(record, "iters") < FEW_ITERATIONS &&
	       !(number_of(record, "elapsed_ns") >= BRIEF_NS) &&
	       !setting_in(settings->incidental, "duration").len;
}

enum speed_kind record_speed_kind(struct json_object *record, const struct settings *settings)
{
	/* These are not about bytes: the lengths of "fr" even follow the seed. */
	static const char * const by_rate[] = { "fr", "txn", "io", "conn", NULL };
	const char *test = string_of(record, "test");

	if (record_has_verdict(record) &&
	    (!record_has_figures(record) || only_checks_data(record, settings)))
		return BY_NOTHING;
	if (setting_in(settings->essential, "latency_target").len)
		return BY_LOAD;
	if (strstr(test, "_lat"))
		return BY_LATENCY;
	return among(test, by_rate) ? BY_RATE : BY_BANDWIDTH;
}

/* Fills four metrics, from the rate on. */
static void direction_metrics(struct json_object *part, float *rate)
{
	if (!(number_of(part, "iters") > 0))
		return;
	rate[0] = number_of(part, "msgs_per_s");
	rate[READ_P50 - READS_PER_S] = number_of(part, "lat_ns/p50");
	rate[READ_P99 - READS_PER_S] = number_of(part, "lat_ns/p99");
	rate[READ_ITERS - READS_PER_S] = number_of(part, "iters");
}

/* Of a record, whatever its verdict, or of a part such as "read". One that it lacks is NAN. */
void figures_metrics(struct json_object *figures, float metrics[METRICS])
{
	double lost = number_of(figures, "lost"), iters = number_of(figures, "iters");
	double sent = number_of(figures, "sent"), arrived = 1;

	for (enum metric metric = 0; metric < METRICS; metric++)
		metrics[metric] = NAN;
	if (!figures)
		return;
	/* With no "sent", the counts and the rates include the datagrams that were lost. */
	if (isnan(sent)) {
		sent = iters;
		if (lost > 0 && iters >= lost)
			arrived = 1 - lost / iters;
	}
	metrics[BYTES_PER_S] = number_of(figures, "bytes_per_s") * arrived;
	metrics[MSGS_PER_S] = number_of(figures, "msgs_per_s") * arrived;
	metrics[P50] = number_of(figures, "lat_ns/p50");
	metrics[P99] = number_of(figures, "lat_ns/p99");
	metrics[P999] = number_of(figures, "lat_ns/p999");
	metrics[ITERS] = iters * arrived;
	if (sent > 0)
		metrics[LOSS] = 100 * lost / sent;
	direction_metrics(member(figures, "read"), &metrics[READS_PER_S]);
	direction_metrics(member(figures, "write"), &metrics[WRITES_PER_S]);
}

/* Only a round that ran to its end has metrics to go by. */
void metrics_of(struct json_object *record, float metrics[METRICS])
{
	figures_metrics(record_has_figures(record) ? record : NULL, metrics);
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
