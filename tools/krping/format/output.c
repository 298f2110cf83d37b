// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records in the format that was asked for, each as soon as it is known. */
#include <signal.h>

#include "tools/krping/format/csv.h"
#include "tools/krping/format/output.h"
#include "tools/krping/util/child.h"

/*
 * Returns whether all output so far was written. Says so at the first failure, since a soak
 * may go on for days and then end by a signal. A reader that has gone is no news.
 */
bool output_flush(void)
{
	static bool told;
	int error = fflush(stdout) ? errno : 0;

	if (!ferror(stdout))
		return true;
	if (!told && !(stop_signal() && (error == EPIPE || stop_signal() == SIGPIPE)))
		warnx("could not write all of the output%s%s", error ? ": " : "",
		      error ? strerror(error) : "");
	told = true;
	return false;
}

void output_json(FILE *file, struct json_object *record)
{
	const char *text = json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!text)
		out_of_memory();
	fprintf(file, "%s\n", text);
}

void output_record(struct output *out, struct json_object *record)
{
	if (out->format == FORMAT_JSON) {
		output_json(stdout, record);
	} else if (out->format == FORMAT_CSV) {
		if (!out->begun)
			csv_header();
		csv_row(record);
	} else {
		table_row(&out->table, record);
	}
	out->begun = true;
	output_flush();
}

void output_end(struct output *out)
{
	if (out->format == FORMAT_CSV && !out->begun)
		csv_header();
	table_end(&out->table);
	output_flush();
}
