// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Numbers with units. memparse() will not do: it wraps without a word. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "lib/number.h"

struct suffix {
	const char *name;
	u32 factor;
};

/* Largest first: a number is written with the first suffix that divides it. */
static const struct suffix * const suffixes[] = {
	[KRPING_PLAIN] = (const struct suffix[]) { { "", 1 }, {} },
	[KRPING_BYTES] = (const struct suffix[]) {
		{ "G", SZ_1G }, { "GB", SZ_1G }, { "GiB", SZ_1G },
		{ "M", SZ_1M }, { "MB", SZ_1M }, { "MiB", SZ_1M },
		{ "k", SZ_1K }, { "kB", SZ_1K }, { "KiB", SZ_1K },
		{ "", 1 }, { "B", 1 }, {}
	},
	[KRPING_MSECS] = (const struct suffix[]) {
		{ "h", 3600000 }, { "m", 60000 }, { "s", 1000 }, { "", 1000 }, { "ms", 1 }, {}
	},
};

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *parse_digits(const char *s, u64 *value)
{
	u64 base = s[0] == '0' ? 8 : 10;
	const char *start;
	int digit;

	if (s[0] == '0' && tolower(s[1]) == 'x') {
		base = 16;
		s += 2;
	}
	*value = 0;
	for (start = s; (digit = hex_to_bin(*s)) >= 0 && digit < (int)base; s++)
		if (check_mul_overflow(*value, base, value) ||
		    check_add_overflow(*value, (u64)digit, value))
			return NULL;
	return s == start ? NULL : s;
}

bool krping_number_parse(const char *s, enum krping_unit unit, u64 *value)
{
	const struct suffix *suffix;

	s = parse_digits(s, value);
	if (!s)
		return false;
	for (suffix = suffixes[unit]; suffix->name; suffix++)
		if (!strcasecmp(s, suffix->name))
			return !check_mul_overflow(*value, (u64)suffix->factor, value);
	return false;
}

void krping_number_format(struct krping_text *out, enum krping_unit unit, u64 value)
{
	const struct suffix *suffix = suffixes[unit];
	u32 rest;

	if (!value) {
		krping_text_add(out, "0");
		return;
	}
	for (;; suffix++) {
		u64 whole = div_u64_rem(value, suffix->factor, &rest);

		if (!rest) {
			krping_text_add(out, "%llu%s", whole, suffix->name);
			return;
		}
	}
}
