// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The fields of a record, the json_object that the module wrote. Absent ones are "" or NAN. */
#include <math.h>

#include "tools/krping/records/record.h"

/* @path is a key, or as in "lat_ns/p50". NULL if it is absent or null. */
struct json_object *member(struct json_object *object, const char *path)
{
	static const char latency[] = "lat_ns/";

	if (starts_with(path, latency))
		return member(member(object, "lat_ns"), path + strlen(latency));
	return json_object_object_get(object, path);
}

const char *string_of(struct json_object *record, const char *path)
{
	return json_object_get_string(member(record, path)) ?: "";
}

double number_of(struct json_object *record, const char *path)
{
	struct json_object *value = member(record, path);

	if (json_object_is_type(value, json_type_int) ||
	    json_object_is_type(value, json_type_double))
		return json_object_get_double(value);
	return NAN;
}

/* KRPING_VERDICTS if it has none, which record_error() does not let through. */
enum krping_verdict verdict_of(struct json_object *record)
{
	const char *name = string_of(record, "verdict");
	enum krping_verdict verdict = 0;

	while (verdict < KRPING_VERDICTS && strcmp(name, krping_verdict_names[verdict]))
		verdict++;
	return verdict;
}

void set_string(struct json_object *object, const char *key, const char *value)
{
	if (json_object_object_add(object, key, must(json_object_new_string(value))))
		out_of_memory();
}

bool is_server(struct json_object *record)
{
	return !strcmp(string_of(record, "role"), "server");
}

/* The test, and for a suite's case a dot and the case: its name in every subcommand. */
char *full_name(struct json_object *record)
{
	const char *test = string_of(record, "test"), *name = string_of(record, "case");

	return text_new("%s%s%s", test, *name ? "." : "", name);
}

/* The address in "local" or "peer", less its port. */
char *host_in(struct json_object *record, const char *field)
{
	const char *address = string_of(record, field), *port = strrchr(address, ':');

	return must(strndup(address, port ? port - address : strlen(address)));
}

/* "from CLIENT to SERVER", or "" if the run did not get so far. */
char *hosts_of(struct json_object *record)
{
	__autofree char *from = host_in(record, is_server(record) ? "peer" : "local");
	__autofree char *to = host_in(record, is_server(record) ? "local" : "peer");

	return text_new("%s%s%s%s%s", *from ? "from " : "", from, *from && *to ? " " : "",
			*to ? "to " : "", to);
}

static char *field_error(struct json_object *record)
{
	static const char * const strings[] = {
		"name", "role", "test", "case", "errno", "reason", "device", "driver", "options",
	};
	static const char * const numbers[] = {
		"schema", "size", "iters", "bytes", "elapsed_ns", "bytes_per_s", "msgs_per_s",
		"sent", "lost", "lat_ns/min", "lat_ns/p50", "lat_ns/p99", "lat_ns/p999",
		"lat_ns/max", "lat_ns/mean", "lat_ns/stddev",
	};
	struct json_object *value = member(record, "lat_ns");

	if (value && !json_object_is_type(value, json_type_object))
		return text_new("\"lat_ns\" must be an object");
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		value = member(record, strings[i]);
		if (value && !json_object_is_type(value, json_type_string))
			return text_new("\"%s\" must be a string", strings[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		double number = number_of(record, numbers[i]);

		value = member(record, numbers[i]);
		if (value && !(number >= 0 && number <= (double)U64_MAX))
			return text_new("\"%s\" must be a number from 0 to 2^64, not %.40s",
					numbers[i], json_object_to_json_string(value));
	}
	return NULL;
}

/* Why @record is none that we can use, or NULL. Fields that we do not know are allowed. */
char *record_error(struct json_object *record)
{
	if (!member(record, "test") || !member(record, "verdict"))
		return text_new("not a krping record: it lacks \"%s\"",
				member(record, "test") ? "verdict" : "test");
	if (number_of(record, "schema") > KRPING_SCHEMA)
		return text_new("the record has schema %s, and this krping reads only %d",
				string_of(record, "schema"), KRPING_SCHEMA);
	if (verdict_of(record) == KRPING_VERDICTS)
		return text_new("\"verdict\" must be pass, fail, skip or stopped, not %.40s",
				json_object_to_json_string(member(record, "verdict")));
	return field_error(record);
}
