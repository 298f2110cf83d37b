/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_FILE_H
#define KRPING_CLI_FILE_H

#include <iconv.h>

#include "tools/krping/util/alloc.h"

/* A window on a file's text. The reader moves @at; a NUL follows @end. */
struct file {
	const char *path;
	char *at, *end;
	bool cut;		/* it ends inside a character of UTF-16 */

	FILE *in;
	char *window;
	bool begun;
	iconv_t utf16;		/* NULL for UTF-8 */
	char raw[BUFSIZ];	/* read, and not yet converted */
	size_t nr_raw;
};

void file_open(struct file *file, const char *path, FILE *in);
bool file_more(struct file *file);
void file_close(struct file *file);
char *file_read(const char *path);
char *file_line(const char *dir, const char *name);

#endif
