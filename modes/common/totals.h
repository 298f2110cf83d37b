/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_TOTALS_H
#define KRPING_MODES_COMMON_TOTALS_H

#include "modes/common/meter.h"

/**
 * struct krping_load - a timed test, as its measurement sees it
 * @meters: one for each of its threads at this end
 * @drivers: how many of those start operations
 * @op_bytes: the mean payload of an operation, for a rate in bytes
 * @samples: for how many kinds of operation it takes latencies; 0 for none
 * @several_qps: the run has more than one queue pair
 * @one_by_one: a thread has one operation in flight
 * @counts_arrivals: its meters count what the peer has sent
 */
struct krping_load {
	u32 meters, drivers;
	u64 op_bytes;
	u32 samples;
	bool several_qps, one_by_one, counts_arrivals;
};

/* The meters of one end of a timed test. */
struct krping_measurement {
	struct krping_session *s;
	struct krping_load load;
	struct krping_schedule schedule;
	struct krping_hist *sum;	/* room to add up the meters' histograms */
	struct krping_intervals *intervals;
	bool timed;			/* not the warm-up */
	u64 started, host_time;
	u64 paced_until;
	struct krping_meter meters[];
};

void krping_totals_add_up(struct krping_measurement *m);
int krping_totals_share(struct krping_session *s);
int krping_totals_share_detail(struct krping_measurement *m);

#endif
