/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_THEME_H
#define KRPING_LIB_EXPLORE_THEME_H

#include "lib/explore/writer.h"

void explore_add_theme(struct explore_writer *g);

#endif
