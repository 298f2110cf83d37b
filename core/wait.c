// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One step of the one wait: poll, and if nothing came, give up the CPU. */
#include <linux/sched.h>
#include <linux/sched/stat.h>

#include "core/queue.h"
#include "core/wait.h"

/* Returns the number of completions, or an errno if a connection has broken. */
static int poll_all(struct krping_worker *w, const struct krping_wait *wait)
{
	struct krping_cq *cq;
	int total = 0;

	list_for_each_entry(cq, &w->cqs, node) {
		bool alert = READ_ONCE(cq->alert);
		int n = krping_cq_poll(cq);

		/* What completed before a connection broke still counts. */
		if (unlikely(alert) && !(wait->flags & KRPING_WAIT_ALWAYS) &&
		    (!n || ++cq->alert_polls > cq->nr_slots)) {
			int err = krping_cq_blame(cq, wait->what);

			if (err)
				return err;
			n++;	/* the break itself may be the condition */
		}
		total += n;
	}
	return total;
}

static long time_left(struct krping_worker *w, struct krping_wait *wait)
{
	if (wait->flags & KRPING_WAIT_FOREVER)
		return MAX_SCHEDULE_TIMEOUT;
	if (!(wait->flags & (KRPING_WAIT_UNTIL | KRPING_WAIT_FIXED)) && w->pulse) {
		unsigned long later = READ_ONCE(w->pulse->peer_moved_at) + w->timeout;

		if (time_in_range(later, wait->deadline, jiffies + w->timeout))
			wait->deadline = later;
	}
	return (long)(wait->deadline - jiffies);
}

static int time_out(struct krping_worker *w, const struct krping_wait *wait)
{
	if (wait->flags & KRPING_WAIT_UNTIL)
		return -ETIME;
	return krping_fail(w, -ETIMEDOUT, "timed out after %u ms waiting for %s; %s",
			   jiffies_to_msecs(w->timeout), wait->what,
			   "check the peer and the link, or raise timeout=");
}

/* Returns whether something may have changed, rather than time run out. */
static bool sleep_for(struct krping_worker *w, long left)
{
	struct krping_cq *cq;

	list_for_each_entry(cq, &w->cqs, node)
		if (!krping_cq_arm(cq))
			return true;

	/* TASK_IDLE: a server may wait for days, and is neither hung nor load. */
	prepare_to_rcuwait(&w->sleep);
	set_current_state(TASK_IDLE);
	if (!READ_ONCE(w->kicked))
		schedule_timeout(left);
	finish_rcuwait(&w->sleep);

	if (!READ_ONCE(w->kicked))
		return false;
	/* The caller looks at its condition after this, so no kick is lost. */
	smp_store_mb(w->kicked, false);
	return true;
}

int krping_wait_step(struct krping_worker *w, struct krping_wait *wait)
{
	long left;
	int ret;

	if (unlikely(krping_error(w)) && !(wait->flags & KRPING_WAIT_ALWAYS))
		return krping_error(w);

	ret = poll_all(w, wait);
	if (unlikely(ret < 0))
		return ret;
	if (ret) {
		wait->idle = 0;
		krping_progress(w);
		return 0;
	}

	if (!wait->idle++ && !(wait->flags & KRPING_WAIT_UNTIL))
		wait->deadline = jiffies + w->timeout + 1;
	left = time_left(w, wait);
	if (left <= 0)
		return time_out(w, wait);

	if (w->poll || (wait->flags & KRPING_WAIT_MEMORY)) {
		yield();
		return 0;
	}
	/* Polling again now would let a driver pass that never raises an event. */
	if (!sleep_for(w, left) && time_left(w, wait) <= 0)
		return time_out(w, wait);
	return 0;
}
