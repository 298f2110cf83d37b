// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Result files: JSON objects one after another, in any layout, loose or in arrays. */
#include <ctype.h>

#include "tools/krping/records/reader.h"
#include "tools/krping/records/unfinished.h"
#include "tools/krping/util/file.h"
#include "tools/krping/util/strtab.h"

/* How the module starts a record. No string can hold this, since its quotes would be escaped. */
#define OPENING		"{\"schema\":"

/* More than json-c takes for a byte of text, and for an object, an array or a member. */
#define ROOM_PER_BYTE	8
#define ROOM_PER_VALUE	1024
/* Past what malloc() pads the heap with, and what a record needs while it is printed. */
#define SPARE_ROOM	(256 * 1024)

struct reader {
	struct file file;
	struct records records;
	size_t limit;			/* of the records to take */
	bool quiet;
	unsigned int line, torn_at;
	unsigned int depth, opened_at;	/* of arrays; the line of the outermost */
	struct json_tokener *tokener;
	struct strtab seen;
	struct unfinished unfinished;
	record_fn *take;
	void *context;
};

static void broken(struct reader *r, const char *why)
{
	errx(EXIT_USAGE, "%s:%u: %s", r->file.path, r->line, why);
}

/* What a full disk or a crash leaves. The records around it are still good. */
static void torn(struct reader *r, unsigned int line, const char *why)
{
	if (!r->quiet && line != r->torn_at)
		warnx("%s:%u: %s; only whole records are used", r->file.path, line, why);
	r->torn_at = line;
	r->records.torn = true;
}

/* Intervals that look well say nothing of how their run ended, so this counts as torn. */
static void lacks_total(struct reader *r, unsigned int line)
{
	if (line && !r->quiet)
		warnx("%s:%u: the run ends here with no verdict: it crashed, or is still going",
		      r->file.path, line);
	r->records.torn |= !!line;
}

/* Has @len bytes in the window, if the file has them. Returns false if none is left. */
static bool look_ahead(struct reader *r, size_t len)
{
	while (r->file.end - r->file.at < len && file_more(&r->file))
		;
	return r->file.at < r->file.end;
}

static void advance(struct reader *r, size_t len)
{
	char *at, *end;

	look_ahead(r, len + 1);
	end = r->file.at + len;
	for (at = r->file.at; (at = memchr(at, '\n', end - at)); at++)
		r->line++;
	for (at = r->file.at; (at = memchr(at, '\r', end - at)); at++)
		r->line += at[1] != '\n';
	r->file.at = end;
}

static void skip_comment(struct reader *r)
{
	while (look_ahead(r, 1) && !strchr("\r\n", *r->file.at))
		advance(r, 1);
}

/* After a crash, a file system may give zeroes for what it had not yet written. */
static void skip_nul(struct reader *r)
{
	if (!r->records.count)
		broken(r, "a NUL byte; the file must be UTF-8 text");
	torn(r, r->line, "the file is torn: it has NUL bytes here");
	advance(r, 1);
}

/* Arrays are walked here, not by json-c, so that each record keeps its line. */
static bool find_record(struct reader *r)
{
	while (look_ahead(r, strlen(BOM))) {
		const char *at = r->file.at;

		if (*at == '{')
			return true;
		if (*at == '[' && !r->depth++)
			r->opened_at = r->line;
		if (*at == ']' && !r->depth--)
			broken(r, "a ']' that closes no array");

		if (!*at)
			skip_nul(r);
		else if (starts_with(at, BOM))
			advance(r, strlen(BOM));
		else if (*at == '#' || starts_with(at, "//"))
			skip_comment(r);
		else if (strchr(" \t\r\n,[]\x1e", *at))	/* the last is from jq --seq */
			advance(r, 1);
		else
			broken(r, "not a JSON record; \"krping run --json\" prints them");
	}
	return false;
}

/* The same for equal values, whatever their layout and the order of their members. */
static u64 fingerprint(struct json_object *value, u64 seed)
{
	struct json_object_iter item;
	double number;
	u64 sum;

	switch (json_object_get_type(value)) {
	case json_type_object:
		sum = seed;
		json_object_object_foreachC(value, item)
			sum += fingerprint(item.val, hash_bytes(seed, item.key, strlen(item.key)));
		return sum;
	case json_type_array:
		for (size_t i = 0; i < json_object_array_length(value); i++)
			seed = fingerprint(json_object_array_get_idx(value, i), seed + 1);
		return seed;
	case json_type_string:
		return hash_bytes(seed, json_object_get_string(value),
				  json_object_get_string_len(value));
	default:
		number = json_object_get_double(value);
		return hash_bytes(seed, &number, sizeof(number));
	}
}

/* Reading the module's records does not consume them, so a joined file may hold one twice. */
static bool seen_before(struct reader *r, struct json_object *record)
{
	struct json_object *seq = member(record, "seq");
	char key[2 * sizeof("0123456789abcdef")];

	if (!seq)
		return false;
	snprintf(key, sizeof(key), "%llx %llx", (u64)json_object_get_int64(seq),
		 fingerprint(record, 0));
	return !strtab_add_new(&r->seen, key);
}

