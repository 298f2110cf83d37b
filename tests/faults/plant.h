/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the substitutions in table.sh are written in. Every file of the drivers includes it. */
#ifndef PLANT_H
#define PLANT_H

#include <linux/types.h>

bool planted(unsigned int number);
bool nth_time(unsigned int n);
bool telltale(size_t len);

#endif
