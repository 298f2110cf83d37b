// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Checking payloads and their guard bytes, with the damage in words. */
#include "core/fabric/guard.h"

#define GUARD	KRPING_GUARD_BYTES

void krping_set_guards(struct krping_guarded room)
{
	krping_buf_set(room.buf, room.offset - GUARD, room.guard, GUARD);
	krping_buf_set(room.buf, room.offset + room.len, room.guard, GUARD);
}

/* Write @len bytes of @pattern, from @pos on, at @offset. */
void krping_buf_fill(struct krping_buf *buf, size_t offset, const struct krping_pattern *pattern,
		     size_t pos, size_t len)
{
	krping_pattern_fill(pattern, krping_buf_sync_for_cpu(buf, offset, len), pos, len);
	krping_buf_sync_for_device(buf, offset, len);
}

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

/* @room starts with @len bytes of @pattern from @pos on, and its guard bytes are whole. */
int krping_check_guarded(struct krping_worker *w, struct krping_guarded room,
			 const struct krping_pattern *pattern, size_t pos, size_t len,
			 const char *name, u64 iteration)
{
	const u8 *data = krping_buf_sync_to_read(room.buf, room.offset - GUARD,
						 room.len + 2 * GUARD);
	int err = krping_check_data(w, pattern, data + GUARD, pos, len, name, iteration);

	if (err)
		return err;
	return check_guards(w, data + GUARD, room.len, room.guard, name, iteration);
}
