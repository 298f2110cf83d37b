/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_BARRIER_H
#define KRPING_CORE_SESSION_BARRIER_H

#include <linux/atomic.h>

#include "core/session/ctl.h"
#include "core/session/pacer.h"
#include "core/task/resource.h"

/* What tells a sender's datagrams from all others. On the wire, these words in order. */
struct krping_stream {
	u64 qpn, key, size;
	u64 terms;	/* a hash of what else its receivers must agree on */
};

/* In place of a stream's qpn: any of the server's queue pairs may send it. */
#define KRPING_ANY_QPN	0

enum krping_broadcast_state {
	KRPING_BROADCAST_VACANT,
	KRPING_BROADCAST_TAKEN,
	KRPING_BROADCAST_OVER,
};

/*
 * One stream that several of a server's clients receive. One of their sessions sends it,
 * and if that one ends early, another goes on from there.
 */
struct krping_broadcast {
	struct krping_stream stream;
	u32 members;		/* under the run's lock */
	atomic_t state;
	struct krping_pacer pacer;
	u64 sent, start, end;	/* only for the sender, until it is over */
};

static inline bool krping_broadcast_over(struct krping_broadcast *broadcast)
{
	return atomic_read_acquire(&broadcast->state) == KRPING_BROADCAST_OVER;
}

/* Whether the caller is now the sender. It must then krping_broadcast_put_down(). */
static inline bool krping_broadcast_take_up(struct krping_broadcast *broadcast)
{
	return atomic_cmpxchg_acquire(&broadcast->state, KRPING_BROADCAST_VACANT,
				      KRPING_BROADCAST_TAKEN) == KRPING_BROADCAST_VACANT;
}

static inline void krping_broadcast_put_down(struct krping_broadcast *broadcast, bool over)
{
	atomic_set_release(&broadcast->state,
			   over ? KRPING_BROADCAST_OVER : KRPING_BROADCAST_VACANT);
}

void krping_barrier_check(struct krping_run *run);
int krping_barrier_wait(struct krping_session *s);
int krping_start_barrier(struct krping_session *s);
struct krping_broadcast *krping_broadcast_join(struct krping_session *s,
					       const struct krping_stream *stream);

#endif
