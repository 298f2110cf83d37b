// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records as CSV. The columns are always the same, so that files can be joined. */
#include "tools/krping/format/csv.h"

static const char * const columns[] = {
	"seq", "time", "name", "role", "test", "case", "verdict", "errno", "reason",
	"device", "driver", "firmware", "transport", "kernel", "local", "peer",
	"size", "iters", "bytes", "elapsed_ns", "bytes_per_s", "msgs_per_s", "lost",
	"lat_ns/min", "lat_ns/p50", "lat_ns/p99", "lat_ns/p999", "lat_ns/max", "lat_ns/mean",
	"lat_ns/stddev", "wc_status", "vendor_err", "event", "rule", "options",
};

static char after(size_t column)
{
	return column + 1 < ARRAY_SIZE(columns) ? ',' : '\n';
}

void csv_header(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const char *slash = strchr(columns[i], '/');

		printf(slash ? "lat_%s_ns%c" : "%s%c", slash ? slash + 1 : columns[i], after(i));
	}
}

static void print_cell(const char *text)
{
	/* A spreadsheet would run it as a formula, quoted or not. */
	const char *first = text + strspn(text, " \t\r\n");
	bool formula = *first && strchr("=+-@", *first);
	bool quoted = formula || strpbrk(text, "\",;\t\r\n");

	fputs(formula ? "\"'" : quoted ? "\"" : "", stdout);
	for (; *text; text++)
		printf(*text == '"' ? "\"%c" : "%c", *text);
	fputs(quoted ? "\"" : "", stdout);
}

void csv_row(struct json_object *record)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		print_cell(string_of(record, columns[i]));
		putchar(after(i));
	}
}
