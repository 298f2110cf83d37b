/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_STRTAB_H
#define KRPING_CLI_STRTAB_H

#include "tools/krping/util/alloc.h"

struct strtab {
	char **texts;
	u32 count;
	u32 *slots;
	size_t nr_slots;
};

u64 hash_bytes(u64 seed, const void *bytes, size_t len);
u32 strtab_add(struct strtab *strtab, const char *text);
bool strtab_has(const struct strtab *strtab, const char *text);
u32 strtab_take(struct strtab *strtab, char *text);
bool strtab_add_new(struct strtab *strtab, const char *text);
void strtab_free(struct strtab *strtab);

#endif
