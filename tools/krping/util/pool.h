/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_POOL_H
#define KRPING_CLI_POOL_H

#include "tools/krping/util/alloc.h"

struct pool {
	char **texts;
	u32 count;
	u32 *slots;
	size_t nr_slots;
};

u64 hash_bytes(u64 seed, const void *bytes, size_t len);
u32 pool_add(struct pool *pool, const char *text);
bool pool_has(const struct pool *pool, const char *text);
u32 pool_take(struct pool *pool, char *text);
bool pool_learns(struct pool *pool, const char *text);
void pool_free(struct pool *pool);

#endif
