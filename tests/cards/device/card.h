/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A card made of a soft driver. Its verbs stand between the RDMA core and the driver's own,
 * and add the ways that are turned on. User space and the CM's queue pair pass straight through.
 */
#ifndef CARD_H
#define CARD_H

#include <linux/spinlock.h>

#include "hooks.h"

#define WAY(name, ...)	extern unsigned int way_##name
#include "ways.h"
#undef WAY

/* What consumers have asked of the card, for tests of options whose effect nothing else shows. */
struct card_seen {
	unsigned int retry, rnr_retry, ack_timeout;	/* of the last queue pair to be set up */
	unsigned int inline_posts, armings;
};

extern struct card_seen seen;
extern const struct ib_device_ops *soft;	/* the driver's own verbs */
extern spinlock_t card_lock;		/* for all queues and keys */

/* ways.c: what would damage a real card's memory or connection. Returns -EINVAL. */
__printf(1, 2) int card_complain(const char *fmt, ...);
void card_check_node(const char *what, int node);

/* dma.c */
struct device *card_bus_create(void);
void card_bus_destroy(void);

/* cq.c, mr.c and qp.c each put their verbs into @ib. */
void card_wrap_cq(struct ib_device *ib);
void card_wrap_mr(struct ib_device *ib);
void card_wrap_qp(struct ib_device *ib);

/* mr.c, under card_lock */
void card_key_posted(const struct ib_send_wr *wr);
void card_key_ended(u32 key);
bool card_key_allows(const struct ib_pd *pd, const struct ib_sge *sge, int access);

/* qp.c, under card_lock */
ktime_t card_flush_time(const struct ib_wc *wc);
void card_retire(const struct ib_wc *wc);

/* qp.c. Returns false if the driver is to fetch at once, and otherwise calls soft_fetch() later. */
bool card_fetch_later(struct ib_qp *qp);

/* rxe.c or siw.c */
void soft_init(struct ib_device *ib);
void soft_fetch(struct ib_qp *qp);
void soft_disarm(struct ib_cq *cq);

#endif
