/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SETTINGS_H
#define KRPING_CLI_SETTINGS_H

#include "tools/krping/records/record.h"
#include "tools/krping/util/strtab.h"

/* What tells one measurement from another. Both lists are items of a command. */
struct settings {
	char *essential;	/* in a fixed order */
	char *incidental;	/* each with a value */
	char *seed;
};

struct span {
	const char *at;
	int len;
};

char *item_name(const char *item);
char *item_value(const char *item);
struct json_object *items_parse(const char *command);
struct settings settings_of(struct json_object *record);
void settings_free(struct settings *settings);
char *settings_essential(struct json_object *record);
char *settings_without_load(const char *essential);
bool spans_equal(struct span a, struct span b);
struct span setting_in(const char *incidental, const char *key);
unsigned int settings_differences(const char *a, const char *b, struct strtab *keys);

#endif
