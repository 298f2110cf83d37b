/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_STDARG_H
#define KRPING_SHIM_STDARG_H

#include <stdarg.h>

#endif
