/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_UPGRADES_H
#define KRPING_CLI_UPGRADES_H

#include "tools/krping/records/record.h"
#include "tools/krping/util/strtab.h"

/* One field that has changed in the same way on some hosts. */
struct upgrade {
	const char *field;
	char *old, *new;
	struct strtab hosts;
};

struct upgrades {
	struct json_object *old;	/* the old file's inventories, by host and port */
	struct strtab keys;
	struct upgrade *all;		/* for each key */
};

void upgrades_note(struct upgrades *u, struct json_object *inventory, bool is_new);
void upgrades_free(struct upgrades *u);

#endif
