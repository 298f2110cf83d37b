/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_EXPLORE_INQUIRY_H
#define KRPING_MODES_EXPLORE_INQUIRY_H

#include "modes/explore/failures.h"

struct explore_inquiry;

struct explore_inquiry *explore_inquiry_create(struct explorer *x, struct explore_failures *list);
void explore_inquire(struct explore_inquiry *q, struct explore_failure *failure, u32 ms);

#endif
