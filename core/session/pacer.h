/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_PACER_H
#define KRPING_CORE_SESSION_PACER_H

#include <linux/spinlock.h>

#include "core/task/worker.h"

/* Keeps a stream of numbered datagrams within a window of its slowest receiver. */
struct krping_pacer {
	spinlock_t lock;		/* for all of it, and for the receivers */
	struct list_head receivers;
	struct krping_worker *sender;	/* is kicked when the limit rises; or NULL */
};

struct krping_receiver {
	struct list_head node;
	struct krping_pacer *pacer;
	u32 window;
	u64 acked;	/* one more than the newest number that it has seen */
	u64 slack;	/* what it may be sent beyond its window, since it has gone silent */
};

/* A receiver acknowledges after every so many datagrams. */
static inline u32 krping_ack_every(u32 window)
{
	return max(window / 4, 1U);
}

void krping_pacer_init(struct krping_pacer *pacer);
void krping_pacer_set_sender(struct krping_pacer *pacer, struct krping_worker *sender);
u64 krping_pacer_limit(struct krping_pacer *pacer);
void krping_pacer_give_slack(struct krping_pacer *pacer, u64 sent);
struct krping_receiver *krping_receiver_add(struct krping_worker *w, struct krping_pacer *pacer,
					    u32 window);
void krping_receiver_ack(struct krping_receiver *receiver, u64 next);

#endif
