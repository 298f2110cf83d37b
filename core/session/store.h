/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_STORE_H
#define KRPING_CORE_SESSION_STORE_H

#include <linux/seq_file.h>

#include "lib/record.h"

/* A run, as the store knows it. */
struct krping_origin {
	unsigned long id;
	u64 records;		/* that it has written, kept or not */
};

struct krping_follower;

extern unsigned int krping_max_results;
extern const struct seq_operations krping_results_ops;

void krping_origin_init(struct krping_origin *origin);
void krping_store(struct krping_origin *origin, struct krping_record *record);
void krping_store_clear(void);

struct krping_follower *krping_follower_new(void);
void krping_follower_free(struct krping_follower *follower);
int krping_follow(struct krping_follower *follower, const struct krping_origin *origin);
__printf(2, 3) void krping_follower_tell(struct krping_follower *follower, const char *fmt, ...);
ssize_t krping_follower_read(struct krping_follower *follower, char __user *ubuf, size_t count);

#endif
