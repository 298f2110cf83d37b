// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Filling and checking slices and their guard bytes, with the damage in words. */
#include "core/fabric/slice.h"

#define GUARD	KRPING_GUARD_BYTES

void krping_slice_set_guards(const struct krping_slice *slice)
{
	krping_buf_set(slice->buf, slice->offset - GUARD, slice->guard, GUARD);
	krping_buf_set(slice->buf, slice->offset + slice->len, slice->guard, GUARD);
}

/* Write @pattern to its first @len bytes. */
void krping_slice_fill(const struct krping_slice *slice, u32 len, struct krping_pattern pattern)
{
	krping_pattern_fill(&pattern, krping_buf_sync_for_cpu(slice->buf, slice->offset, len),
			    pattern.origin, len);
	krping_buf_sync_for_device(slice->buf, slice->offset, len);
}

static int check_guards(struct krping_worker *w, const u8 *data, size_t len, u8 guard,
			const char *name, u64 iteration)
{
	struct krping_mismatch bad;
	long offset;

	if (unlikely(!krping_guard_check(data - GUARD, guard, GUARD, &bad)))
		offset = bad.offset - GUARD;
	else if (unlikely(!krping_guard_check(data + len, guard, GUARD, &bad)))
		offset = bad.offset + len;
	else
		return 0;
	return krping_fail(w, -EBADMSG,
			   "a guard byte %s %s was overwritten at iteration %llu, offset %ld: expected 0x%02x, found 0x%02x",
			   offset < 0 ? "before" : "after", name, iteration, offset, bad.expected,
			   bad.found);
}

/* Its first @len bytes must hold @pattern, and its guard bytes be whole. It is called @name. */
int krping_slice_check(struct krping_worker *w, const struct krping_slice *slice, u32 len,
		       struct krping_pattern pattern, const char *name, u64 iteration)
{
	u32 guard = slice->guard ? GUARD : 0;
	struct krping_mismatch bad;
	const u8 *data;

	data = krping_buf_sync_to_read(slice->buf, slice->offset - guard, slice->len + 2 * guard);
	data += guard;
	if (unlikely(!krping_pattern_check(&pattern, data, pattern.origin, len, &bad)))
		return krping_fail(w, -EBADMSG,
				   "data mismatch in %s at iteration %llu, offset %zu: expected 0x%02x, found 0x%02x (%zu of %u bytes are wrong)",
				   name, iteration, bad.offset, bad.expected, bad.found, bad.wrong,
				   len);
	return guard ? check_guards(w, data, slice->len, slice->guard, name, iteration) : 0;
}
