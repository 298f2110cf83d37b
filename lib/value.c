// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The kinds of value that options take: how each is read, written and described. */
#include <linux/if.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "krping.h"
#include "lib/address.h"
#include "lib/explore/program.h"
#include "lib/line.h"
#include "lib/rate.h"
#include "lib/value.h"

/* Finds a number with a misleading zero in a value that may hold several. */
static bool vet_numbers(const char *text, struct seq_buf *why)
{
	const char *s;

	for (s = text; *s; s++) {
		bool after_dots = s - text >= 2 && s[-1] == '.' && s[-2] == '.';

		if ((s == text || after_dots || strchr(":/-", s[-1])) &&
		    krping_number_ambiguous(s, why))
			return false;
	}
	return true;
}

static bool parse_in_range(const struct krping_value *value, const char *text, u64 *n)
{
	return krping_number_parse(text, value->unit, n) && *n >= value->min && *n <= value->max;
}

static bool number_parse(const struct krping_value *value, char *text, void *field)
{
	u64 n;

	if (!parse_in_range(value, text, &n))
		return false;
	if (value->size == sizeof(u64))
		*(u64 *)field = n;
	else
		*(u32 *)field = n;
	return true;
}

static void number_format(const struct krping_value *value, const void *field,
			  struct seq_buf *out)
{
	u64 n = value->size == sizeof(u64) ? *(const u64 *)field : *(const u32 *)field;

	/* Scripts compare a size in the options with the record's own. */
	krping_number_format(out, value->unit == KRPING_BYTES ? KRPING_PLAIN : value->unit, n);
}

static void number_describe(const struct krping_value *value, struct seq_buf *out)
{
	static const char * const kind[] = {
		[KRPING_PLAIN] = "a number",
		[KRPING_BYTES] = "a size (k, M, G) of whole bytes",
		[KRPING_MSECS] = "a time (ms, s, m, h) of whole milliseconds",
		[KRPING_PERCENT] = "a percentage",
		[KRPING_NSECS] = "a time (ns, us, ms, s), such as 250us,",
	};

	seq_buf_printf(out, "%s from ", kind[value->unit]);
	krping_number_format(out, value->unit, value->min);
	seq_buf_printf(out, " to ");
	krping_number_format(out, value->unit, value->max);
}

const struct krping_type krping_type_number = {
	.vet		= vet_numbers,
	.parse		= number_parse,
	.format		= number_format,
	.describe	= number_describe,
	.unset		= 0xff,
};

/* fio has options of the same names, whose bare numbers are not seconds. */
static bool latency_vet(const char *text, struct seq_buf *why)
{
	size_t digits = strspn(text, "0123456789");

	if (!digits || text[digits])
		return vet_numbers(text, why);
	seq_buf_printf(why, "without a unit this is seconds here and microseconds in fio; %s",
		       "add us, ms or s");
	return false;
}

const struct krping_type krping_type_latency = {
	.vet		= latency_vet,
	.parse		= number_parse,
	.format		= number_format,
	.describe	= number_describe,
	.unset		= 0xff,
};

static bool rate_vet(const char *text, struct seq_buf *why)
{
	return vet_numbers(text, why) && !krping_rate_ambiguous(text, why);
}

static bool rate_parse(const struct krping_value *value, char *text, void *field)
{
	return krping_rate_parse(text, field);
}

static void rate_format(const struct krping_value *value, const void *field, struct seq_buf *out)
{
	krping_rate_format(out, *(const u64 *)field);
}

static void rate_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "1 to %llu operations a second, or a unit, such as 10Gbit or 200MiB",
		       KRPING_RATE_MOST_OPS);
}

const struct krping_type krping_type_rate = {
	.vet		= rate_vet,
	.parse		= rate_parse,
	.format		= rate_format,
	.describe	= rate_describe,
};

static bool rates_parse(const struct krping_value *value, char *text, void *field)
{
	struct krping_rates *list = field;
	char *dots = strstr(text, ".."), *item;
	u64 rate, last;

	memset(list, 0, sizeof(*list));
	if (dots) {
		*dots = '\0';
		if (!krping_rate_parse(text, &rate) || !krping_rate_parse(dots + 2, &last) ||
		    ((rate ^ last) & KRPING_RATE_IN_BITS))
			return false;
		for (; rate <= last; rate += krping_rate_amount(rate))
			list->v[list->n++] = rate;
		return list->n;
	}
	while ((item = strsep(&text, ":")))
		if (list->n == KRPING_MAX_LIST || !krping_rate_parse(item, &list->v[list->n++]))
			return false;
	return true;
}

