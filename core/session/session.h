/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_SESSION_H
#define KRPING_CORE_SESSION_SESSION_H

#include "core/session/state.h"

struct krping_session *krping_session_new(struct krping_run *run, struct krping_conn *request);
void krping_session_main(struct krping_worker *w);
void krping_session_free(struct krping_session *s);

#endif
