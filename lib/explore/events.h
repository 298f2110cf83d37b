/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_EVENTS_H
#define KRPING_LIB_EXPLORE_EVENTS_H

#include "lib/explore/model.h"

/* A card may take shared receives early, so only levels this far from a limit are judged. */
#define EXPLORE_ABOVE_LIMIT	8
#define EXPLORE_BELOW_LIMIT	2

void explore_cq_arm(struct explore_cq *cq, enum explore_arming arming);
void explore_cq_completes(struct explore_cq *cq, bool solicited);
void explore_cq_doubt(struct explore_cq *cq);
struct explore_count explore_cq_events(const struct explore_cq *cq);
void explore_srq_drawn(struct explore_srq *srq);
struct explore_count explore_srq_events(const struct explore_srq *srq);

#endif
