/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_READER_H
#define KRPING_CLI_READER_H

#include "tools/krping/records/record.h"

struct records {
	const char *path;
	size_t count;		/* so far, less the second copies */
	bool torn;		/* a part of the file or of a run is lost, and that has been said */
};

/* @record is valid during the call, and so is its @text, which has @len bytes. */
typedef void record_fn(void *context, struct json_object *record, const char *text, size_t len);

struct records records_read(const char *path, record_fn *take, void *context);
void records_read_again(const struct records *first, FILE *copy, record_fn *take, void *context);

#endif