static void rates_format(const struct krping_value *value, const void *field, struct seq_buf *out)
{
	const struct krping_rates *list = field;
	u32 i;

	for (i = 0; i < list->n; i++) {
		seq_buf_printf(out, "%s", i ? ":" : "");
		krping_rate_format(out, list->v[i]);
	}
}

static void rates_describe(const struct krping_value *value, struct seq_buf *out)
{
	rate_describe(value, out);
	seq_buf_printf(out, ", a rising range A..B, or a list A:B:C of up to %u", KRPING_MAX_LIST);
}

const struct krping_type krping_type_rates = {
	.vet		= rate_vet,
	.parse		= rates_parse,
	.format		= rates_format,
	.describe	= rates_describe,
};

static bool keyword_parse(const struct krping_value *value, char *text, void *field)
{
	const struct krping_keyword *keyword;

	krping_fold(text);
	for (keyword = value->keywords; keyword->name; keyword++) {
		if (!strcmp(text, keyword->name)) {
			*(u32 *)field = keyword->code;
			return true;
		}
	}
	return false;
}

static void keyword_format(const struct krping_value *value, const void *field,
			   struct seq_buf *out)
{
	const struct krping_keyword *keyword = value->keywords;

	while (keyword->code != *(const u32 *)field)
		keyword++;
	seq_buf_printf(out, "%s", keyword->name);
}

static void keyword_describe(const struct krping_value *value, struct seq_buf *out)
{
	const struct krping_keyword *keyword;

	seq_buf_printf(out, "one of");
	for (keyword = value->keywords; keyword->name; keyword++)
		seq_buf_printf(out, " %s", keyword->name);
}

const struct krping_type krping_type_keyword = {
	.parse		= keyword_parse,
	.format		= keyword_format,
	.describe	= keyword_describe,
};

static bool sizes_parse(const struct krping_value *value, char *text, void *field)
{
	struct krping_list *list = field;
	char *dots = strstr(text, ".."), *item;
	u64 n, last;

	memset(list, 0, sizeof(*list));
	if (dots) {
		*dots = '\0';
		if (!parse_in_range(value, text, &n) || !parse_in_range(value, dots + 2, &last))
			return false;
		for (; n <= last; n *= 2)
			list->v[list->n++] = n;
		return list->n;
	}
	while ((item = strsep(&text, ":"))) {
		if (list->n == KRPING_MAX_LIST || !parse_in_range(value, item, &n))
			return false;
		list->v[list->n++] = n;
	}
	return true;
}

static void sizes_format(const struct krping_value *value, const void *field,
			 struct seq_buf *out)
{
	const struct krping_list *list = field;
	u32 i;

	for (i = 0; i < list->n; i++)
		seq_buf_printf(out, i ? ":%u" : "%u", list->v[i]);
}

static void sizes_describe(const struct krping_value *value, struct seq_buf *out)
{
	number_describe(value, out);
	seq_buf_printf(out, ", a rising range A..B, or a list A:B:C of up to %u", KRPING_MAX_LIST);
}

const struct krping_type krping_type_sizes = {
	.vet		= vet_numbers,
	.parse		= sizes_parse,
	.format		= sizes_format,
	.describe	= sizes_describe,
};

static bool ranges_parse(const struct krping_value *value, char *text, void *field)
{
	struct krping_list *list = field;
	u64 first, last;
	char *item;

	memset(list, 0, sizeof(*list));
	while ((item = strsep(&text, ":"))) {
		char *from = strsep(&item, "-");

		if (list->n == KRPING_MAX_LIST || !parse_in_range(value, from, &first) ||
		    !parse_in_range(value, item ?: from, &last) || last < first)
			return false;
		list->v[list->n++] = first;
		list->v[list->n++] = last;
	}
	return true;
}

