/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_H
#define KRPING_MODES_H

#include "core/mode.h"
#include "lib/tests.h"

#define KRPING_DECLARE_MODE(name, help)	extern const struct krping_mode krping_##name;
KRPING_TESTS(KRPING_DECLARE_MODE)

#endif
