// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Rates, fine times and mixes of sizes, as people type them. */
#include "lib/rate.h"
#include "parse.h"

static void same(const char *option, const char *value, const char *clean)
{
	check_same(format("server,%s=%s", option, value), format("server,%s=%s", option, clean));
}

TEST(load_rates_have_units)
{
	CHECK_INT(accepted("server,rate=5000")->rate.v[0], 5000);
	CHECK_INT(accepted("server,rate=10Gbit")->rate.v[0], KRPING_RATE_IN_BITS | 10000000000);
	CHECK_INT(accepted("server,min_rate=200MiB")->min_rate,
		  KRPING_RATE_IN_BITS | 200ULL << 23);
	same("rate", "2.5kIOPS", "2500");
	same("rate", "100/s", "100");
	same("rate", "10Gb/s", "10Gbit");
	same("rate", "10gbps", "10Gbit");
	same("rate", "10Gbit/s", "10Gbit");
	same("rate", "0.5Gbit", "500Mbit");
	same("rate", "200MB/s", "200MiB");
	same("rate", "200mib/s", "200MiB");
	same("rate", "200MBps", "200MiB");
	same("rate", "1000..5000", "1000:2000:4000");
	same("rate", "0.5Gbit..2Gbit", "500Mbit:1Gbit:2Gbit");
	CHECK_STR(formatted(accepted("server,rate=1:10gbit:200mb/s:3B"), KRPING_OPTS_ALL),
		  "server,rate=1:10Gbit:200Mbit:3B");
}

TEST(load_doubtful_rates_are_refused)
{
	CHECK_HAS(refusal("server,rate=10k"), "operations or bytes");
	CHECK_HAS(refusal("server,rate=100:1.5M"), "operations or bytes");
	CHECK_HAS(refusal("server,min_rate=10Gb"), "bits or bytes");
	CHECK_HAS(refusal("server,rate=010"), "octal");
	refusal("server,rate=0");
	refusal("server,rate=1000000001");
	refusal("server,rate=101Tbit");
	refusal("server,rate=100..1Gbit");
	refusal("server,rate=200..100");
	refusal("server,rate=1:");
	refusal("server,min_rate=1:2");
}

TEST(load_times_take_microseconds)
{
	CHECK_INT(accepted("server,max_latency=1.5us")->max_latency_ns, 1500);
	CHECK_INT(accepted("server,max_stall=2")->max_stall_ns, 2000000000);
	same("latency_target", "250\xc2\xb5s", "0.25ms");
	same("duration", "2000us", "2ms");
	CHECK_HAS(refusal("server,duration=1500us"), "whole milliseconds");
	CHECK_HAS(refusal("server,latency_target=500"), "microseconds in fio");
	CHECK_HAS(refusal("server,max_latency=5"), "microseconds in fio");
}

TEST(load_a_mix_adds_up)
{
	same("bssplit", "4k/80:128k/20", "4096/80:131072/20");
	same("bssplit", "4k/50%:1k/:32k/:64k", "4k/50:1k/16:32k/17:64k/17");
	same("bssplit", "4k", "4k/100");
	CHECK_HAS(refusal("server,bssplit=4k/80:128k/10"), "add up to 100");
	refusal("server,bssplit=4k/80:128k/30");
	refusal("server,bssplit=4k/99.5:8k/0.5");
	refusal("server,bssplit=0/100");
	refusal(format("server,bssplit=%s1", repeat("1:", KRPING_MAX_MIX)));
}

TEST(load_fio_names_are_known)
{
	check_same("server,bs=4k,runtime=3,numjobs=2,rate_iops=7",
		   "server,size=4k,duration=3,threads=2,rate=7");
}

/* So a server of any release can serve a client that paces itself. */
TEST(load_only_a_server_that_measures_hears_of_it)
{
	CHECK_STR(formatted(accepted("server,rate=5,interval=1,max_stall=1"), KRPING_OPTS_SETTINGS),
		  "");
	CHECK_STR(formatted(accepted("server,rate=5,interval=1,reverse"), KRPING_OPTS_SETTINGS),
		  "interval=1s,rate=5,reverse");
}

TEST(load_no_count_of_periods_overflows)
{
	u64 minute = 60000000000ULL * KRPING_PERIOD_SCALE;

	CHECK_INT(krping_periods_ns(3, KRPING_PERIOD_SCALE * 5 / 2), 7);
	CHECK_INT(krping_periods_ns(1000000, minute), 60000000000000000);
	CHECK_INT(krping_periods_ns(40 << 23, minute), KRPING_FAR_OFF_NS);
	CHECK_INT(krping_periods_ns(U64_MAX, KRPING_PERIOD_SCALE), KRPING_FAR_OFF_NS);
}
