/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_BARRIER_H
#define KRPING_CORE_BARRIER_H

#include <linux/kref.h>

#include "core/own.h"
#include "core/session.h"

/* What tells a sender's datagrams from all others. On the wire, these words in order. */
struct krping_stream {
	u64 qpn, key, size;
	u64 terms;	/* a hash of what else its receivers must agree on */
};

/* One stream that several of a server's clients receive. */
struct krping_broadcast {
	struct kref ref;
	struct krping_stream stream;
	u64 sent, elapsed_ns;
	bool over;
};

/* Under the run's lock. */
struct krping_barrier {
	u32 waiting;
	u32 openings;
	struct krping_broadcast *first;	/* among those who are coming to it now */
};

static inline bool krping_broadcast_over(struct krping_broadcast *broadcast)
{
	/* Pairs with krping_broadcast_end(). */
	return smp_load_acquire(&broadcast->over);
}

void krping_barrier_check(struct krping_run *run);
int krping_meet_the_others(struct krping_session *s);
int krping_start_line(struct krping_session *s);
struct krping_broadcast *krping_broadcast_join(struct krping_session *s,
					       const struct krping_stream *stream, bool *leads);
void krping_broadcast_end(struct krping_session *s, struct krping_broadcast *broadcast);

#endif
