// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records for people, each as it comes. */
#include <math.h>

#include "tools/krping/format/columns.h"
#include "tools/krping/format/evidence.h"
#include "tools/krping/format/table.h"
#include "tools/krping/records/settings.h"
#include "tools/krping/records/unfinished.h"

/* A time without progress that is pointed out, unless rate= accounts for it. */
#define LONG_STALL_NS	1e8

static const struct {
	const char *field, *label;
} parts[] = {
	{ "read", "read" }, { "write", "write" },
	{ "from_client", "by client" }, { "from_server", "by server" },
	{ "slowest_qp", "slowest qp" }, { "fastest_qp", "fastest qp" },
};

/* A heading for each of thousands of pairs would bury their figures. */
static bool is_pairs_total(struct json_object *record)
{
	return record_of_pair(record) && record_has_verdict(record) && !member(record, "case");
}

static char *run_heading(const struct table *table, struct json_object *record)
{
	__autofree char *essential = settings_essential(record);
	__autofree char *settings = settings_without_load(essential);
	__autofree char *local = host_in(record, "local"), *peer = host_in(record, "peer");
	char *text = text_new("%s", string_of(record, "test"));

	text_add(&text, ",", "%s", settings);
	if (member(record, "name"))
		text_add(&text, " ", "\"%s\"", string_of(record, "name"));
	text_add(&text, ": ", "%s", string_of(record, "role"));
	if (member(record, "device"))
		text_add(&text, " ", "on %s (%s, %s)", string_of(record, "device"),
			 string_of(record, "driver"), string_of(record, "transport"));
	if (record_of_pair(record)) {
		__autofree char *hosts = hosts_of(record);

		text_add(&text, " ", "%s", hosts);
		return text;
	}
	if (*local && table->names_hosts)
		text_add(&text, " ", "%s %s", is_server(record) ? "at" : "from", local);
	if (*peer && !is_server(record))
		text_add(&text, " ", "to %s", peer);
	return text;
}

static char *heading_of(const struct table *table, struct json_object *record)
{
	if (record_kind(record) == RECORD_INVENTORY)
		return text_new("cluster: hosts");
	if (record_kind(record) == RECORD_FINDING)
		return text_new("cluster: findings");
	return is_pairs_total(record) ? text_new("cluster: pairs") : run_heading(table, record);
}

static bool has_stalled(struct json_object *record)
{
	double stall = number_of(record, "stall_ns");

	return stall >= LONG_STALL_NS && !(stall < 2e9 / number_of(record, "offered_per_s"));
}

/* The word after the figures. */
static const char *mark_of(struct json_object *record)
{
	if (record_has_verdict(record))
		return string_of(record, "verdict");
	if (!number_of(record, "iters"))
		return "EMPTY";
	return has_stalled(record) ? "STALL" : "";
}

static char *pair_of(struct json_object *record)
{
	__autofree char *settings = settings_essential(record), *hosts = hosts_of(record);
	char *text = text_new("%s", string_of(record, "test"));

	text_add(&text, ",", "%s", settings);
	text_add(&text, " ", "%s", hosts);
	if (record_is_retest(record))
		text_add(&text, " ", "(retest)");
	return text;
}

static void print_row(const struct table *table, struct json_object *record)
{
	__autofree char *line = layout_row(table->columns, table->gbit, record, NULL);
	__autofree char *pair = is_pairs_total(record) ? pair_of(record) : NULL;

	text_add(&line, "  ", "%-7s", mark_of(record));
	text_add(&line, "  ", "%s", pair ?: table->lists_clients ? string_of(record, "peer") : "");
	print_line("%s", line);
}

/* Again whenever @record needs other columns than the rows above. */
static void print_titles(struct table *table, struct json_object *record)
{
	unsigned int columns = layout_widened(table->columns, layout_of(record));
	bool lists_clients = table->lists_clients || (is_server(record) && member(record, "peer"));
	__autofree char *line = NULL;

	if (columns == table->columns && lists_clients == table->lists_clients)
		return;
	table->columns = columns;
	table->lists_clients = lists_clients;
	line = layout_row(columns, table->gbit, NULL, NULL);
	text_add(&line, "  ", "%-7s", record_has_verdict(record) ? "verdict" : "");
	text_add(&line, "  ", "%s", lists_clients ? "client" : "");
	print_line("%s", line);
}

static void print_parts(const struct table *table, struct json_object *record)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct json_object *part = member(record, parts[i].field);
		__autofree char *line = NULL;

		if (!part)
			continue;
		line = layout_row(table->columns, table->gbit, part, parts[i].label);
		print_line("%s", line);
	}
}

static void print_case(struct table *table, struct json_object *record)
{
	__autofree char *name = full_name(record);

	table->cases[verdict_of(record)]++;
	print_line("  %s  %s%s%s", string_of(record, "verdict"), name,
		   member(record, "reason") ? ": " : "", string_of(record, "reason"));
	if (member(record, "program"))
		print_line("    program=%s failed in %s of %s replays",
			   string_of(record, "program"), string_of(record, "replays_failed"),
			   string_of(record, "replays"));
	if (member(record, "programs"))
		print_line("    %s of %s programs, with %s steps in all, failed%s",
			   string_of(record, "failures"), string_of(record, "programs"),
			   string_of(record, "steps"), member(record, "program") ? " so" : "");
}

