/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_STRING_H
#define KRPING_SHIM_STRING_H

#include <linux/errno.h>
#include <linux/types.h>
#include <string.h>
#include <strings.h>

static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t len = 0;
	bool cut;

	/* With strnlen(), gcc warns of a literal that is shorter than @size. */
	while (len < size && from[len])
		len++;
	cut = len == size;
	if (size) {
		memcpy(to, from, len - cut);
		to[len - cut] = '\0';
	}
	return cut ? -E2BIG : (ssize_t)len;
}

static inline ssize_t strscpy_pad(char *to, const char *from, size_t size)
{
	ssize_t len = strscpy(to, from, size);

	if (len >= 0)
		memset(to + len, 0, size - len);
	return len;
}

static inline void *memchr_inv(const void *buf, int c, size_t len)
{
	const u8 *at;

	for (at = buf; len; at++, len--)
		if (*at != (u8)c)
			return (void *)at;
	return NULL;
}

#endif
