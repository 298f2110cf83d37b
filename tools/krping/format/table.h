/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_TABLE_H
#define KRPING_CLI_TABLE_H

#include "tools/krping/records/record.h"

struct table {
	bool names_hosts;
	char *heading;
	unsigned int columns;
	unsigned int cases[KRPING_VERDICTS];
};

void table_row(struct table *table, struct json_object *record);
void table_end(struct table *table);

#endif
