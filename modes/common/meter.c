// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A thread's clock and counts, and its waits for the next operation that rate= makes due. */
#include <linux/delay.h>

#include "core/session/ctl.h"
#include "core/task/cputime.h"
#include "modes/common/meter.h"

#define NEVER	((u64)S64_MAX)

/* Before each phase, while nobody reads it. */
void krping_meter_reset(struct krping_meter *meter)
{
	memset_startat(meter, 0, seq);
	seqcount_init(&meter->seq);
	meter->done.since = NEVER;
}

/* The thread calls these two before and after its work, whether it starts the clock or not. */
void krping_meter_enter(struct krping_meter *meter)
{
	meter->off_cpu_ns = krping_run_delay();
	meter->cpu_ns = krping_thread_time();
	memset(meter->w->waits, 0, sizeof(meter->w->waits));
	meter->w->yields = meter->schedule->yields;
}

void krping_meter_leave(struct krping_meter *meter)
{
	meter->off_cpu_ns = krping_run_delay() - meter->off_cpu_ns;
	meter->cpu_ns = krping_thread_time() - meter->cpu_ns;
	memcpy(meter->waits, meter->w->waits, sizeof(meter->waits));
	meter->w->yields = false;
}

static void set_since(struct krping_meter *meter, u64 since)
{
	raw_write_seqcount_begin(&meter->seq);
	meter->done.since = since;
	raw_write_seqcount_end(&meter->seq);
}

/* Returns the time. All meters end together, however long one has waited for a CPU. */
u64 krping_meter_start(struct krping_meter *meter)
{
	struct krping_schedule *schedule = meter->schedule;
	u64 now = ktime_get_ns(), first = atomic64_cmpxchg(&schedule->first_start, 0, now) ?: now;

	meter->start_ns = now;
	meter->end_ns = now;
	meter->watches = true;
	meter->stop = schedule->stop;
	krping_stop_arm(&meter->stop, first);
	meter->period = schedule->period * schedule->drivers;
	meter->origin = first + krping_periods_ns(atomic_fetch_inc(&schedule->tickets),
						  schedule->period);
	set_since(meter, meter->period ? max(now, meter->origin) : now);
	return now;
}

/* After the start: this one only sends, and the peer sees what arrives. */
void krping_meter_blind(struct krping_meter *meter)
{
	meter->watches = false;
	set_since(meter, NEVER);
}

/* A wait that has not ended is a stall too. */
void krping_meter_stop(struct krping_meter *meter, u64 end)
{
	meter->end_ns = end;
	krping_meter_add(meter, 0, 0, 0, krping_error(meter->w) ? ktime_get_ns() : end);
	set_since(meter, NEVER);
}

static u64 rate_of(const struct krping_stats *stats)
{
	return krping_per_second(stats->bytes, stats->elapsed_ns);
}

void krping_keep_extremes(struct krping_stats *slowest, struct krping_stats *fastest,
			  const struct krping_stats *qp)
{
	if (!qp->valid)
		return;
	if (!slowest->valid || rate_of(qp) < rate_of(slowest))
		*slowest = *qp;
	if (!fastest->valid || rate_of(qp) > rate_of(fastest))
		*fastest = *qp;
}

/* One of its queue pairs has done this much, in @ns. */
void krping_meter_qp(struct krping_meter *meter, u64 iters, u64 bytes, u64 ns)
{
	struct krping_stats qp = { .valid = ns, .iters = iters, .bytes = bytes, .elapsed_ns = ns };

	krping_keep_extremes(&meter->slowest, &meter->fastest, &qp);
}

/* From any thread. The writer may have been preempted, so this sleeps rather than spin. */
struct krping_reading krping_meter_read(struct krping_meter *meter)
{
	struct krping_reading reading;
	unsigned int seq;

	for (;;) {
		seq = raw_seqcount_begin(&meter->seq);
		reading = meter->done;
		if (!read_seqcount_retry(&meter->seq, seq))
			return reading;
		usleep_range(20, 50);
	}
}

/* How many operations are due by @now, and before the deadline. Only with a period. */
u64 krping_meter_due_by(const struct krping_meter *meter, u64 now)
{
	u64 n;

	now = min(now, meter->stop.deadline - 1);
	if (now < meter->origin)
		return 0;
	n = mul_u64_u64_div_u64(now - meter->origin, KRPING_PERIOD_SCALE, meter->period) + 1;
	/* krping_meter_due() rounds down, which may make one more due. */
	return n + (krping_meter_due(meter, n) <= now);
}

/* A pause between two operations may be longer than the peer waits without word of progress. */
u64 krping_alarm_for(struct krping_session *s, u64 due)
{
	unsigned long most = s->old_peer ? s->worker.timeout : READ_ONCE(s->ctl->period);

	return min(due, ktime_get_ns() + jiffies_to_nsecs(most));
}

/* Each alarm starts a new wait, which would otherwise never time out. */
int krping_meter_woken(struct krping_meter *meter, const char *what)
{
	s64 stall = ktime_get_ns() - meter->done.since;

	if (meter->over >= meter->begun || stall < 0)
		krping_moved(meter->w);
	else if (stall > jiffies_to_nsecs(meter->w->timeout))
		return krping_time_out(meter->w, what);
	return 0;
}

/*
 * For a paced test that has one operation in flight: wait until the next is due, and count it as
 * begun. Returns 1 if there is to be none.
 */
int krping_meter_await_due(struct krping_meter *meter, u64 *now)
{
	u64 due = krping_meter_next(meter);
	int err = 0;

	if (krping_meter_over(meter, *now))
		return 1;
	while (!err && (*now = ktime_get_ns()) < due)
		err = krping_meter_wait(meter, false, due, "the next operation to be due");
	meter->begun += !err;
	return err;
}
