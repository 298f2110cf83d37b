/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_COMMON_INTERVALS_H
#define KRPING_MODES_COMMON_INTERVALS_H

#include "modes/common/meter.h"

struct krping_intervals;

struct krping_intervals *krping_intervals_create(struct krping_session *s,
						 struct krping_meter *meters, u32 nr_meters,
						 u32 samples);

/* These do nothing for NULL. */
void krping_intervals_start(struct krping_intervals *iv, u64 now);
void krping_intervals_stop(struct krping_intervals *iv);
void krping_intervals_finish(struct krping_intervals *iv);

#endif
