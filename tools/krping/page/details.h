/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_DETAILS_H
#define KRPING_CLI_PAGE_DETAILS_H

#include "tools/krping/page/html.h"
#include "tools/krping/records/report.h"

const char *details_verdict(struct json_object *record, enum status status);
char *details_test(struct json_object *record, const char *essential);
char *details_brief(struct json_object *record);
void details_write(FILE *out, struct json_object *record, const char *known_why);

#endif
