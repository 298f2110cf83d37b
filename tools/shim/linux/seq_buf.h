/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_SEQ_BUF_H
#define KRPING_SHIM_SEQ_BUF_H

#include <linux/compiler.h>
#include <linux/kernel.h>

/* After an overflow, len is past size. */
struct seq_buf {
	char *buffer;
	size_t size, len;
};

static inline __printf(2, 3) void seq_buf_printf(struct seq_buf *s, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (s->len < s->size)
		s->len += vsnprintf(s->buffer + s->len, s->size - s->len, fmt, args);
	if (s->len >= s->size)
		s->len = s->size + 1;
	va_end(args);
}

#endif
