// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One step of the one wait: poll, and if nothing came, give up the CPU. */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>

#include "core/task/soft.h"
#include "core/task/wait.h"

/* Longer than a round trip, even an emulated one; and for a stream, than a wake-up. */
#define SPIN_NS		(2000 * NSEC_PER_USEC)
#define STREAM_SPIN_NS	(20 * NSEC_PER_USEC)
/* Longer than a card's round trip, and short beside the turn of another task. */
#define SHARED_SPIN_NS	(100 * NSEC_PER_USEC)
/* A yield that takes this long has given another task a whole turn. */
#define TURN_NS		(600 * NSEC_PER_USEC)
/* Each such yield counts this much, and each other takes one off. */
#define TURN_WEIGHT	8
#define CROWDED		(2 * TURN_WEIGHT)
#define SHORT_NAP_US	2
/* While it watches memory, a wait looks at its queues once in this many steps. */
#define MEMORY_POLLS	16
/* For how many waits spinning or yielding is left alone after it was in vain. */
#define PAUSE_WAITS	64
#define MANY_YIELDS	64
#define NAP_US		20
/* How long a flush may precede the failed completion that explains it. */
#define CAUSE_MS		20
/* A timed thread spins for this last stretch before an alarm, so that waking up is not timed. */
#define EARLY_NS	(50 * NSEC_PER_USEC)

/* Returns the number of completions, or an errno. */
static int poll_all(struct krping_worker *w, const struct krping_wait *wait)
{
	struct krping_source *source;
	int total = 0;

	list_for_each_entry(source, &w->sources, node) {
		int n = source->ops->poll(source, wait);

		if (unlikely(n < 0))
			return n;
		total += n;
	}
	return total;
}

static long time_left(struct krping_worker *w, struct krping_wait *wait)
{
	if (wait->flags & KRPING_WAIT_FOREVER)
		return MAX_SCHEDULE_TIMEOUT;
	if (!(wait->flags & (KRPING_WAIT_UNTIL | KRPING_WAIT_FIXED)) && w->progress) {
		unsigned long later = READ_ONCE(w->progress->peer_moved_at) + w->timeout;

		if (time_in_range(later, wait->deadline, jiffies + w->timeout))
			wait->deadline = later;
	}
	return (long)(wait->deadline - jiffies);
}

int krping_time_out(struct krping_worker *w, const char *what)
{
	return krping_fail(w, -ETIMEDOUT, "timed out after %u ms waiting for %s; %s",
			   jiffies_to_msecs(w->timeout), what,
			   "check the peer and the link, or raise timeout=");
}

static int time_out(struct krping_worker *w, const struct krping_wait *wait)
{
	return wait->flags & KRPING_WAIT_UNTIL ? -ETIME : krping_time_out(w, wait->what);
}

static bool arm_all(struct krping_worker *w)
{
	struct krping_source *source;
	bool armed = true;

	list_for_each_entry(source, &w->sources, node)
		armed &= source->ops->arm(source);
	return armed;
}

/*
 * Setting a timer for each sleep would show in the latency. One that is due sooner than
 * needed only costs another look, so it is left alone. The timer wheel rounds a time up
 * by as much as an eighth, so aim short of the deadline.
 */
static void set_alarm(struct krping_worker *w, long left)
{
	if (left != MAX_SCHEDULE_TIMEOUT &&
	    (!timer_pending(&w->alarm) || time_after(w->alarm.expires, jiffies + left)))
		mod_timer(&w->alarm, jiffies + left - left / 8);
}

/* Returns whether something has changed, rather than time gone by. */
static bool sleep_for(struct krping_worker *w, long left, ktime_t until)
{
	/* TASK_IDLE: a server may wait for days, and is neither hung nor load. */
	prepare_to_rcuwait(&w->waker.sleep);
	set_current_state(TASK_IDLE);
	set_alarm(w, left);
	if (!READ_ONCE(w->waker.kicked)) {
		if (until)
			schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
		else
			schedule();
	}
	WRITE_ONCE(w->seen_at, jiffies);
	finish_rcuwait(&w->waker.sleep);

	if (!READ_ONCE(w->waker.kicked))
		return false;
	/* The caller looks at its condition after this, so no kick is lost. */
	smp_store_mb(w->waker.kicked, false);
	return true;
}

static bool alarm_is_near(const struct krping_worker *w, const struct krping_wait *wait)
{
	return w->policy > KRPING_EVENTS && wait->alarm_ns &&
	       ktime_get_ns() + EARLY_NS >= wait->alarm_ns;
}

static int sleep_until_kicked(struct krping_worker *w, struct krping_wait *wait, long left)
{
	u64 until = wait->alarm_ns;

	if (until && w->policy > KRPING_EVENTS && !alarm_is_near(w, wait))
		until -= EARLY_NS;
	/* Polling in between would let a driver pass that never raises an event. */
	while (!sleep_for(w, left, until)) {
		if (until && ktime_get_ns() >= until)
			return 0;
		left = time_left(w, wait);
		if (left <= 0)
			return time_out(w, wait);
	}
	wait->slept = true;
	return 0;
}

/* Whether a busy task shares the CPU. It stays so for the rest of the round. */
static bool is_crowded(const struct krping_worker *w)
{
	return w->turns_lost > CROWDED;
}

/*
 * Whether to go on polling while another task wants this CPU. That may be a soft device, which must
 * never be kept waiting, so then each look is followed by a yield.
 */
static bool may_share(const struct krping_worker *w)
{
	return !w->soft || (w->yields && !is_crowded(w));
}

static u64 spin_time(const struct krping_worker *w, bool alone)
{
	if (w->policy == KRPING_STREAMING)
		return STREAM_SPIN_NS;
	return alone || w->soft ? SPIN_NS : SHARED_SPIN_NS;
}

