// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * krping show: saved records, in any of the formats. The files are read twice: a broken one
 * must leave no output that looks whole, and headings depend on all the records.
 */
#include <sys/stat.h>

#include "tools/krping/cmd/show.h"
#include "tools/krping/format/ci.h"
#include "tools/krping/records/reader.h"
#include "tools/krping/records/settings.h"
#include "tools/krping/records/superseded.h"

const char help_show[] =
	"Usage: krping show [--json|--csv|--tap|--junit] [--gbit] [--expect FILE] FILE...\n"
	"\n"
	"Print saved records as a table. \"-\" is standard input.\n"
	"\n"
	"  --json, --csv   print the records\n"
	"  --tap, --junit  print an entry for each verdict\n"
	"  --gbit          give bandwidth in Gbit/s in the table\n"
	"  --expect FILE   with those two: these failures are known; may be repeated\n"
	"\n"
	"Examples:\n"
	"  krping show /proc/krping_results\n"
	"  krping show --csv monday.json tuesday.json >both.csv\n"
	"  krping show --junit --expect known.txt check.json >report.xml\n"
	"\n"
	"Exit status: 0 whatever the verdicts, 2 bad usage, a broken or torn file, or\n"
	"intervals without their total.\n";

/* A file. Of one that cannot be read again, such as a pipe, the records' text is kept. */
struct source {
	struct records records;
	FILE *keeper;
	char *text;
	size_t len;
};

/* Whether there is more than one value for any key. */
struct variety {
	struct strtab keys, pairs;
	bool found;
};

struct show {
	bool for_ci;
	struct output out;
	struct report report;
	struct source *source;
	struct variety hosts;
	struct superseded superseded;
	u8 *statuses;		/* of each ticket, less 1 */
	u32 ticket;		/* the latest in the second reading */
	size_t printed;
};

static void note(struct variety *variety, const char *key, const char *value)
{
	if (!*value || variety->found)
		return;
	strtab_add(&variety->keys, key);
	strtab_take(&variety->pairs, text_new("%s %s", key, value));
	variety->found = variety->pairs.count > variety->keys.count;
}

/*
 * An IPv4 and an IPv6 address are no sign of two hosts. A table names the peer anyway, while
 * CI knows a case by its name, which must grow only where it would be another host's too.
 */
static void note_hosts(struct show *show, struct json_object *record)
{
	__autofree char *hosts = show->for_ci ? hosts_of(record) : host_in(record, "local");
	__autofree char *key = text_new("%d %s", !!strchr(hosts, ':'),
			     show->for_ci ? string_of(record, "device") : "");

	note(&show->hosts, key, hosts);
}

static char *entry_name(struct json_object *record)
{
	__autofree char *settings = NULL;
	char *name;

	/* As "check" calls it. */
	if (*string_of(record, "step"))
		return must(strdup(string_of(record, "step")));
	name = full_name(record);
	settings = settings_essential(record);
	if (!member(record, "case"))
		text_add(&name, ".", "%s", string_of(record, "size"));
	text_add(&name, ",", "%s", settings);
	text_add(&name, " ", "%s", string_of(record, "name"));
	return name;
}

static struct entry *add_entry(struct report *report, struct json_object *record)
{
	const char *port = member(record, "device") ? string_of(record, "device") : "none";
	__autofree char *name = entry_name(record);

	return report_add(report, record_kind(record) == RECORD_FINDING ? "cluster" : port, name,
			  record);
}

static void tally_entry(struct show *show, struct json_object *record)
{
	enum status status = add_entry(&show->report, record)->status;
	u32 ticket = superseded_note(&show->superseded, record);

	report_drop_entries(&show->report);
	if (!ticket)
		return;
	show->statuses = grow(show->statuses, ticket - 1, sizeof(*show->statuses));
	show->statuses[ticket - 1] = status;
}

static void survey(void *context, struct json_object *record, const char *text, size_t len)
{
	struct show *show = context;

	if (show->for_ci && record_has_verdict(record))
		tally_entry(show, record);
	if (record_kind(record) == RECORD_RESULT && !record_of_pair(record))
		note_hosts(show, record);
	if (show->source->keeper && fwrite(text, 1, len, show->source->keeper) != len)
		out_of_memory();
}

static void print_entry(struct show *show, struct json_object *record)
{
	struct entry *entry = add_entry(&show->report, record);
	__autofree char *command = text_for_shell(string_of(record, "options"));
	__autofree char *hosts = hosts_of(record);
	bool is_finding = record_kind(record) == RECORD_FINDING;

	if (show->hosts.found || record_of_pair(record) || is_finding)
		text_add(&entry->name, " ", "%s", hosts);
	if (is_finding)
		entry->repeat = text_new("%s", string_of(record, "command"));
	else
		entry->repeat = text_new("krping run %s", command);
	ci_entry(show->out.format, entry, ++show->printed);
	report_drop_entries(&show->report);
}

static void print(void *context, struct json_object *record, const char *text, size_t len)
{
	struct show *show = context;

	if (!show->for_ci)
		return output_record(&show->out, record);
	if (takes_ticket(record) && is_superseded(&show->superseded, ++show->ticket))
		return;
	if (record_has_verdict(record))
		print_entry(show, record);
}

/* The module's own file has the size 0, and changes as we read it. */
static bool can_reread(const char *path)
{
	struct stat status;

	return strcmp(path, "-") && !stat(path, &status) && S_ISREG(status.st_mode) &&
	       status.st_size;
}

static void survey_source(struct show *show, struct source *source, const char *path)
{
	if (!can_reread(path))
		source->keeper = must(open_memstream(&source->text, &source->len));
	show->source = source;
	source->records = records_read(path, survey, show);
	if (source->keeper && (fclose(source->keeper) || !source->text))
		out_of_memory();
}

static void print_source(struct show *show, struct source *source)
{
	FILE *copy = NULL;

	if (source->len)
		copy = must(fmemopen(source->text, source->len, "r"));
	if (source->records.count)
		records_read_again(&source->records, copy, print, show);
	free(source->text);
}

int show_main(const struct args *args)
{
	struct show show = {
		.for_ci = args->format == FORMAT_TAP || args->format == FORMAT_JUNIT,
		.out.format = args->format,
		.out.table.gbit = args->gbit,
	};
	struct source *sources;

	if (args->expect.count && !show.for_ci)
		errx(EXIT_USAGE, "\"show\" has a use for --expect only with --tap or --junit");
	expect_read(&show.report.expected, args->expect.all, args->expect.count);
	sources = must(calloc(args->nr_words, sizeof(*sources)));
	for (int i = 0; i < args->nr_words; i++) {
		survey_source(&show, &sources[i], args->words[i]);
		show.report.cut_short |= sources[i].records.torn;
	}
	for (u32 ticket = 1; ticket <= show.superseded.tickets; ticket++)
		if (is_superseded(&show.superseded, ticket))
			show.report.tally[show.statuses[ticket - 1]]--;
	show.out.table.names_hosts = show.hosts.found;
	if (show.for_ci)
		ci_begin(args->format, &show.report);
	for (int i = 0; i < args->nr_words; i++)
		print_source(&show, &sources[i]);
	if (show.for_ci)
		ci_end(args->format, &show.report);
	output_end(&show.out);
	expect_warn_stale(&show.report.expected, false);
	report_free(&show.report);
	strtab_free(&show.hosts.keys);
	strtab_free(&show.hosts.pairs);
	superseded_free(&show.superseded);
	free(show.statuses);
	free(sources);
	return show.report.cut_short ? EXIT_USAGE : EXIT_PASS;
}
