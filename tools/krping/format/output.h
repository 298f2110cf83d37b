/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_OUTPUT_H
#define KRPING_CLI_OUTPUT_H

#include "tools/krping/format/table.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_TAP,
	FORMAT_JUNIT,
};

struct output {
	enum format format;
	struct table table;
	bool begun;
};

bool output_flush(void);
void output_json(FILE *file, struct json_object *record);
void output_record(struct output *out, struct json_object *record);
void output_end(struct output *out);

#endif
