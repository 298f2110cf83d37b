// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/hist.h"
#include "unit.h"

static struct krping_hist *new_hist(void)
{
	return memset(scratch(sizeof(struct krping_hist)), 0, sizeof(struct krping_hist));
}

static struct krping_stats summary(const struct krping_hist *hist)
{
	struct krping_stats stats = {};

	krping_hist_summarise(hist, &stats);
	return stats;
}

static int rising(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static bool within_a_percent(u64 got, u64 want)
{
	return (got > want ? got - want : want - got) * 100 <= want;
}

TEST(hist_of_nothing_has_no_latency)
{
	CHECK(!summary(new_hist()).has_lat);
}

TEST(hist_of_1_to_100_is_exact)
{
	static const u64 want[KRPING_LATS] = { 1, 50, 99, 100, 100, 50, 28 };
	struct krping_hist *hist = new_hist();
	struct krping_stats stats;
	u64 ns;

	for (ns = 100; ns; ns--)
		krping_hist_add(hist, ns);
	stats = summary(hist);
	CHECK(stats.has_lat);
	CHECK_MEM(stats.lat_ns, want, sizeof(want));
}

TEST(hist_deviation_of_seconds_does_not_overflow)
{
	struct krping_hist *hist = new_hist();
	int i;

	for (i = 0; i < 1000; i++)
		krping_hist_add(hist, i % 2 ? 100000000000ULL : 0);
	CHECK(within_a_percent(summary(hist).lat_ns[KRPING_LAT_STDDEV], 50000000000ULL));
}

TEST(hist_takes_the_longest_sample)
{
	struct krping_hist *hist = new_hist();

	krping_hist_add(hist, U64_MAX);
	CHECK_INT(summary(hist).lat_ns[KRPING_LAT_P50], U64_MAX);
}

PROPERTY(hist_merged_percentiles_are_within_a_percent, 100)
{
	struct krping_hist *halves[] = { new_hist(), new_hist() };
	size_t n = random_in(1, 3000), i;
	u64 *samples = scratch(n * sizeof(*samples)), sum = 0;
	struct krping_stats stats;

	for (i = 0; i < n; i++) {
		samples[i] = random_magnitude() >> 24;
		sum += samples[i];
		krping_hist_add(halves[one_in(2)], samples[i]);
	}
	qsort(samples, n, sizeof(*samples), rising);
	krping_hist_merge(halves[0], halves[1]);
	stats = summary(halves[0]);
	CHECK_INT(stats.lat_ns[KRPING_LAT_MIN], samples[0]);
	CHECK_INT(stats.lat_ns[KRPING_LAT_MAX], samples[n - 1]);
	CHECK_INT(stats.lat_ns[KRPING_LAT_MEAN], sum / n);
	CHECK(within_a_percent(stats.lat_ns[KRPING_LAT_P50], samples[(n + 1) / 2 - 1]));
	CHECK(within_a_percent(stats.lat_ns[KRPING_LAT_P99], samples[(99 * n + 99) / 100 - 1]));
	CHECK(within_a_percent(stats.lat_ns[KRPING_LAT_P999],
			       samples[(999 * n + 999) / 1000 - 1]));
}

TEST(hist_gives_any_percentile)
{
	struct krping_hist *hist = new_hist();

	CHECK_INT(krping_hist_percentile(hist, 990000), 0);
	krping_hist_add_many(hist, 10, 9999);
	krping_hist_add(hist, 1000001);
	CHECK_INT(krping_hist_percentile(hist, 1), 10);
	CHECK_INT(krping_hist_percentile(hist, 999900), 10);
	CHECK(within_a_percent(krping_hist_percentile(hist, 999901), 1000001));
	CHECK_INT(krping_hist_percentile(hist, 1000000), 1000001);
}

PROPERTY(hist_since_leaves_the_new_samples, 50)
{
	struct krping_hist *all = new_hist(), *earlier = new_hist();
	int interval, n, i;

	for (interval = 0; interval < 4; interval++) {
		struct krping_hist *want = new_hist(), *got;

		for (n = random_in(0, 3) * 20; n; n--) {
			u64 ns = random_in(1, 1ULL << random_in(1, 40));

			krping_hist_add(all, ns);
			krping_hist_add(want, ns);
		}
		got = copy(all, sizeof(*all));
		krping_hist_since(got, earlier);
		CHECK_INT(got->samples, want->samples);
		for (i = 0; i < KRPING_LAT_STDDEV; i++)
			CHECK(within_a_percent(summary(got).lat_ns[i], summary(want).lat_ns[i]));
	}
}

TEST(hist_mean_outlasts_its_sum)
{
	struct krping_hist *hist = new_hist();

	krping_hist_add_many(hist, 100000000000, 1000000000);
	krping_hist_add_many(hist, 300000000000, 1000000000);
	CHECK(within_a_percent(summary(hist).lat_ns[KRPING_LAT_MEAN], 200000000000));
	CHECK(within_a_percent(summary(hist).lat_ns[KRPING_LAT_STDDEV], 100000000000));
}