static bool may_spin(struct krping_worker *w, struct krping_wait *wait, bool alone, bool must)
{
	u64 now;

	if (!alone && !may_share(w))
		return false;
	if (alone && must)
		return true;
	if (w->spin_pause) {
		w->spin_pause -= wait->idle == 1;
		return false;
	}
	now = local_clock();
	if (!wait->spin_until)
		wait->spin_until = now + spin_time(w, alone);
	/* In a guest whose host is busy, spinning takes the time that the answer needs. */
	if (now >= wait->spin_until)
		w->spin_pause = PAUSE_WAITS;
	return !w->spin_pause;
}

/*
 * A yield lets a busy task keep the CPU for its whole turn, which would be charged to the
 * device. A thread of normal priority that wakes from a nap takes the CPU back.
 */
static void give_way(struct krping_worker *w, struct krping_wait *wait)
{
	u64 before = local_clock();

	if (!w->soft || is_crowded(w)) {
		/* Each nap is a sixteenth of those before it, so a long wait takes few. */
		unsigned int us = SHORT_NAP_US + wait->napped_us / 16;

		wait->napped_us = min_t(u32, wait->napped_us + us,
					wait->alarm_ns ? 16 * NAP_US : 16 * USEC_PER_MSEC);
		usleep_range_state(us, us, TASK_IDLE);
		return;
	}
	/* Pollers that yield to each other can keep a device's thread off the CPU for a tick. */
	if (!(++wait->yields % MANY_YIELDS)) {
		usleep_range_state(NAP_US, 2 * NAP_US, TASK_IDLE);
		return;
	}
	krping_soft_yield();
	if (local_clock() - before > TURN_NS)
		w->turns_lost += TURN_WEIGHT;
	else if (w->turns_lost)
		w->turns_lost--;
	if (is_crowded(w))
		krping_soft_be_polite(w, false);
}

/* A yield that is enough for the device saves a sleep. If it was not, leave it for a while. */
static bool worth_a_yield(struct krping_worker *w, const struct krping_wait *wait)
{
	if (w->policy != KRPING_ALONE || !w->soft || is_crowded(w))
		return false;
	if (wait->yields)
		w->yield_pause = PAUSE_WAITS;
	else if (w->yield_pause)
		w->yield_pause--;
	return !w->yield_pause;
}

/* Returns whether it has passed some time without sleeping for a completion. */
static bool stay_awake(struct krping_worker *w, struct krping_wait *wait)
{
	bool must = w->policy == KRPING_POLLING || (wait->flags & KRPING_WAIT_MEMORY);
	bool alone, spins;

	if (!must && (wait->flags & KRPING_WAIT_IDLE) && !alarm_is_near(w, wait))
		return false;
	alone = single_task_running();
	spins = may_spin(w, wait, alone, must || alarm_is_near(w, wait));
	if (spins && (alone || !w->soft)) {
		cond_resched();
		cpu_relax();
		return true;
	}
	if (!spins && !must && !worth_a_yield(w, wait))
		return false;
	give_way(w, wait);
	return true;
}

void krping_set_wait_policy(struct krping_worker *w, enum krping_wait_policy policy)
{
	w->policy = policy;
	if (w->soft)
		krping_soft_be_polite(w, policy >= KRPING_PROMPT && !is_crowded(w));
}

static int look(struct krping_worker *w, const struct krping_wait *wait)
{
	if (wait->flags & KRPING_WAIT_MEMORY)
		return (wait->idle + 1) % MEMORY_POLLS ? 0 : poll_all(w, wait);
	/* A soft device's thread that our last post has woken goes first. */
	cond_resched();
	return poll_all(w, wait);
}

static int failure(struct krping_worker *w, const struct krping_wait *wait)
{
	return wait->flags & KRPING_WAIT_ALWAYS ? 0 : krping_error(w);
}

int krping_wait_step(struct krping_worker *w, struct krping_wait *wait)
{
	long left;
	int ret;

	WRITE_ONCE(w->seen_at, jiffies);
	ret = failure(w, wait);
	if (unlikely(wait->alarm_ns) && !ret && ktime_get_ns() >= wait->alarm_ns)
		return -ETIME;
	if (!ret)
		ret = look(w, wait);
	if (unlikely(ret < 0))
		return ret;
	if (ret) {
		w->waits[wait->slept || w->policy == KRPING_EVENTS]++;
		wait->slept = false;
		wait->idle = 0;
		wait->yields = 0;
		wait->napped_us = 0;
		wait->spin_until = 0;
		krping_moved(w);
		/* Or a peer that never stops sending could hold up a stop. */
		if (unlikely(wait->flags & KRPING_WAIT_ALWAYS) &&
		    time_after(jiffies, wait->deadline))
			return -ETIME;
		return 0;
	}

	if (!wait->idle++ && !(wait->flags & KRPING_WAIT_UNTIL))
		wait->deadline = jiffies + w->timeout + 1;
	left = time_left(w, wait);
	if (left <= 0)
		return time_out(w, wait);

	if (w->policy > KRPING_EVENTS && stay_awake(w, wait))
		return 0;
	if (!arm_all(w))
		return 0;
	/* The poll may have failed a case of a suite, which unlike a cancel wakes nobody. */
	ret = failure(w, wait);
	if (ret)
		return ret;
	return sleep_until_kicked(w, wait, left);
}

/* If @w has seen only a secondary error, give the cause a moment to show. */
void krping_await_cause(struct krping_worker *w)
{
	krping_wait_until(w, !krping_error_is_secondary(w->error), KRPING_WAIT_ALWAYS,
			  krping_in_ms(CAUSE_MS));
}
