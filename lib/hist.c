// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Percentiles and deviation from a histogram. The minimum and the maximum are exact. */
#include <linux/math64.h>

#include "lib/hist.h"

#define MILLION	1000000

void krping_hist_merge(struct krping_hist *into, const struct krping_hist *from)
{
	unsigned int i;

	if (!from->samples)
		return;
	into->min = into->samples ? min(into->min, from->min) : from->min;
	into->max = max(into->max, from->max);
	into->samples += from->samples;
	into->sum += from->sum;
	for (i = 0; i < KRPING_HIST_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}

static u64 middle(const struct krping_hist *hist, unsigned int bucket)
{
	unsigned int shift = max(bucket >> KRPING_HIST_FINE, 1U) - 1;
	u64 start = (u64)(bucket - (shift << KRPING_HIST_FINE)) << shift;

	return min(max(start + (1ULL << shift) / 2, hist->min), hist->max);
}

/*
 * Leave in @hist only the samples that @earlier lacks, and add those to @earlier. @hist may have
 * been copied while samples were being added, so only its buckets count, and all its figures
 * are then as coarse as they are.
 */
void krping_hist_since(struct krping_hist *hist, struct krping_hist *earlier)
{
	u64 least = 0, most = 0, sum = hist->sum - earlier->sum;
	unsigned int i;

	earlier->sum = hist->sum;
	hist->samples = 0;
	for (i = 0; i < KRPING_HIST_BUCKETS; i++) {
		hist->buckets[i] -= min(hist->buckets[i], earlier->buckets[i]);
		if (!hist->buckets[i])
			continue;
		most = middle(hist, i);
		if (!hist->samples)
			least = most;
		hist->samples += hist->buckets[i];
		earlier->buckets[i] += hist->buckets[i];
	}
	hist->min = least;
	hist->max = most;
	hist->sum = sum;
}

/* The least value that @ppm in a million of the samples are within; 0 if there are none. */
u64 krping_hist_percentile(const struct krping_hist *hist, u32 ppm)
{
	u64 rank = hist->samples - mul_u64_u64_div_u64(hist->samples, MILLION - ppm, MILLION);
	u64 seen = 0;
	unsigned int i;

	if (ppm == MILLION)
		return hist->max;
	for (i = 0; i < KRPING_HIST_BUCKETS - 1; i++) {
		seen += hist->buckets[i];
		if (seen >= rank)
			break;
	}
	return middle(hist, i);
}

/* Under a long overload the sum wraps, and then the buckets have to do. */
static u64 average(const struct krping_hist *hist)
{
	u64 rough = 0;
	unsigned int i;

	for (i = 0; i < KRPING_HIST_BUCKETS; i++)
		if (hist->buckets[i])
			rough += mul_u64_u64_div_u64(middle(hist, i), hist->buckets[i],
						     hist->samples);
	if (fls64(rough) + fls64(hist->samples) > 63)
		return rough;
	return min(max(div64_u64(hist->sum, hist->samples), hist->min), hist->max);
}

static u64 deviation(const struct krping_hist *hist, u64 mean)
{
	/* Scale the distances so that their squares fit. */
	unsigned int shift = max(fls64(hist->max - hist->min) - 31, 0), i;
	u64 variance = 0;

	for (i = 0; i < KRPING_HIST_BUCKETS; i++) {
		u64 value = middle(hist, i);
		u64 distance = (value > mean ? value - mean : mean - value) >> shift;

		if (hist->buckets[i])
			variance += mul_u64_u64_div_u64(distance * distance, hist->buckets[i],
							hist->samples);
	}
	return (u64)int_sqrt64(variance) << shift;
}

void krping_hist_summarise(const struct krping_hist *hist, struct krping_stats *stats)
{
	u64 *lat = stats->lat_ns;

	stats->has_lat = hist->samples;
	if (!hist->samples)
		return;
	lat[KRPING_LAT_MIN] = hist->min;
	lat[KRPING_LAT_P50] = krping_hist_percentile(hist, 500000);
	lat[KRPING_LAT_P99] = krping_hist_percentile(hist, 990000);
	lat[KRPING_LAT_P999] = krping_hist_percentile(hist, 999000);
	lat[KRPING_LAT_MAX] = hist->max;
	lat[KRPING_LAT_MEAN] = average(hist);
	lat[KRPING_LAT_STDDEV] = deviation(hist, lat[KRPING_LAT_MEAN]);
}
