/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_ARCHIVE_H
#define KRPING_CLI_ARCHIVE_H

#include "tools/krping/util/alloc.h"

void archive_begin(const char *path, const char *folder);
FILE *archive_open(const char *name);
void archive_close(FILE *file);
void archive_print(const char *name, void (*print)(const void *context), const void *context);
bool archive_end(void);

#endif
