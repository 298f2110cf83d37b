/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_RECORD_H
#define KRPING_CLI_RECORD_H

#include <json.h>

#include "lib/record.h"
#include "tools/krping/util/text.h"

#define WRONG_DATA_ERRNO	"EBADMSG"

struct json_object *member(struct json_object *object, const char *path);
const char *string_of(struct json_object *record, const char *path);
double number_of(struct json_object *record, const char *path);
enum krping_verdict verdict_of(struct json_object *record);
void set_string(struct json_object *object, const char *key, const char *value);
bool is_server(struct json_object *record);
char *full_name(struct json_object *record);
char *host_in(struct json_object *record, const char *field);
char *hosts_of(struct json_object *record);
char *record_error(struct json_object *record);

#endif