static void print_round(struct table *table, struct json_object *record)
{
	__autofree char *stall = text_time(number_of(record, "stall_ns"));
	bool of_pair = is_pairs_total(record);
	bool has_row;

	/* A run that never began needs no table, unless it is one client's or pair's of several. */
	if (member(record, "iters") || of_pair || (is_server(record) && member(record, "peer")))
		print_titles(table, record);
	has_row = table->columns || table->lists_clients;
	if (has_row)
		print_row(table, record);
	if (has_row && !of_pair)
		print_parts(table, record);
	if (has_stalled(record))
		print_line("  stalled: nothing finished for %s", stall);
	if (verdict_of(record) != KRPING_PASS)
		print_line("  %s, %s: %s", string_of(record, "verdict"), string_of(record, "errno"),
			   string_of(record, "reason"));
	else if (!has_row)
		print_line("  pass");
	if (!of_pair)
		cause_add(&table->cause, record);
}

/* Which round of a sweep the intervals or probes below belong to. */
static void print_caption(struct json_object *record)
{
	bool probes = record_kind(record) == RECORD_PROBE;
	__autofree char *size = text_size(number_of(record, "size")), *round = NULL;

	if (member(record, "size"))
		text_add(&round, ", ", "%s", size);
	if (member(record, "iodepth"))
		text_add(&round, ", ", "depth %.0f", number_of(record, "iodepth"));
	if (member(record, "offered_per_s") && !probes)
		text_add(&round, ", ", "%.0f/s offered", number_of(record, "offered_per_s"));
	print_line("  %s%s%s:", probes ? "probes" : "intervals", round ? " at " : "", round ?: "");
}

static void print_partial(struct table *table, struct json_object *record)
{
	if (!table->columns)
		print_caption(record);
	print_titles(table, record);
	print_row(table, record);
}

static void print_inventory(struct json_object *record)
{
	static const struct {
		const char *field, *before;
	} facts[] = {
		{ "address", "" }, { "driver", "" }, { "firmware", "firmware " }, { "mtu", "MTU " },
		{ "kernel", "Linux " }, { "release", "krping " },
	};
	__autofree char *port = text_new("%s", string_of(record, "host")), *line = NULL;

	text_add(&port, " ", "%s", string_of(record, "device"));
	text_add(&port, "/", "%s", string_of(record, "port"));
	if (member(record, "link_bits_per_s"))
		line = text_new("%g Gbit/s", number_of(record, "link_bits_per_s") / 1e9);
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (*string_of(record, facts[i].field))
			text_add(&line, ", ", "%s%s", facts[i].before,
				 string_of(record, facts[i].field));
	print_line("  %s: %s", port, line ?: "");
}

static void print_finding(struct json_object *record)
{
	__autofree char *hosts = hosts_of(record);

	print_line("  %s  %s %s: %s", string_of(record, "verdict"), string_of(record, "finding"),
		   hosts, string_of(record, "reason"));
	if (member(record, "command"))
		print_line("    %s", string_of(record, "command"));
}

/* Closes what @record does not belong to, and opens what it does. */
static void make_room(struct table *table, struct json_object *record)
{
	char *heading = heading_of(table, record), *session = session_key(record);

	if (!table->heading || strcmp(heading, table->heading)) {
		bool first = !table->heading;

		table_end(table);
		if (!first)
			putchar('\n');
		print_line("%s", heading);
	} else if (strcmp(session, table->session)) {
		cause_print(&table->cause);
	}
	if (record_kind(record) != table->kind)
		table->columns = 0;
	table->kind = record_kind(record);
	free(table->heading);
	table->heading = heading;
	free(table->session);
	table->session = session;
}

void table_row(struct table *table, struct json_object *record)
{
	make_room(table, record);
	if (table->kind == RECORD_INVENTORY)
		return print_inventory(record);
	if (table->kind == RECORD_FINDING)
		return print_finding(record);
	if (table->kind != RECORD_RESULT)
		return print_partial(table, record);
	if (member(record, "case"))
		print_case(table, record);
	else
		print_round(table, record);
	if (verdict_of(record) != KRPING_PASS)
		evidence_print(record, WHOLE_TRACE, "    ");
}

void table_end(struct table *table)
{
	const unsigned int *cases = table->cases;

	cause_print(&table->cause);
	if (cases[KRPING_PASS] || cases[KRPING_FAIL] || cases[KRPING_SKIP])
		printf("%u passed, %u failed, %u skipped\n", cases[KRPING_PASS], cases[KRPING_FAIL],
		       cases[KRPING_SKIP]);
	free(table->heading);
	free(table->session);
	*table = (struct table){ .names_hosts = table->names_hosts, .gbit = table->gbit };
}
