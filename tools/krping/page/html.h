/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_HTML_H
#define KRPING_CLI_PAGE_HTML_H

#include "tools/krping/records/record.h"

/* HTML that is written before its place in the page has come. */
struct fragment {
	FILE *out;
	char *text;
	size_t len;
};

__printf(2, 3) void html(FILE *out, const char *fmt, ...);
void html_data(FILE *out, const char *id, struct json_object *data);
const char *plural(size_t count);

FILE *fragment_stream(struct fragment *fragment);
size_t fragment_size(struct fragment *fragment);
void fragment_write(struct fragment *fragment, FILE *out);
void fragment_free(struct fragment *fragment);

struct json_object *data_text(const char *text);
struct json_object *data_number(double number);
struct json_object *data_set(struct json_object *object, const char *key,
			     struct json_object *value);
struct json_object *data_push(struct json_object *array, struct json_object *value);

#define data_object()	must(json_object_new_object())
#define data_array()	must(json_object_new_array())

#endif
