/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_SETTINGS_H
#define KRPING_CORE_SESSION_SETTINGS_H

#include "core/session/state.h"

int krping_session_tune(struct krping_session *s, const struct krping_opts *asked, u32 round);

#endif
