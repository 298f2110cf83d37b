/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_LIMITS_H
#define KRPING_SHIM_LIMITS_H

/* libc's <limits.h> includes this file, so it must not need libc. */
#include_next <linux/limits.h>

#define U8_MAX		0xff
#define U16_MAX		0xffff
#define U32_MAX		0xffffffffU
#define U64_MAX		0xffffffffffffffffULL

#endif
