/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_LISTEN_H
#define KRPING_CORE_SESSION_LISTEN_H

#include "core/fabric/cm.h"
#include "core/session/state.h"

int krping_resolve_addresses(struct krping_run *run);
int krping_listen(struct krping_run *run);
struct krping_conn *krping_next_request(struct krping_run *run);
bool krping_turn_away(struct krping_run *run, struct krping_conn *request);

#endif