/* The quote that closes the string which opens at @at, or the end of the text. */
static const char *string_end(const char *at)
{
	for (at++; ; at += at[1] ? 2 : 1) {
		at += strcspn(at, "\"\\");
		if (*at != '\\')
			return at;
	}
}

/*
 * Up to the brace that closes it: before 0.15 a strict json-c lets nothing follow that.
 * Also counts the @values in it.
 */
static size_t record_len(const char *start, size_t *values)
{
	const char *at = start;
	size_t depth = 0;

	*values = 0;
	do {
		if (*at == '"')
			at = string_end(at);
		depth += (*at == '{') - (*at == '}');
		*values += *at == '{' || *at == '[' || *at == ',';
	} while (*at && *++at && depth);
	return at - start;
}

/*
 * Call this before json-c takes up to @bytes. When an allocation fails, its parser and its
 * printer drop members, cut strings, report a syntax error or crash, so none of theirs may.
 */
static void json_room(u64 bytes)
{
	void *room = must(malloc(min_t(u64, bytes + SPARE_ROOM, SIZE_MAX / 2)));

	/* Or the compiler would drop the pair of calls. */
	asm volatile("" : : "r"(room) : "memory");
	free(room);
}

/* NULL unless the next @len bytes are a whole object. */
static struct json_object *parse(struct reader *r, size_t len, size_t values)
{
	json_room(ROOM_PER_BYTE * (u64)len + ROOM_PER_VALUE * (u64)values);
	json_tokener_reset(r->tokener);
	return json_tokener_parse_ex(r->tokener, r->file.at, min_t(size_t, len, INT_MAX));
}

static bool wants_more(const struct reader *r)
{
	return json_tokener_get_error(r->tokener) == json_tokener_continue;
}

/* A torn record is sound as far as it goes: to the file's end, or to a record appended later. */
static void skip_torn(struct reader *r, size_t len, size_t values)
{
	const char *why = json_tokener_error_desc(json_tokener_get_error(r->tokener)), *next;

	look_ahead(r, len + strlen(OPENING));
	next = strstr(r->file.at + 1, OPENING);
	if (next && next < r->file.at + len)
		len = next - r->file.at;
	while (isspace((unsigned char)r->file.at[len - 1]))
		len--;
	json_object_put(parse(r, len, values));
	if (!wants_more(r))
		errx(EXIT_USAGE, "%s:%u: the record that starts here is broken: %s", r->file.path,
		     r->line, why);
	torn(r, r->line, "the record that starts here is torn: its end is missing");
	advance(r, len);
}

static void validate(struct reader *r, struct json_object *record, size_t len)
{
	size_t valid = utf8_len(r->file.at, len);
	char why[160], *error;

	/* Not json-c's own check, which lets surrogates and overlong forms through. */
	if (valid < len) {
		json_object_put(record);
		advance(r, valid);
		broken(r, "this is not UTF-8; save the file as that");
	}
	error = record_error(record);
	if (!error)
		return;
	snprintf(why, sizeof(why), "%s", error);
	free(error);
	json_object_put(record);
	broken(r, why);
}

static void read_record(struct reader *r)
{
	struct json_object *record;
	size_t len, values;

	do {
		len = record_len(r->file.at, &values);
		record = parse(r, len, values);
	} while (wants_more(r) && r->file.at + len == r->file.end && file_more(&r->file));
	if (!record)
		return skip_torn(r, len, values);
	validate(r, record, len);
	if (!seen_before(r, record)) {
		r->records.count++;
		lacks_total(r, unfinished_note(&r->unfinished, record, r->line));
		r->take(r->context, record, r->file.at, len);
	}
	json_object_put(record);
	advance(r, len);
}

static void read_all(struct reader *r, FILE *in)
{
	file_open(&r->file, r->records.path, in);
	r->line = 1;
	r->tokener = must(json_tokener_new());
	json_tokener_set_flags(r->tokener, JSON_TOKENER_STRICT);
	while (r->records.count < r->limit && find_record(r))
		read_record(r);
	if (r->depth && !r->records.torn)
		torn(r, r->opened_at, "the file is torn: it ends in the array that starts here");
	if (r->file.cut && !r->records.torn)
		torn(r, r->line, "the file is torn: it ends inside a character");
	for (size_t i = 0; i < r->unfinished.keys.count; i++)
		lacks_total(r, r->unfinished.rounds[i].line);
	unfinished_free(&r->unfinished);
	json_tokener_free(r->tokener);
	strtab_free(&r->seen);
	file_close(&r->file);
}

/* Gives @take each record, and keeps none. A broken file ends the program; a torn one does not. */
struct records records_read(const char *path, record_fn *take, void *context)
{
	struct reader r = {
		.records.path = path, .limit = SIZE_MAX, .take = take, .context = context,
	};

	read_all(&r, NULL);
	if (!r.records.count)
		warnx("%s holds no records", path);
	return r.records;
}

/* The records of @first, though the file may have grown; from @copy, unless that is NULL. */
void records_read_again(const struct records *first, FILE *copy, record_fn *take, void *context)
{
	struct reader r = {
		.records.path = first->path, .limit = first->count, .quiet = true,
		.take = take, .context = context,
	};

	read_all(&r, copy);
	if (r.records.count < first->count)
		errx(EXIT_USAGE, "%s has shrunk while it was read", first->path);
}
