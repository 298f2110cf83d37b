/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef COVERAGE_DUMP_H
#define COVERAGE_DUMP_H

#include <linux/types.h>

/* The entries before and after those of a driver's objects in .gcov_info. */
extern const void *gcov_first, *gcov_last;

void __gcov_merge_add(s64 *counters, unsigned int count);

#endif
