/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_METER_H
#define KRPING_MODES_COMMON_METER_H

#include <linux/math64.h>
#include <linux/seqlock.h>

#include "core/session/state.h"
#include "core/task/wait.h"
#include "lib/hist.h"
#include "lib/rate.h"
#include "modes/common/stop.h"

/* Reads and writes, by enum krping_part. A test that has one kind of operation uses the first. */
#define KRPING_KINDS	2

/* What the meters of one end have in common during a phase. */
struct krping_schedule {
	struct krping_session *s;
	struct krping_stop stop;
	u64 period;		/* between two operations of this end, or 0 for no limit */
	u32 drivers;		/* how many meters start them, in turn */
	bool yields;		/* as in struct krping_worker */
	atomic_t tickets;
	atomic64_t first_start;	/* of any meter, from which the duration counts */
};

/* The part of a meter that another thread reads while it runs. */
struct krping_reading {
	u64 iters[KRPING_KINDS], bytes[KRPING_KINDS];
	u64 since;		/* when its present wait for progress began, or will begin */
};

/**
 * struct krping_meter - what one thread of a timed test has done, and when it is to do more
 * @w: the thread
 * @schedule: its end's
 * @hists: one for each kind, or NULL if it takes no samples
 * @seq: for @done
 * @done: see struct krping_reading
 * @recent_stall_ns: the longest time without progress since the last interval, which clears it
 * @stall_ns: the same since the start
 * @stop: counts on each connection
 * @period: between two of its own operations, or 0
 * @origin: when its first is due
 * @begun: how many it has started; its test counts them if there is a @period
 * @over: how many of them are no longer in flight
 * @start_ns: 0 until it starts
 * @end_ns: when its last operation ended
 * @watches: it sees operations end
 * @off_cpu_ns: how long the thread was kept off its CPU
 * @cpu_ns: how long it ran
 * @handler_ns: how long its completion handlers ran in the threads of the RDMA core
 * @waits: as in struct krping_worker
 * @slowest: of its queue pairs
 * @fastest: likewise
 */
struct krping_meter {
	struct krping_worker *w;
	struct krping_schedule *schedule;
	struct krping_hist *hists;

	seqcount_t seq;
	struct krping_reading done;
	u64 recent_stall_ns, stall_ns;
	struct krping_stop stop;
	u64 period, origin;
	u64 begun, over;

	u64 start_ns, end_ns;
	bool watches;
	u64 off_cpu_ns, cpu_ns, handler_ns, waits[2];
	struct krping_stats slowest, fastest;
};

void krping_meter_reset(struct krping_meter *meter);
void krping_meter_enter(struct krping_meter *meter);
void krping_meter_leave(struct krping_meter *meter);
u64 krping_meter_start(struct krping_meter *meter);
void krping_meter_stop(struct krping_meter *meter, u64 end);
void krping_meter_blind(struct krping_meter *meter);
void krping_meter_qp(struct krping_meter *meter, u64 iters, u64 bytes, u64 ns);
void krping_keep_extremes(struct krping_stats *slowest, struct krping_stats *fastest,
			  const struct krping_stats *qp);
struct krping_reading krping_meter_read(struct krping_meter *meter);
u64 krping_meter_due_by(const struct krping_meter *meter, u64 now);
u64 krping_alarm_for(struct krping_session *s, u64 due);
int krping_meter_woken(struct krping_meter *meter, const char *what);
int krping_meter_await_due(struct krping_meter *meter, u64 *now);

/* When operation number @n, from 0, is due. Only with a period. */
static inline u64 krping_meter_due(const struct krping_meter *meter, u64 n)
{
	return meter->origin + krping_periods_ns(n, meter->period);
}

static inline u64 krping_meter_next(const struct krping_meter *meter)
{
	return krping_meter_due(meter, meter->begun);
}

/* How long ago operation number @n was due. */
static inline u64 krping_meter_late(const struct krping_meter *meter, u64 n, u64 now)
{
	u64 due = krping_meter_due(meter, n);

	return now - min(due, now);
}

/* Whether a paced test has no more to start. */
static inline bool krping_meter_over(const struct krping_meter *meter, u64 now)
{
	return max(now, krping_meter_next(meter)) >= meter->stop.deadline;
}

/* There was progress by @now, in which @iters operations have ended. */
static __always_inline void krping_meter_add(struct krping_meter *meter, unsigned int kind,
					     u64 iters, u64 bytes, u64 now)
{
	s64 stall = now - meter->done.since;

	if (unlikely(stall > (s64)READ_ONCE(meter->recent_stall_ns))) {
		WRITE_ONCE(meter->recent_stall_ns, stall);
		meter->stall_ns = max_t(u64, meter->stall_ns, stall);
	}
	meter->over += iters;
	if (unlikely(meter->period))
		now = max(now, krping_meter_due(meter, meter->over));
	raw_write_seqcount_begin(&meter->seq);
	meter->done.iters[kind] += iters;
	meter->done.bytes[kind] += bytes;
	meter->done.since = now;
	raw_write_seqcount_end(&meter->seq);
}

/* One operation has ended, after @latency. */
static __always_inline void krping_meter_sample(struct krping_meter *meter, unsigned int kind,
						u64 bytes, u64 latency, u64 now)
{
	krping_hist_add(&meter->hists[kind], latency);
	krping_meter_add(meter, kind, 1, bytes, now);
}

/* As krping_wait(), but it also returns 0 when it is @due, and now and then before. */
#define krping_meter_wait(meter, cond, due, text)					\
({											\
	struct krping_meter *__m = (meter);						\
	const char *__what = (text);							\
	int __ret = krping_wait_as(__m->w, cond, .what = __what,			\
				   .flags = __m->over < __m->begun ? 0 : KRPING_WAIT_IDLE, \
				   .alarm_ns = krping_alarm_for(__m->schedule->s, due));	\
											\
	__ret == -ETIME ? krping_meter_woken(__m, __what) : __ret;			\
})

#endif
