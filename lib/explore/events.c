// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* How many events a completion queue or a shared receive queue must and may have raised. */
#include "lib/explore/events.h"

/* Arming for any completion goes before arming for solicited ones. */
void explore_cq_arm(struct explore_cq *cq, enum explore_arming arming)
{
	cq->lazy = true;
	cq->armings++;
	if (arming == EXPLORE_FOR_ANY)
		cq->armed_as = EXPLORE_PLAIN;
	else
		cq->armed_as = cq->armed > arming ? EXPLORE_BY_REARM : EXPLORE_BY_SOLICITED;
	cq->armed = max(cq->armed, arming);
}

/* A completion is sure to come. One with an error counts as @solicited. */
void explore_cq_completes(struct explore_cq *cq, bool solicited)
{
	cq->unpolled = true;
	if (cq->uncertain || cq->armed < (solicited ? EXPLORE_FOR_SOLICITED : EXPLORE_FOR_ANY))
		return;
	cq->armed = EXPLORE_UNARMED;
	cq->events.least++;
	cq->events.most++;
}

/* A connection of the queue is ending, so nobody knows which completions come, or when. */
void explore_cq_doubt(struct explore_cq *cq)
{
	cq->uncertain = true;
	cq->events.least = cq->seen;
}

struct explore_count explore_cq_events(const struct explore_cq *cq)
{
	return (struct explore_count) {
		cq->events.least, cq->uncertain ? cq->armings : cq->events.most
	};
}

/* A message will take a receive. */
void explore_srq_drawn(struct explore_srq *srq)
{
	int level = srq->level;

	srq->spare--;
	if (level && srq->spare < level + EXPLORE_ABOVE_LIMIT)
		srq->events.most = srq->armings;
	if (level && srq->spare <= level - EXPLORE_BELOW_LIMIT) {
		srq->events.least++;
		srq->level = 0;
	}
}

struct explore_count explore_srq_events(const struct explore_srq *srq)
{
	return srq->uncertain ? (struct explore_count){ 0, srq->armings } : srq->events;
}
