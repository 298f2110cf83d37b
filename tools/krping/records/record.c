// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The fields of a record, the json_object that the module wrote. Absent ones are "" or NAN. */
#include <math.h>

#include "tools/krping/records/record.h"

/* @path is a key, or as in "read/lat_ns/p50". NULL if it is absent or null. */
struct json_object *member(struct json_object *object, const char *path)
{
	const char *slash = strchr(path, '/');
	char key[32];

	if (!slash || slash - path >= sizeof(key))
		return json_object_object_get(object, path);
	*(char *)mempcpy(key, path, slash - path) = '\0';
	return member(json_object_object_get(object, key), slash + 1);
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

/* KRPING_VERDICTS if it has none, as an interval, a probe and an inventory have not. */
enum krping_verdict verdict_of(struct json_object *record)
{
	const char *name = string_of(record, "verdict");
	enum krping_verdict verdict = 0;

	while (verdict < KRPING_VERDICTS && strcmp(name, krping_verdict_names[verdict]))
		verdict++;
	return verdict;
}

/* No other field can make a verdict count for nothing. */
enum record_kind record_kind(struct json_object *record)
{
	if (member(record, "verdict"))
		return member(record, "finding") ? RECORD_FINDING : RECORD_RESULT;
	if (member(record, "interval"))
		return RECORD_INTERVAL;
	if (member(record, "probe"))
		return RECORD_PROBE;
	if (json_object_get_boolean(member(record, "inventory")))
		return RECORD_INVENTORY;
	return RECORD_RESULT;
}

bool record_has_verdict(struct json_object *record)
{
	return record_kind(record) <= RECORD_FINDING;
}

/* Whether its round ran to its end, as one that has only missed a limit did. */
bool record_has_figures(struct json_object *record)
{
	return verdict_of(record) == KRPING_PASS ||
	       (verdict_of(record) == KRPING_FAIL && member(record, "iters") &&
		!strcmp(string_of(record, "errno"), MISSED_LIMIT_ERRNO));
}

/* Whether it comes from two hosts of a cluster. */
bool record_of_pair(struct json_object *record)
{
	return member(record, "peer_host") && member(record, "host") && !member(record, "finding");
}

bool record_is_retest(struct json_object *record)
{
	return json_object_get_boolean(member(record, "retest"));
}

/* Takes over @value, which is NULL only if there was no memory for it. */
void set_member(struct json_object *object, const char *key, struct json_object *value)
{
	if (json_object_object_add(object, key, must(value)))
		out_of_memory();
}

void set_string(struct json_object *object, const char *key, const char *value)
{
	set_member(object, key, json_object_new_string(value));
}

bool is_server(struct json_object *record)
{
	return !strcmp(string_of(record, "role"), "server");
}

/* The test, and a dot and the case or the finding, if any: its name in every subcommand. */
char *full_name(struct json_object *record)
{
	const char *test = string_of(record, "test"), *name = string_of(record, "case");

	if (!*name)
		name = string_of(record, "finding");
	return text_new("%s%s%s", test, *name ? "." : "", name);
}

/* The address in "local" or "peer", less its port. */
char *host_in(struct json_object *record, const char *field)
{
	const char *address = string_of(record, field), *port = strrchr(address, ':');

	return must(strndup(address, port ? port - address : strlen(address)));
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char * const *)a, *(const char * const *)b);
}

/* Sorted, so that a finding is the same whatever the order of the rounds. */
static char *finding_hosts(struct json_object *record)
{
	struct json_object *hosts = member(record, "hosts");
	size_t count = hosts ? json_object_array_length(hosts) : 0, i;
	const char **names = must(calloc(count + 1, sizeof(*names)));
	char *text = text_new("%s", "");

	for (i = 0; i < count; i++)
		names[i] = json_object_get_string(json_object_array_get_idx(hosts, i)) ?: "";
	qsort(names, count, sizeof(*names), by_text);
	for (i = 0; i < count; i++)
		text_add(&text, ",", "%s", names[i]);
	free(names);
	return text;
}

static char *pair_hosts(struct json_object *record)
{
	const char *host = string_of(record, "host"), *peer = string_of(record, "peer_host");

	if (!member(record, "peer_device"))
		return text_new("from %s to %s", host, peer);
	return text_new("from %s/%s to %s/%s", host, string_of(record, "device"), peer,
			string_of(record, "peer_device"));
}

