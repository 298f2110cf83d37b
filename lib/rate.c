// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Rates as people write them: 5000, 20kiops, 10Gbit, 25Gb/s or 200MiB/s. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/number.h"
#include "lib/rate.h"

#define PREFIXES	"kKmMgGtT"

/* Whether one of the rates in @text has a unit with two readings. If so, @why gets both. */
bool krping_rate_ambiguous(const char *text, struct seq_buf *why)
{
	const char *unit;

	for (unit = text; (unit = strpbrk(unit, PREFIXES)); unit++) {
		size_t len = strcspn(unit, ":.");

		if (unit == text || unit[-1] < '0' || unit[-1] > '9')
			continue;
		if (len == 1) {
			seq_buf_printf(why, "%c could count operations or bytes; write %s", *unit,
				       "a plain number, or a unit such as kiops, MiB or Gbit");
			return true;
		}
		if (len == 2 && unit[1] == 'b') {
			seq_buf_printf(why, "%cb could be bits or bytes; write %cbit or %ciB",
				       *unit, *unit, *unit);
			return true;
		}
	}
	return false;
}

/* Take "a second" off the end. Before it, a small b is a bit: Gb/s and Gbps become Gbit. */
static void drop_per_second(char *text)
{
	size_t len = strlen(text);
	char *end;

	if (len < 3)
		return;
	end = text + len - 2;
	if (strcasecmp(end, "/s") && (strcasecmp(end, "ps") || !strchr("bB", end[-1])))
		return;
	if (end[-1] == 'b' && len > 3 && !strchr("iI", end[-2]))
		memcpy(end, "it", 2);
	else
		*end = '\0';
}

/* It may change @text. */
bool krping_rate_parse(char *text, u64 *rate)
{
	drop_per_second(text);
	if (krping_number_parse(text, KRPING_OPS, rate))
		return *rate && *rate <= KRPING_RATE_MOST_OPS;
	if (!krping_number_parse(text, KRPING_BITS, rate) || !*rate ||
	    *rate > KRPING_RATE_MOST_BITS)
		return false;
	*rate |= KRPING_RATE_IN_BITS;
	return true;
}

void krping_rate_format(struct seq_buf *out, u64 rate)
{
	krping_number_format(out, rate & KRPING_RATE_IN_BITS ? KRPING_BITS : KRPING_OPS,
			     krping_rate_amount(rate));
}
