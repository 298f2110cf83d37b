/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CHANGE_H
#define KRPING_CLI_CHANGE_H

#include "tools/krping/records/verdicts.h"

#define CHANGE_ALIGN	"lrrrl"
#define CHANGE_CELLS	(sizeof(CHANGE_ALIGN) - 1)

/* How a row of a comparison is to be shown. */
struct change_view {
	const struct digest *digest;
	const struct pair *pair;	/* that the row belongs to */
	bool allow_missing, gbit;
};

bool change_is_absence(enum finding finding);
bool change_fails(const struct change_view *v, enum finding finding);
const char *change_mark(const struct change_view *v, enum finding finding);
const char *change_total(enum finding finding);
const char *change_key(enum finding finding);
char *change_label(const struct change_view *v, const struct row *row);
void change_cells(const struct change_view *v, const struct row *row, char **cells);
char *change_note(const struct change_view *v, const struct row *row);
struct json_object *change_json(const struct change_view *v, const struct row *row);

#endif