static void ranges_format(const struct krping_value *value, const void *field,
			  struct seq_buf *out)
{
	const struct krping_list *list = field;
	u32 i;

	for (i = 0; i < list->n; i += 2) {
		seq_buf_printf(out, i ? ":%u" : "%u", list->v[i]);
		if (list->v[i + 1] != list->v[i])
			seq_buf_printf(out, "-%u", list->v[i + 1]);
	}
}

static void ranges_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "up to %u numbers and rising ranges, such as 0-3:8",
		       KRPING_MAX_LIST / 2);
}

const struct krping_type krping_type_ranges = {
	.vet		= vet_numbers,
	.parse		= ranges_parse,
	.format		= ranges_format,
	.describe	= ranges_describe,
};

static const char * const step_names[] = {
	[KRPING_TXN_SEND] = "send", [KRPING_TXN_READ] = "read",
	[KRPING_TXN_WRITE] = "write", [KRPING_TXN_REPLY] = "reply",
};

static bool script_parse(const struct krping_value *value, char *text, void *field)
{
	struct krping_list *list = field;
	char *item;
	u64 size;
	u32 op;

	memset(list, 0, sizeof(*list));
	while ((item = strsep(&text, ":"))) {
		const char *name = strsep(&item, "/");

		for (op = 0; op < ARRAY_SIZE(step_names) && strcasecmp(name, step_names[op]); op++)
			;
		if (op == ARRAY_SIZE(step_names) || list->n == 2 * KRPING_MAX_OPS || !item ||
		    !parse_in_range(value, item, &size))
			return false;
		list->v[list->n++] = op;
		list->v[list->n++] = size;
	}
	return true;
}

static void script_format(const struct krping_value *value, const void *field,
			  struct seq_buf *out)
{
	const struct krping_list *list = field;
	u32 i;

	for (i = 0; i < list->n; i += 2)
		seq_buf_printf(out, "%s%s/%u", i ? ":" : "", step_names[list->v[i]],
			       list->v[i + 1]);
}

static void script_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "up to %u steps with their sizes, such as %s", KRPING_MAX_OPS,
		       "send/64:read/4k:write/64k:reply/32");
}

const struct krping_type krping_type_script = {
	.vet		= vet_numbers,
	.parse		= script_parse,
	.format		= script_format,
	.describe	= script_describe,
};

/* As in fio, the sizes that have no percentage share what the others leave. */
static bool mix_parse(const struct krping_value *value, char *text, void *field)
{
	struct krping_list *list = field;
	u32 left = 100, open = 0, i;
	char *item;

	memset(list, 0, sizeof(*list));
	while ((item = strsep(&text, ":"))) {
		u64 size, share = 0;

		if (list->n == 2 * KRPING_MAX_MIX ||
		    !parse_in_range(value, strsep(&item, "/"), &size))
			return false;
		if (item && *item &&
		    (!krping_number_parse(item, KRPING_PERCENT, &share) ||
		     share > left * KRPING_ONE_PERCENT || (u32)share % KRPING_ONE_PERCENT))
			return false;
		left -= (u32)share / KRPING_ONE_PERCENT;
		open += !item || !*item;
		list->v[list->n++] = size;
		list->v[list->n++] = item && *item ? (u32)share / KRPING_ONE_PERCENT : U32_MAX;
	}
	for (i = 1; i < list->n; i += 2) {
		if (list->v[i] != U32_MAX)
			continue;
		list->v[i] = left / open--;
		left -= list->v[i];
	}
	return !left;
}

static void mix_format(const struct krping_value *value, const void *field, struct seq_buf *out)
{
	const struct krping_list *list = field;
	u32 i;

	for (i = 0; i < list->n; i += 2)
		seq_buf_printf(out, "%s%u/%u", i ? ":" : "", list->v[i], list->v[i + 1]);
}

static void mix_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "up to %u sizes with whole percentages that add up to 100, such as %s",
		       KRPING_MAX_MIX, "4k/80:128k/20");
}

const struct krping_type krping_type_mix = {
	.vet		= vet_numbers,
	.parse		= mix_parse,
	.format		= mix_format,
	.describe	= mix_describe,
};

static bool string_store(const struct krping_value *value, const char *text, void *field)
{
	return strscpy_pad(field, text, value->size) > 0;
}

