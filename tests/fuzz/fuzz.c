// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fuzz.h"

void must(const char *file, int line, const char *what, bool holds)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: broken property: %s\n", file, line, what);
	abort();
}

/* Whether @text is whole or was cut at its size, and can do nothing to a log or a terminal. */
bool is_plain(const struct seq_buf *text)
{
	size_t len = text->len < text->size ? text->len : text->size - 1, i;

	for (i = 0; i < len; i++)
		if (text->buffer[i] < ' ' || text->buffer[i] > '~')
			return false;
	return !text->buffer[len];
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz(data, size);
	return 0;
}
