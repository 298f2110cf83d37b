/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the libFuzzer targets share. Each target is one program. */
#ifndef KRPING_FUZZ_H
#define KRPING_FUZZ_H

#include <linux/kernel.h>
#include <linux/string.h>
#include <stdlib.h>

#include "lib/text.h"

void fuzz(const u8 *data, size_t size);

/* What must hold for every input. */
#define MUST(holds)	must(__FILE__, __LINE__, #holds, holds)

void must(const char *file, int line, const char *what, bool holds);
bool is_plain(const struct seq_buf *text);

#endif
