/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reading files a piece at a time: their text, and the records in it. */
#ifndef KRPING_CLI_FILE_H
#define KRPING_CLI_FILE_H

#include <iconv.h>

#include "tools/krping/cli.h"

/* file.c: a window on a file's text. The reader moves @at; a NUL follows @end. */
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

/* records.c */
struct records {
	const char *path;
	size_t count;		/* so far, less the second copies */
	bool torn;		/* a part of the file is lost, and that has been said */
};

/* @record is valid during the call, and so is its @text, which has @len bytes. */
typedef void record_fn(void *context, struct json_object *record, const char *text, size_t len);

struct records records_read(const char *path, record_fn *take, void *context);
void records_read_again(const struct records *first, FILE *copy, record_fn *take, void *context);

#endif
