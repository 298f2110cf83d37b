/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_RECORD_H
#define KRPING_CLI_RECORD_H

#include <json.h>

#include "lib/record.h"
#include "tools/krping/util/text.h"

#define WRONG_DATA_ERRNO	"EBADMSG"
#define MISSED_LIMIT_ERRNO "ERANGE"

/* Only the first two have a verdict. */
enum record_kind {
	RECORD_RESULT,		/* of a round or a case */
	RECORD_FINDING,
	RECORD_INTERVAL,
	RECORD_PROBE,
	RECORD_INVENTORY,
};

struct json_object *member(struct json_object *object, const char *path);
const char *string_of(struct json_object *record, const char *path);
double number_of(struct json_object *record, const char *path);
enum krping_verdict verdict_of(struct json_object *record);
enum record_kind record_kind(struct json_object *record);
bool record_has_verdict(struct json_object *record);
bool record_has_figures(struct json_object *record);
bool record_of_pair(struct json_object *record);
bool record_is_retest(struct json_object *record);
void set_member(struct json_object *object, const char *key, struct json_object *value);
void set_string(struct json_object *object, const char *key, const char *value);
bool is_server(struct json_object *record);
char *full_name(struct json_object *record);
char *host_in(struct json_object *record, const char *field);
char *hosts_of(struct json_object *record);
char *record_error(struct json_object *record);

#endif
