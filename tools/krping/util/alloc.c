// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocation that cannot fail: out of memory ends the program. */
#include "tools/krping/util/alloc.h"

void *must(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

/* Make room for one more after @count elements, and zero it. */
void *grow(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = must(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

void free_string(char **string)
{
	free(*string);
}
