// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Numbers with units. memparse() will not do: it wraps without a word. */
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "lib/number.h"

#define DIGITS		"0123456789"
#define MOST_DECIMALS	9
#define MILLION		1000000ULL
#define BILLION		1000000000ULL

struct suffix {
	const char *name;
	u64 factor;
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
	[KRPING_PERCENT] = (const struct suffix[]) {
		{ "", KRPING_ONE_PERCENT }, { "%", KRPING_ONE_PERCENT }, {}
	},
	[KRPING_NSECS] = (const struct suffix[]) {
		{ "h", 3600 * BILLION }, { "m", 60 * BILLION }, { "min", 60 * BILLION },
		{ "s", BILLION }, { "sec", BILLION }, { "", BILLION },
		{ "ms", MILLION }, { "msec", MILLION },
		{ "us", 1000 }, { "usec", 1000 }, { "\xc2\xb5s", 1000 }, { "\xce\xbcs", 1000 },
		{ "ns", 1 }, {}
	},
	[KRPING_OPS] = (const struct suffix[]) {
		{ "", 1 }, { "iops", 1 }, { "kiops", 1000 }, { "Miops", MILLION }, {}
	},
	[KRPING_BITS] = (const struct suffix[]) {
		{ "Tbit", 1000 * BILLION }, { "Gbit", BILLION }, { "Mbit", MILLION },
		{ "GiB", 8ULL * SZ_1G }, { "GB", 8ULL * SZ_1G },
		{ "MiB", 8 * SZ_1M }, { "MB", 8 * SZ_1M },
		{ "KiB", 8 * SZ_1K }, { "kB", 8 * SZ_1K },
		{ "kbit", 1000 }, { "B", 8 }, { "bit", 1 }, {}
	},
};

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *parse_digits(const char *s, u64 base, u64 *value)
{
	const char *start;
	int digit;

	*value = 0;
	for (start = s; (digit = hex_to_bin(*s)) >= 0 && digit < (int)base; s++)
		if (check_mul_overflow(*value, base, value) ||
		    check_add_overflow(*value, (u64)digit, value))
			return NULL;
	return s == start ? NULL : s;
}

/**
 * krping_number_ambiguous() - refuse digits that C would read as octal, and people as decimal
 * @s: the start of a number
 * @why: gets both readings
 *
 * Return: whether a leading zero changes its value.
 */
bool krping_number_ambiguous(const char *s, struct seq_buf *why)
{
	size_t len = strspn(s, DIGITS);
	u64 octal, decimal;

	if (*s != '0' || parse_digits(s, 8, &octal) != s + len || !parse_digits(s, 10, &decimal) ||
	    octal == decimal)
		return false;
	seq_buf_printf(why, "%.*s is %llu in decimal and %llu in octal; write the one you mean",
		       (int)len, s, decimal, octal);
	return true;
}

static u64 factor_of(const char *s, enum krping_unit unit)
{
	const struct suffix *suffix;

	for (suffix = suffixes[unit]; suffix->name; suffix++)
		if (!strcasecmp(s, suffix->name))
			return suffix->factor;
	return 0;
}

/* @s follows the point. "1.000" with no larger unit might be a thousand, so it needs one. */
static bool add_fraction(const char *s, enum krping_unit unit, u64 *value)
{
	size_t decimals = strspn(s, DIGITS);
	u64 factor = factor_of(s + decimals, unit), part;
	u32 scale = 1, rest;

	if (factor <= 1 || decimals > MOST_DECIMALS || !parse_digits(s, 10, &part))
		return false;
	while (decimals--)
		scale *= 10;
	if (check_mul_overflow(part, factor, &part))
		return false;
	part = div_u64_rem(part, scale, &rest);
	return !rest && !check_mul_overflow(*value, factor, value) &&
	       !check_add_overflow(*value, part, value);
}

static bool parse(const char *s, enum krping_unit unit, u64 *value)
{
	bool hex = s[0] == '0' && tolower(s[1]) == 'x';
	u64 factor;

	*value = 0;
	if (*s != '.')
		s = hex ? parse_digits(s + 2, 16, value) : parse_digits(s, 10, value);
	if (!s)
		return false;
	if (*s == '.' && !hex)
		return add_fraction(s + 1, unit, value);
	factor = factor_of(s, unit);
	return factor && !check_mul_overflow(*value, factor, value);
}

/* Decimal, or hexadecimal after 0x. A fraction must come to a whole number of the least unit. */
bool krping_number_parse(const char *s, enum krping_unit unit, u64 *value)
{
	u32 rest;

	if (parse(s, unit, value))
		return true;
	/* The longest times do not fit as nanoseconds, so only the finer units go this way. */
	if (unit != KRPING_MSECS || !parse(s, KRPING_NSECS, value))
		return false;
	*value = div_u64_rem(*value, MILLION, &rest);
	return !rest;
}

static void format_percent(struct seq_buf *out, u32 value)
{
	u32 rest = value % KRPING_ONE_PERCENT;
	int decimals = 4;

	seq_buf_printf(out, "%u", value / KRPING_ONE_PERCENT);
	if (!rest)
		return;
	for (; rest % 10 == 0; rest /= 10)
		decimals--;
	seq_buf_printf(out, ".%0*u", decimals, rest);
}

void krping_number_format(struct seq_buf *out, enum krping_unit unit, u64 value)
{
	const struct suffix *suffix = suffixes[unit];
	u64 rest;

	if (!value) {
		seq_buf_printf(out, "0");
		return;
	}
	if (unit == KRPING_PERCENT) {
		format_percent(out, value);
		return;
	}
	for (;; suffix++) {
		u64 whole = div64_u64_rem(value, suffix->factor, &rest);

		if (!rest) {
			seq_buf_printf(out, "%llu%s", whole, suffix->name);
			return;
		}
	}
}
