/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_EVIDENCE_H
#define KRPING_CLI_EVIDENCE_H

#include "tools/krping/records/record.h"

#define WHOLE_TRACE	SIZE_MAX

/* Takes one line, which is as the record has it: it must yet be made safe to print. */
typedef void line_fn(void *context, const char *line);

void evidence_lines(struct json_object *record, size_t most, line_fn *take, void *context);
unsigned int evidence_print(struct json_object *record, size_t most, const char *margin);
void counters_print(struct json_object *counters, const char *margin);

#endif
