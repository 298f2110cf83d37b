/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_EXPLORE_GENERATE_H
#define KRPING_LIB_EXPLORE_GENERATE_H

#include "lib/explore/model.h"

void explore_generate(struct explore_model *m, u64 seed, struct explore_program *program,
		      char *text);

#endif
