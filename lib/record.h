/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_RECORD_H
#define KRPING_LIB_RECORD_H

#include <linux/types.h>

#include "lib/text.h"

#define KRPING_SCHEMA		1
/* Holds a record whose every string has its full length and needs escaping. */
#define KRPING_RECORD_LEN	32768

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
	bool has_sent, has_lost, has_lat, has_off_cpu;
	u64 sent, lost;		/* datagrams */
	u64 off_cpu_ns;
	u64 lat_ns[KRPING_LATS];
};

#define KRPING_TRACE_LEN	24	/* entries from each end */
#define KRPING_MOST_COUNTERS	32

/* What a failure's record adds for the driver's author. */
struct krping_evidence {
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
	const u32 *tally;	/* a suite's cases by verdict, for the log */
	int err;
	const char *reason;
	const char *wc_status, *event;
	u32 vendor_err;
	const char *device, *driver, *firmware, *transport, *kernel;
	bool has_node;
	u32 node;		/* the device's NUMA node */
	const char *local, *peer;
	u32 size;
	struct krping_stats stats;
	const struct krping_exploration *exploration;
	const char *options;
	const struct krping_evidence *evidence;
};

enum krping_verdict krping_verdict(int err);
u64 krping_per_second(u64 amount, u64 ns);
void krping_record_json(const struct krping_record *record, struct seq_buf *out);
void krping_record_line(const struct krping_record *record, struct seq_buf *out);

#endif
