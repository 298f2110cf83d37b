// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records in the format that was asked for, each as soon as it is known. */
#include "tools/krping/cli.h"

void output_record(struct output *out, struct json_object *record)
{
	if (out->format == FORMAT_JSON) {
		puts(json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE));
	} else if (out->format == FORMAT_CSV) {
		if (!out->begun)
			csv_header();
		csv_row(record);
	} else {
		table_row(&out->table, record);
	}
	out->begun = true;
	fflush(stdout);
}

void output_end(struct output *out)
{
	if (out->format == FORMAT_CSV && !out->begun)
		csv_header();
	table_end(&out->table);
	fflush(stdout);
}
