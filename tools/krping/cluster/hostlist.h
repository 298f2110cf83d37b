/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_HOSTLIST_H
#define KRPING_CLI_HOSTLIST_H

#include "tools/krping/util/strtab.h"

/* The figures of all pairs are kept, so memory grows with the square of this. */
#define MOST_HOSTS	8192

void hostlist_add(struct strtab *hosts, const char *list, const char *where);
void hostlist_read(struct strtab *hosts, const char *path);
char *hostlist_text(const char * const *names, size_t count);

#endif
