/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_RECORD_H
#define KRPING_LIB_RECORD_H

#include <linux/types.h>

#include "lib/text.h"

#define KRPING_SCHEMA		1
/* Holds a record whose every string has its full length and needs escaping. */
#define KRPING_RECORD_LEN	40960

enum krping_verdict {
	KRPING_PASS,
	KRPING_FAIL,
	KRPING_SKIP,
	KRPING_STOPPED,
	KRPING_VERDICTS,
};

extern const char * const krping_verdict_names[KRPING_VERDICTS];

enum krping_lat {
	KRPING_LAT_MIN,
	KRPING_LAT_P50,
	KRPING_LAT_P99,
	KRPING_LAT_P999,
	KRPING_LAT_MAX,
	KRPING_LAT_MEAN,
	KRPING_LAT_STDDEV,
	KRPING_LATS,
};

/* What a test, or one of its threads, has measured. */
struct krping_stats {
	bool valid;
	u64 iters;
	u64 bytes;
	u64 start_ns, elapsed_ns;
	bool has_sent, has_lost, has_lat, has_off_cpu, has_stall;
	u64 sent, lost;		/* datagrams */
	u64 off_cpu_ns, stall_ns;
	u64 lat_ns[KRPING_LATS];
};

/* The shares of a test's work that have figures of their own. */
enum krping_part {
	KRPING_PART_READ,
	KRPING_PART_WRITE,
	KRPING_PART_SLOWEST_QP,
	KRPING_PART_FASTEST_QP,
	KRPING_PART_FROM_CLIENT,
	KRPING_PART_FROM_SERVER,
	KRPING_PARTS,
};

#define KRPING_PERCENTILES	10

/* In parts per million. */
extern const u32 krping_percentiles[KRPING_PERCENTILES];

/* What a timed test knows beyond its totals. Whatever is zero does not apply. */
struct krping_detail {
	struct krping_stats parts[KRPING_PARTS];
	u64 percentiles_ns[KRPING_PERCENTILES];
	u64 judged_ns;		/* the latency at latency_percentile= */
	u64 offered_per_s;
	u64 waits_polled, waits_event;
	struct krping_cpu_use {
		u64 threads_ns, host_ns, cpus;
	} cpu[2];		/* the client's and the server's */
	bool measured;		/* the test has started its clock */
	bool shared;		/* the peer has added its own */
};

#define KRPING_TRACE_LEN	24	/* entries from each end */
#define KRPING_MOST_COUNTERS	32

/* What a record adds for the driver's author. Only a failure's is @traced. */
struct krping_evidence {
	bool traced;
	u32 nr_lines, nr_counters;
	struct krping_trace_line {
		const char *role;
		u64 ago_ns;
		char what[96];
	} lines[2 * KRPING_TRACE_LEN];
	struct krping_moved_counter {
		char name[48];
		u64 by;
	} counters[KRPING_MOST_COUNTERS];
};

/* What a record of test=explore adds. */
struct krping_exploration {
	u64 programs, steps;		/* of the whole run */
	const char *program;		/* the rest is a failure's */
	u64 failures;
	u32 replays, replays_failed;
};

/* A string that is NULL, or a size that is 0, does not apply and is left out. */
struct krping_record {
	u64 seq;
	u64 time;
	u64 run;
	const char *name, *role, *test;
	const char *test_case, *rule;
	u64 interval, probe;	/* a record with one of these numbers has no verdict */
	u64 at_ns;		/* when the interval ended */
	const u32 *tally;	/* a suite's cases by verdict, for the log */
	int err;
	const char *reason;
	const char *wc_status, *event;
	u32 vendor_err;
	const char *device, *driver, *firmware, *transport, *kernel;
	bool has_node;
	u32 node;		/* the device's NUMA node */
	const char *local, *peer;
	u64 link_bits_per_s;
	u32 mtu;
	u32 size, iodepth;
	struct krping_stats stats;
	const struct krping_detail *detail;
	const struct krping_exploration *exploration;
	const char *options;
	const struct krping_evidence *evidence;
};

static inline bool krping_has_verdict(const struct krping_record *record)
{
	return !record->interval && !record->probe;
}

enum krping_verdict krping_verdict(int err);
u64 krping_per_second(u64 amount, u64 ns);
void krping_record_json(const struct krping_record *record, struct seq_buf *out);
void krping_record_line(const struct krping_record *record, struct seq_buf *out);

#endif
