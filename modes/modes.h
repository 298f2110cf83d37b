/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_MODES_H
#define KRPING_MODES_H

#include "core/mode.h"

extern const struct krping_mode krping_ping;

#endif
