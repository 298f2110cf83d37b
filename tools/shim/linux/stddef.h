/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_STDDEF_H
#define KRPING_SHIM_STDDEF_H

#include_next <linux/stddef.h>
#include <stdbool.h>
#include <stddef.h>

#define sizeof_field(type, member)	sizeof((*(type *)0).member)

#endif
