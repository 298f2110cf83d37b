// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Checking payloads and their guard bytes, with the damage in words. */
#include "core/region.h"

/* @data holds @len bytes of @pattern from @pos on, in the buffer called @name. */
int krping_check_data(struct krping_worker *w, const struct krping_pattern *pattern,
		      const u8 *data, size_t pos, size_t len, const char *name, u64 iteration)
{
	struct krping_mismatch bad;

	if (likely(krping_pattern_check(pattern, data, pos, len, &bad)))
		return 0;
	return krping_fail(w, -EBADMSG,
			   "data mismatch in %s at iteration %llu, offset %zu: expected 0x%02x, found 0x%02x (%zu of %zu bytes are wrong)",
			   name, iteration, bad.offset, bad.expected, bad.found, bad.wrong, len);
}

/* The @guard_len bytes on each side of the @len at @data must all be @guard. */
int krping_check_guards(struct krping_worker *w, const u8 *data, size_t len, u8 guard,
			size_t guard_len, const char *name, u64 iteration)
{
	struct krping_mismatch bad;
	long offset;

	if (unlikely(!krping_guard_check(data - guard_len, guard, guard_len, &bad)))
		offset = bad.offset - guard_len;
	else if (unlikely(!krping_guard_check(data + len, guard, guard_len, &bad)))
		offset = bad.offset + len;
	else
		return 0;
	return krping_fail(w, -EBADMSG,
			   "a guard byte %s %s was overwritten at iteration %llu, offset %ld: expected 0x%02x, found 0x%02x",
			   offset < 0 ? "before" : "after", name, iteration, offset, bad.expected,
			   bad.found);
}