static char *addresses_of(struct json_object *record)
{
	__autofree char *from = host_in(record, is_server(record) ? "peer" : "local");
	__autofree char *to = host_in(record, is_server(record) ? "local" : "peer");

	return text_new("%s%s%s%s%s", *from ? "from " : "", from, *from && *to ? " " : "",
			*to ? "to " : "", to);
}

/* "from CLIENT to SERVER", or "" if the run did not get so far. Of a finding, a list. */
char *hosts_of(struct json_object *record)
{
	if (record_kind(record) == RECORD_FINDING)
		return finding_hosts(record);
	return record_of_pair(record) ? pair_hosts(record) : addresses_of(record);
}

static char *number_error(struct json_object *value, const char *path, const char *key)
{
	double number = json_object_get_double(value);

	if ((json_object_is_type(value, json_type_int) ||
	     json_object_is_type(value, json_type_double)) &&
	    number >= 0 && number <= (double)U64_MAX)
		return NULL;
	return text_new("\"%s%s\" must be a number from 0 to 2^64, not %.40s", path, key,
			json_object_to_json_string(value));
}

static char *string_error(struct json_object *record)
{
	static const char * const strings[] = {
		"name", "role", "test", "case", "errno", "reason", "device", "driver", "options",
		"host", "peer_host", "peer_device", "finding", "command", NULL
	};
	struct json_object_iter item;

	json_object_object_foreachC(record, item)
		if (item.val && !json_object_is_type(item.val, json_type_string) &&
		    among(item.key, strings))
			return text_new("\"%s\" must be a string", item.key);
	return NULL;
}

/* @path leads to @object, and is "" for the record. */
static char *figure_error(struct json_object *object, const char *path)
{
	static const char * const figures[] = {
		"schema", "size", "iters", "bytes", "elapsed_ns", "bytes_per_s", "msgs_per_s",
		"sent", "lost", "interval", "probe", "at_ns", "stall_ns", "iodepth",
		"offered_per_s", "mtu", "link_bits_per_s", NULL
	};
	static const char * const latencies[] = {
		"min", "p50", "p99", "p999", "max", "mean", "stddev", NULL
	};
	static const char * const objects[] = {
		"lat_ns", "percentiles_ns", "read", "write", "from_client", "from_server",
		"slowest_qp", "fastest_qp", NULL
	};
	const char * const *numbers = strstr(path, "lat_ns/") ? latencies : figures;
	struct json_object_iter item;
	char inner[64], *error = NULL;

	json_object_object_foreachC(object, item) {
		if (!item.val)
			continue;
		if (among(item.key, numbers) || !strcmp(path, "percentiles_ns/")) {
			error = number_error(item.val, path, item.key);
		} else if (among(item.key, objects)) {
			if (!json_object_is_type(item.val, json_type_object))
				return text_new("\"%s%s\" must be an object", path, item.key);
			snprintf(inner, sizeof(inner), "%s%s/", path, item.key);
			error = figure_error(item.val, inner);
		}
		if (error)
			return error;
	}
	return NULL;
}

/* Why @record is none that we can use, or NULL. Fields that we do not know are allowed. */
char *record_error(struct json_object *record)
{
	struct json_object *hosts = member(record, "hosts");
	enum record_kind kind = record_kind(record);

	if (kind == RECORD_INVENTORY && !member(record, "host"))
		return text_new("the inventory lacks \"host\"");
	if (kind != RECORD_INVENTORY && !member(record, "test"))
		return text_new("not a krping record: it lacks \"test\"");
	if (kind == RECORD_RESULT && !member(record, "verdict"))
		return text_new("not a krping record: it lacks \"verdict\"");
	if (number_of(record, "schema") > KRPING_SCHEMA)
		return text_new("the record has schema %s, and this krping reads only %d",
				string_of(record, "schema"), KRPING_SCHEMA);
	if (record_has_verdict(record) && verdict_of(record) == KRPING_VERDICTS)
		return text_new("\"verdict\" must be pass, fail, skip or stopped, not %.40s",
				json_object_to_json_string(member(record, "verdict")));
	if (kind == RECORD_FINDING && hosts && !json_object_is_type(hosts, json_type_array))
		return text_new("\"hosts\" must be an array");
	/* A finding has its figures in its reason. */
	return string_error(record) ?: kind == RECORD_FINDING ? NULL : figure_error(record, "");
}
