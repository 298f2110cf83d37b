// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Checking payloads and their guard bytes, with the damage in words. */
#include "core/check.h"

#define GUARD	KRPING_GUARD_BYTES

static u8 *take(struct krping_guarded room)
{
	return krping_buf_take(room.buf, room.offset - GUARD, room.len + 2 * GUARD) + GUARD;
}

static void give(struct krping_guarded room)
{
	krping_buf_give(room.buf, room.offset - GUARD, room.len + 2 * GUARD);
}

void krping_set_guards(struct krping_guarded room)
{
	u8 *data = take(room);

	memset(data - GUARD, room.guard, GUARD);
	memset(data + room.len, room.guard, GUARD);
	give(room);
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
	const u8 *data = take(room);
	int err;

	err = krping_check_data(w, pattern, data, pos, len, name, iteration) ?:
	      check_guards(w, data, room.len, room.guard, name, iteration);
	give(room);
	return err;
}
