/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_SETTLE_H
#define KRPING_LIB_EXPLORE_SETTLE_H

#include "lib/explore/model.h"

void explore_listen(struct explore_model *m, u32 link);
u32 explore_datagram_room(const struct explore_model *m, enum explore_end end);
void explore_add_receive(struct explore_model *m, const struct explore_request *message,
			 bool early);
void explore_add_shared(struct explore_model *m, u32 link, enum explore_end end,
			const struct explore_shape *shape, bool early);
void explore_make_room(struct explore_model *m, const struct explore_request *draft);
void explore_speak_first(struct explore_model *m, u32 link);
void explore_settle(struct explore_model *m);

#endif
