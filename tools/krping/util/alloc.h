/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_ALLOC_H
#define KRPING_CLI_ALLOC_H

#include <linux/kernel.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/krping/util/status.h"

#define out_of_memory()	errx(EXIT_USAGE, "out of memory")

/* Frees a string when its variable goes out of scope, as the kernel's __free() does. */
#define __autofree	__attribute__((__cleanup__(free_string)))

void *must(void *allocated);
void *grow(void *array, size_t count, size_t size);
void free_string(char **string);

#endif
