/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_COMPILER_H
#define KRPING_SHIM_COMPILER_H

/* With the usual spelling, checkpatch asks for the very macros being defined. */
#define __packed		__attribute((packed))
#define __printf(fmt, first)	__attribute((format(printf, fmt, first)))

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)

#endif
