// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Linked before a driver's objects, to mark where their entries in .gcov_info begin. */
#include <linux/compiler.h>

#include "dump.h"

const void *gcov_first __section(".gcov_info") __used;
