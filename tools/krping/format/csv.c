// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records as CSV. The columns are always the same, so that files can be joined. */
#include "tools/krping/format/csv.h"

static const char * const columns[] = {
	"seq", "time", "name", "role", "test", "case", "verdict", "errno", "reason",
	"device", "driver", "firmware", "transport", "kernel", "local", "peer",
	"size", "iters", "bytes", "elapsed_ns", "bytes_per_s", "msgs_per_s", "lost",
	"lat_ns/min", "lat_ns/p50", "lat_ns/p99", "lat_ns/p999", "lat_ns/max", "lat_ns/mean",
	"lat_ns/stddev", "wc_status", "vendor_err", "event", "rule", "options",
	"run", "interval", "probe", "at_ns", "stall_ns", "iodepth", "offered_per_s",
	"link_bits_per_s", "mtu",
	"read/iters", "read/bytes", "read/bytes_per_s", "read/msgs_per_s",
	"read/lat_ns/p50", "read/lat_ns/p99", "read/lat_ns/p999", "read/lat_ns/max",
	"write/iters", "write/bytes", "write/bytes_per_s", "write/msgs_per_s",
	"write/lat_ns/p50", "write/lat_ns/p99", "write/lat_ns/p999", "write/lat_ns/max",
	"from_client/bytes_per_s", "from_client/msgs_per_s",
	"from_server/bytes_per_s", "from_server/msgs_per_s",
	"slowest_qp/bytes_per_s", "slowest_qp/msgs_per_s",
	"fastest_qp/bytes_per_s", "fastest_qp/msgs_per_s",
	"cpu/client/threads_ns", "cpu/client/host_ns", "cpu/client/cpus",
	"cpu/server/threads_ns", "cpu/server/host_ns", "cpu/server/cpus",
	"waits/polled", "waits/event", "host", "peer_host", "peer_device", "retest", "inventory",
	"release", "port", "address", "finding", "hosts", "command",
};

static char after(size_t column)
{
	return column + 1 < ARRAY_SIZE(columns) ? ',' : '\n';
}

/* "read/lat_ns/p50" is called read_lat_p50_ns. */
void csv_header(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const char *unit = strstr(columns[i], "_ns/"), *at;

		for (at = columns[i]; *at; at++) {
			if (at == unit)
				at += strlen("_ns");
			putchar(*at == '/' ? '_' : *at);
		}
		printf("%s%c", unit ? "_ns" : "", after(i));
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
	__autofree char *hosts = record_kind(record) == RECORD_FINDING ? hosts_of(record) : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		print_cell(hosts && !strcmp(columns[i], "hosts") ? hosts :
			   string_of(record, columns[i]));
		putchar(after(i));
	}
}
