/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_FATE_H
#define KRPING_LIB_EXPLORE_FATE_H

#include "lib/explore/model.h"

#define EXPLORE_RNR_TIMER	14	/* 1.28 ms, without rnr_timer= */

struct explore_key *explore_key_changed(struct explore_model *m, const struct explore_request *req);
void explore_end_link(struct explore_model *m, u32 index, enum explore_cause cause);
void explore_condemn(struct explore_model *m, struct explore_request *req,
		     enum explore_cause cause, u32 reach);
void explore_inherit_fate(struct explore_model *m, struct explore_request *req);
u32 explore_rnr_us(u32 code);
u32 explore_retries_us(const struct explore_link *link, enum explore_cause cause);

/* The sender of such a message may have an ACK before the key is looked at. */
static inline bool explore_fails_its_receive(const struct explore_request *culprit,
					     enum explore_cause cause)
{
	return culprit->op == EXPLORE_INV_SEND &&
	       (cause == EXPLORE_BY_FOREIGN_INV || cause == EXPLORE_BY_INV_KEY);
}

/* Only the end of its retries makes such a request fail. */
static inline bool explore_is_outwaited(enum explore_cause cause)
{
	return cause == EXPLORE_BY_UNRECEIVED || cause == EXPLORE_BY_UNANSWERED;
}

static inline bool explore_at_responder(enum explore_cause cause)
{
	return cause == EXPLORE_BY_RKEY || cause == EXPLORE_BY_SHORT ||
	       cause == EXPLORE_BY_RECV_KEY;
}

#endif
