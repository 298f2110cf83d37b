/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_EXPECT_H
#define KRPING_CLI_EXPECT_H

#include "tools/krping/records/record.h"

struct expectations {
	struct expectation *all;
	size_t count;
};

void expect_read(struct expectations *list, const char * const *paths, size_t count);
const char *expect_match(struct expectations *list, const char *port, const char *name,
			 struct json_object *record);
void expect_warn_stale(const struct expectations *list, bool complete);
void expect_free(struct expectations *list);

#endif
