// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fuzz.h"

void must(const char *file, int line, const char *what, bool holds)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: broken property: %s\n", file, line, what);
	abort();
}

/* Whether @text is whole, and can do nothing to a log or a terminal. */
bool is_plain(const struct seq_buf *text)
{
	size_t i;

	for (i = 0; i < text->len; i++)
		if (text->buffer[i] < ' ' || text->buffer[i] > '~')
			return false;
	return text->len < text->size && !text->buffer[text->len];
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz(data, size);
	return 0;
}
