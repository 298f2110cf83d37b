/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_TABLE_H
#define KRPING_CLI_TABLE_H

#include "tools/krping/format/cause.h"

struct table {
	bool names_hosts, gbit;
	char *heading;
	char *session;			/* whose rounds @cause sums up */
	struct cause cause;
	enum record_kind kind;		/* of the latest row */
	unsigned int columns;
	bool lists_clients;
	unsigned int cases[KRPING_VERDICTS];
};

void table_row(struct table *table, struct json_object *record);
void table_end(struct table *table);

#endif
