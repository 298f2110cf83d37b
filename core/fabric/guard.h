/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_FABRIC_GUARD_H
#define KRPING_CORE_FABRIC_GUARD_H

#include "core/fabric/mem.h"
#include "lib/pattern.h"

#define KRPING_GUARD_BYTES	64

/* Room in a buffer, with KRPING_GUARD_BYTES of @guard on each side. */
struct krping_guarded {
	struct krping_buf *buf;
	size_t offset, len;
	u8 guard;
};

void krping_set_guards(struct krping_guarded room);
void krping_buf_fill(struct krping_buf *buf, size_t offset, const struct krping_pattern *pattern,
		     size_t pos, size_t len);
int krping_check_data(struct krping_worker *w, const struct krping_pattern *pattern,
		      const u8 *data, size_t pos, size_t len, const char *name, u64 iteration);
int krping_check_guarded(struct krping_worker *w, struct krping_guarded room,
			 const struct krping_pattern *pattern, size_t pos, size_t len,
			 const char *name, u64 iteration);

#endif
