/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_UNFINISHED_H
#define KRPING_CLI_UNFINISHED_H

#include "tools/krping/records/record.h"
#include "tools/krping/util/strtab.h"

struct open_round {
	unsigned int line;	/* of its latest interval or probe; 0 once it has its total */
	double interval;	/* the number of its latest */
};

struct unfinished {
	struct strtab keys;
	struct open_round *rounds;	/* for each key */
	size_t open;
};

char *session_key(struct json_object *record);
unsigned int unfinished_note(struct unfinished *u, struct json_object *record, unsigned int line);
void unfinished_free(struct unfinished *u);

#endif
