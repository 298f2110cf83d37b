/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CSV_H
#define KRPING_CLI_CSV_H

#include "tools/krping/records/record.h"

void csv_header(void);
void csv_row(struct json_object *record);

#endif
