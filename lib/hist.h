/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_HIST_H
#define KRPING_LIB_HIST_H

#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/types.h>

#include "lib/record.h"

/* 64 buckets for each power of two, so a bucket's middle is within 0.8 % of all in it. */
#define KRPING_HIST_FINE	6
/* Up to 78 hours; longer samples count in the last bucket. */
#define KRPING_HIST_BITS	48
#define KRPING_HIST_BUCKETS	((KRPING_HIST_BITS - KRPING_HIST_FINE + 1) << KRPING_HIST_FINE)

/* Samples in nanoseconds, in constant memory. All zero is empty. */
struct krping_hist {
	u64 samples, sum, min, max;
	u64 buckets[KRPING_HIST_BUCKETS];
};

static inline void krping_hist_add_many(struct krping_hist *hist, u64 ns, u64 times)
{
	u64 capped = min_t(u64, ns, (1ULL << KRPING_HIST_BITS) - 1);
	int shift = max(fls64(capped) - KRPING_HIST_FINE - 1, 0);

	hist->buckets[(shift << KRPING_HIST_FINE) + (capped >> shift)] += times;
	if (!hist->samples || ns < hist->min)
		hist->min = ns;
	if (ns > hist->max)
		hist->max = ns;
	hist->samples += times;
	hist->sum += ns * times;
}

static inline void krping_hist_add(struct krping_hist *hist, u64 ns)
{
	krping_hist_add_many(hist, ns, 1);
}

void krping_hist_merge(struct krping_hist *into, const struct krping_hist *from);
void krping_hist_since(struct krping_hist *hist, struct krping_hist *earlier);
u64 krping_hist_percentile(const struct krping_hist *hist, u32 ppm);
void krping_hist_summarise(const struct krping_hist *hist, struct krping_stats *stats);

#endif
