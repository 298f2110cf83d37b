/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_SHIM_INET_H
#define KRPING_SHIM_INET_H

/*
 * Not inet_pton(), which is stricter than the kernel. These allow any number of
 * leading zeroes (never octal), and they stop at a delimiter: with @delim -1,
 * whatever cannot be part of an address. Unlike the kernel's, they set *@end only
 * on success.
 */
#include <linux/kernel.h>
#include <linux/string.h>

struct shim_scan {
	const char *at, *limit;
	int delim;
};

static inline struct shim_scan shim_scan(const char *src, int len, int delim)
{
	return (struct shim_scan){ src, src + (len < 0 ? strlen(src) : (size_t)len), delim };
}

/* The next character, or NUL at a delimiter. */
static inline char shim_peek(const struct shim_scan *scan)
{
	char c = scan->at < scan->limit ? *scan->at : '\0';

	if (scan->delim != -1)
		return c == scan->delim ? '\0' : c;
	return c == ':' || c == '.' || hex_to_bin(c) >= 0 ? c : '\0';
}

static inline bool shim_take(struct shim_scan *scan, char c)
{
	if (shim_peek(scan) != c)
		return false;
	scan->at++;
	return true;
}

/* Negative if there is no digit, or the number is above @most. */
static inline int shim_number(struct shim_scan *scan, int base, int most)
{
	int n = -1, digit;

	for (; (digit = hex_to_bin(shim_peek(scan))) >= 0 && digit < base; scan->at++) {
		n = max(n, 0) * base + digit;
		if (n > most)
			return -1;
	}
	return n;
}

static inline bool shim_quad(struct shim_scan *scan, u8 *bytes)
{
	int i, n;

	for (i = 0; i < 4; i++) {
		n = !i || shim_take(scan, '.') ? shim_number(scan, 10, U8_MAX) : -1;
		if (n < 0)
			return false;
		bytes[i] = n;
	}
	return !shim_peek(scan) || shim_peek(scan) == ':';
}

static inline int in4_pton(const char *src, int len, u8 *dst, int delim, const char **end)
{
	struct shim_scan scan = shim_scan(src, len, delim);
	u8 bytes[4];

	if (!shim_quad(&scan, bytes))
		return 0;
	memcpy(dst, bytes, sizeof(bytes));
	if (end)
		*end = scan.at;
	return 1;
}

/* Returns how many bytes the groups fill, or -1; *@gap is where "::" stands among them. */
static inline int shim_groups(struct shim_scan *scan, u8 *bytes, int *gap)
{
	int n = 0;

	if (shim_take(scan, ':')) {
		if (!shim_take(scan, ':'))
			return -1;
		*gap = 0;
	}
	while (*gap != n || shim_peek(scan)) {
		struct shim_scan start = *scan;
		int group = shim_number(scan, 16, U16_MAX);

		if (group < 0)
			return -1;
		if (shim_peek(scan) == '.') {
			*scan = start;
			return n <= 12 && shim_quad(scan, bytes + n) ? n + 4 : -1;
		}
		bytes[n++] = group >> 8;
		bytes[n++] = group;
		if (!shim_peek(scan))
			break;
		if (n == 16 || !shim_take(scan, ':'))
			return -1;
		if (*gap < 0 && shim_take(scan, ':'))
			*gap = n;
	}
	return n;
}

static inline int in6_pton(const char *src, int len, u8 *dst, int delim, const char **end)
{
	struct shim_scan scan = shim_scan(src, len, delim);
	int gap = -1, n, tail;
	u8 bytes[16];

	n = shim_groups(&scan, bytes, &gap);
	if (n < 0 || (gap < 0 ? n != 16 : n > 14))
		return 0;
	tail = gap < 0 ? 0 : n - gap;
	memset(dst, 0, 16);
	memcpy(dst, bytes, n - tail);
	memcpy(dst + 16 - tail, bytes + n - tail, tail);
	if (end)
		*end = scan.at;
	return 1;
}

#endif
