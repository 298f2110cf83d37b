/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_VALUE_H
#define KRPING_LIB_VALUE_H

#include <linux/types.h>

#include "lib/number.h"

struct krping_value;

/**
 * struct krping_type - one kind of value that an option can have
 * @vet: optional; false if @text holds a known mistake, for which it says what to type
 * @parse: stores @text, which it may change, in @field; false if it is no such value
 * @format: writes @field so that @parse reads it back
 * @describe: says what @parse allows
 * @unset: the byte that fills a field which no command has set
 */
struct krping_type {
	bool (*vet)(const char *text, struct seq_buf *why);
	bool (*parse)(const struct krping_value *value, char *text, void *field);
	void (*format)(const struct krping_value *value, const void *field,
		       struct seq_buf *out);
	void (*describe)(const struct krping_value *value, struct seq_buf *out);
	u8 unset;
};

struct krping_keyword {
	const char *name;
	u32 code;
};

/* The values of one option, and the field of struct krping_opts that holds them. */
struct krping_value {
	const struct krping_type *type;
	const void *at;
	size_t size;
	enum krping_unit unit;
	u64 min, max;
	const struct krping_keyword *keywords;
};

extern const struct krping_type krping_type_number;	/* u32 or u64 */
extern const struct krping_type krping_type_latency;	/* u64 */
extern const struct krping_type krping_type_rate;	/* u64 */
extern const struct krping_type krping_type_rates;	/* struct krping_rates */
extern const struct krping_type krping_type_keyword;	/* u32 */
extern const struct krping_type krping_type_sizes;	/* struct krping_list */
extern const struct krping_type krping_type_ranges;	/* the same, in pairs */
extern const struct krping_type krping_type_script;	/* likewise */
extern const struct krping_type krping_type_mix;	/* likewise */
extern const struct krping_type krping_type_label;	/* the rest are strings */
extern const struct krping_type krping_type_word;
extern const struct krping_type krping_type_name;
extern const struct krping_type krping_type_addr;
extern const struct krping_type krping_type_networks;
extern const struct krping_type krping_type_program;

#endif
