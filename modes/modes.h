/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_H
#define KRPING_MODES_H

#include "core/session/mode.h"

#define KRPING_TEST(name, ...)	krping_##name
extern const struct krping_mode
#include "lib/tests.h"
;
#undef KRPING_TEST

#endif