static void string_format(const struct krping_value *value, const void *field,
			  struct seq_buf *out)
{
	seq_buf_printf(out, "%s", (const char *)field);
}

static bool label_parse(const struct krping_value *value, char *text, void *field)
{
	int chars = krping_printable_chars(text);

	return chars > 0 && chars <= KRPING_NAME_CHARS && string_store(value, text, field);
}

static void label_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "1 to %u printable characters, no comma", KRPING_NAME_CHARS);
}

const struct krping_type krping_type_label = {
	.parse		= label_parse,
	.format		= string_format,
	.describe	= label_describe,
};

static bool is_word(const char *s)
{
	while (*s > ' ' && *s <= '~')
		s++;
	return !*s;
}

static bool word_parse(const struct krping_value *value, char *text, void *field)
{
	return is_word(text) && string_store(value, text, field);
}

static void word_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "a name of 1 to %zu characters", value->size - 1);
}

const struct krping_type krping_type_word = {
	.parse		= word_parse,
	.format		= string_format,
	.describe	= word_describe,
};

/* One of our own names, such as a test's: like a keyword, but looked up later. */
static bool name_parse(const struct krping_value *value, char *text, void *field)
{
	krping_fold(text);
	return word_parse(value, text, field);
}

const struct krping_type krping_type_name = {
	.parse		= name_parse,
	.format		= string_format,
	.describe	= word_describe,
};

/* Some programs read 010 in an IPv4 address as octal, and others as decimal. */
static bool vet_ipv4(const char *text, struct seq_buf *why)
{
	const char *s;

	for (s = text; *s; s++) {
		bool starts = s == text || s[-1] == '+';

		if ((starts ? s[strspn(s, "0123456789")] == '.' : s[-1] == '.') &&
		    krping_number_ambiguous(s, why))
			return false;
	}
	return true;
}

static bool addr_vet(const char *text, struct seq_buf *why)
{
	if (strcasecmp(text, "localhost"))
		return vet_ipv4(text, why);
	seq_buf_printf(why, "localhost is on no RDMA interface; %s",
		       "give the address of one, or write \"loopback,dev=DEVICE\"");
	return false;
}

/* Kept as text: what %ifname means depends on the namespace and the moment. */
static bool addr_parse(const struct krping_value *value, char *text, void *field)
{
	const char *ifname = strchr(text, '%');
	struct krping_ip ip;

	if (!krping_ip_parse(&ip, text, strcspn(text, "%")) ||
	    krping_ip_is_link_local(&ip) != !!ifname)
		return false;
	if (ifname && (!ifname[1] || strlen(ifname) > IFNAMSIZ || !is_word(ifname)))
		return false;
	return string_store(value, text, field);
}

static void addr_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "a numeric IPv4 or IPv6 address, with %%ifname if it is link-local");
}

const struct krping_type krping_type_addr = {
	.vet		= addr_vet,
	.parse		= addr_parse,
	.format		= string_format,
	.describe	= addr_describe,
};

static bool networks_parse(const struct krping_value *value, char *text, void *field)
{
	return krping_networks_valid(text) && string_store(value, text, field);
}

static void networks_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "all, or networks such as 10.0.0.0/8+2001:db8::/32, in %zu characters",
		       value->size - 1);
}

const struct krping_type krping_type_networks = {
	.vet		= vet_ipv4,
	.parse		= networks_parse,
	.format		= string_format,
	.describe	= networks_describe,
};

static bool program_vet(const char *text, struct seq_buf *why)
{
	return explore_parse(NULL, text, why);
}

static bool program_parse(const struct krping_value *value, char *text, void *field)
{
	char *to = text;
	const char *at;

	for (at = text; *at; at++)
		if (*at != ' ' && *at != '\t')
			*to++ = *at;
	*to = '\0';
	return word_parse(value, text, field);
}

static void program_describe(const struct krping_value *value, struct seq_buf *out)
{
	seq_buf_printf(out, "up to %u steps, such as %s", EXPLORE_STEPS,
		       "write:len=100:unsignalled/read:same/break:server");
}

const struct krping_type krping_type_program = {
	.vet		= program_vet,
	.parse		= program_parse,
	.format		= string_format,
	.describe	= program_describe,
};
