/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_COLUMNS_H
#define KRPING_CLI_COLUMNS_H

#include "tools/krping/records/record.h"

/* Each is a bit in a table's layout. */
enum column {
	COL_AT,
	COL_PROBE,
	COL_SIZE,
	COL_DEPTH,
	COL_OFFERED,
	COL_ITERS,
	COL_TIME,
	COL_BYTES,
	COL_MSGS,
	COL_MIN,
	COL_P50,
	COL_MEAN,
	COL_P99,
	COL_P999,
	COL_MAX,
	COL_READ_P99,
	COL_WRITE_P99,
	COL_STALL,
	COL_LOST,
	NR_COLUMNS,
};

unsigned int layout_of(struct json_object *record);
unsigned int layout_widened(unsigned int layout, unsigned int wanted);
char *layout_row(unsigned int layout, bool gbit, struct json_object *figures, const char *label);

#endif
