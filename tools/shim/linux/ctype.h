/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_CTYPE_H
#define KRPING_SHIM_CTYPE_H

/* The kernel's tables are Latin-1, so the two agree only on ASCII. */
#include <ctype.h>

#endif
