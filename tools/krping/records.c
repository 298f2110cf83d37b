// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Result files: JSON objects one after another, in any layout, loose or in arrays. */
#include "tools/krping/cli.h"

struct reader {
	const char *path, *at;
	unsigned int line;
	unsigned int depth, opened_at;	/* of arrays; the line of the outermost */
	struct json_tokener *tokener;
	struct json_object *records, *seen;
};

static void broken(struct reader *r, const char *why)
{
	errx(EXIT_USAGE, "%s:%u: %s", r->path, r->line, why);
}

static void advance(struct reader *r, size_t len)
{
	for (; len; len--, r->at++)
		r->line += *r->at == '\n' || (*r->at == '\r' && r->at[1] != '\n');
}

/* Arrays are walked here, not by json-c, so that each record keeps its line. */
static bool find_record(struct reader *r)
{
	while (*r->at && *r->at != '{') {
		if (*r->at == '[' && !r->depth++)
			r->opened_at = r->line;
		if (*r->at == ']' && !r->depth--)
			broken(r, "a ']' that closes no array");

		if (starts_with(r->at, BOM))
			advance(r, strlen(BOM));
		else if (*r->at == '#' || starts_with(r->at, "//"))
			advance(r, strcspn(r->at, "\r\n"));
		else if (strchr(" \t\r\n,[]\x1e", *r->at))	/* the last is from jq --seq */
			advance(r, 1);
		else
			broken(r, "not a JSON record; \"krping run --json\" prints them");
	}
	return *r->at;
}

/* Reading the module's records does not consume them, so a joined file may hold one twice. */
static bool seen_before(struct reader *r, struct json_object *record)
{
	char *key = text_new("%s %s", string_of(record, "seq"), string_of(record, "time"));
	struct json_object *alike = list_at(r->seen, key);
	size_t i;

	free(key);
	if (!member(record, "seq"))
		return false;
	for (i = 0; i < list_len(alike); i++)
		if (json_object_equal(list_item(alike, i), record))
			return true;
	json_object_array_add(alike, json_object_get(record));
	return false;
}

/* Up to the brace that closes it. Before 0.15 a strict json-c lets nothing follow that. */
static size_t record_len(const struct reader *r)
{
	const char *at = r->at;
	bool in_string = false;
	size_t depth = 0;

	do {
		if (*at == '"')
			in_string = !in_string;
		else if (in_string)
			at += *at == '\\' && at[1];
		else
			depth += (*at == '{') - (*at == '}');
	} while (*++at && depth);
	return at - r->at;
}

static void read_record(struct reader *r)
{
	size_t len = record_len(r);
	struct json_object *record;
	enum json_tokener_error error;
	char why[160], *flaw;

	json_tokener_reset(r->tokener);
	record = json_tokener_parse_ex(r->tokener, r->at, min_t(size_t, len, INT_MAX));
	error = json_tokener_get_error(r->tokener);
	if (error) {
		snprintf(why, sizeof(why), "the record that starts here is broken: %s",
			 error == json_tokener_continue ? "the file ends inside it" :
							  json_tokener_error_desc(error));
		broken(r, why);
	}
	flaw = record_flaw(record);
	if (flaw) {
		snprintf(why, sizeof(why), "%s", flaw);
		free(flaw);
		json_object_put(record);
		broken(r, why);
	}
	if (seen_before(r, record))
		json_object_put(record);
	else
		json_object_array_add(r->records, record);
	advance(r, len);
}

/* Returns the list of records. A broken file ends the program. */
struct json_object *records_read(const char *path)
{
	char *text = file_read(path);
	struct reader r = {
		.path = path, .at = text, .line = 1,
		.tokener = must(json_tokener_new()),
		.records = must(json_object_new_array()),
		.seen = must(json_object_new_object()),
	};
	size_t valid;

	json_tokener_set_flags(r.tokener, JSON_TOKENER_STRICT);
	/* Not json-c's own check, which trips over a BOM that follows a record. */
	valid = utf8_len(text);
	if (text[valid]) {
		advance(&r, valid);
		broken(&r, "this is not UTF-8; save the file as that");
	}
	while (find_record(&r))
		read_record(&r);
	r.line = r.opened_at;
	if (r.depth)
		broken(&r, "the file ends inside the array that starts here");
	if (!list_len(r.records))
		warnx("%s holds no records", path);
	json_tokener_free(r.tokener);
	json_object_put(r.seen);
	free(text);
	return r.records;
}
