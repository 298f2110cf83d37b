/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_KERNEL_H
#define KRPING_SHIM_KERNEL_H

#include_next <linux/kernel.h>
#include <assert.h>
#include <limits.h>
#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/math.h>
#include <linux/stdarg.h>
#include <linux/types.h>
#include <stdio.h>

/* The kernel's static_assert() needs no message, but C11's does. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wc2x-extensions"
#endif

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define min(a, b)		({ __auto_type _a = (a); __auto_type _b = (b); _a < _b ? _a : _b; })
#define max(a, b)		({ __auto_type _a = (a); __auto_type _b = (b); _a > _b ? _a : _b; })
#define min3(a, b, c)		min(min(a, b), c)
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))

static inline int hex_to_bin(unsigned char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline __printf(3, 0) int vscnprintf(char *buf, size_t size, const char *fmt, va_list args)
{
	size_t wanted = vsnprintf(buf, size, fmt, args);

	return size ? min(wanted, size - 1) : 0;
}

static inline __printf(3, 4) int scnprintf(char *buf, size_t size, const char *fmt, ...)
{
	va_list args;
	int len;

	va_start(args, fmt);
	len = vscnprintf(buf, size, fmt, args);
	va_end(args);
	return len;
}

#endif
