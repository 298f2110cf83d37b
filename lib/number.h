/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_NUMBER_H
#define KRPING_LIB_NUMBER_H

#include <linux/types.h>

#include "lib/text.h"

enum krping_unit {
	KRPING_PLAIN,
	KRPING_BYTES,
	KRPING_MSECS,
	KRPING_PERCENT,		/* kept as parts per million */
	KRPING_NSECS,
	KRPING_OPS,
	KRPING_BITS,
};

#define KRPING_ONE_PERCENT	10000

bool krping_number_parse(const char *s, enum krping_unit unit, u64 *value);
bool krping_number_ambiguous(const char *s, struct seq_buf *why);
void krping_number_format(struct seq_buf *out, enum krping_unit unit, u64 value);

#endif
