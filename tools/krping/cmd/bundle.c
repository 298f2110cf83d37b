// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping check --bundle: what a bug report needs. */
#include <fnmatch.h>
#include <time.h>
#include <unistd.h>

#include "tools/krping/cmd/bundle.h"
#include "tools/krping/format/evidence.h"
#include "tools/krping/format/output.h"
#include "tools/krping/format/summary.h"
#include "tools/krping/host/facts.h"
#include "tools/krping/host/kmsg.h"
#include "tools/krping/util/archive.h"

struct bundle {
	const struct host *host;
	const struct ports *ports;
	FILE *records, *log;
	int kmsg;
	struct strtab drivers;
	const struct report *report;	/* these two at the end */
	const char *command;
};

static void save_attributes(const struct bundle *bundle, const char *name)
{
	FILE *file = archive_open(name);

	host_write_attributes(bundle->host, bundle->ports, file);
	archive_close(file);
}

/* The rest of a bundle is worth having without it. */
static void open_log(struct bundle *bundle)
{
	__autofree char *why = NULL;

	bundle->log = archive_open("kernel.log");
	bundle->kmsg = kmsg_open(bundle->host);
	if (bundle->kmsg >= 0)
		return;
	why = text_new("%s: %s", bundle->host->log_file, strerror(errno));
	warnx("the bundle will lack the kernel's log: %s", why);
	fprintf(bundle->log, "(cannot read %s)\n", why);
}

/* Ends the program if @path cannot be written. */
struct bundle *bundle_begin(const char *path, const struct host *host, const struct ports *ports)
{
	char folder[sizeof("krping-YYYYMMDD-HHMMSS")];
	time_t now = time(NULL);
	struct bundle *bundle;

	/* Or "--bundle rxe0" would take a device for the file. */
	if (fnmatch("*.tar.gz", path, 0) && fnmatch("*.tgz", path, 0))
		errx(EXIT_USAGE, "--bundle takes a file that ends in .tar.gz or .tgz, not \"%s\"",
		     path);
	strftime(folder, sizeof(folder), "krping-%Y%m%d-%H%M%S", gmtime(&now));
	archive_begin(path, folder);
	bundle = must(calloc(1, sizeof(*bundle)));
	bundle->host = host;
	bundle->ports = ports;
	bundle->records = archive_open("records.json");
	open_log(bundle);
	save_attributes(bundle, "devices-before.txt");
	return bundle;
}

/* With each record: the kernel's ring may be small, and what is written outlasts a SIGKILL. */
static void catch_up(struct bundle *bundle)
{
	if (bundle->kmsg >= 0)
		kmsg_copy(bundle->kmsg, bundle->log);
	fflush(bundle->log);
	fflush(bundle->records);
}

void bundle_record(struct bundle *bundle, struct json_object *record)
{
	output_json(bundle->records, record);
	if (*string_of(record, "driver"))
		strtab_add(&bundle->drivers, string_of(record, "driver"));
	catch_up(bundle);
}

static void print_whole_summary(const void *context)
{
	const struct bundle *bundle = context;

	print_summary(bundle->report);
}

static void print_title(const char *margin, const struct entry *entry)
{
	print_line("%s%s %s: %s, %u of %u times%s", margin, entry->port, entry->name,
		   string_of(entry->record, "errno"), entry->failures, entry->runs,
		   entry->status == KNOWN ? " (known)" : "");
}

/* The summary groups them, and may shorten their traces. */
static void print_each_failure(const void *context)
{
	const struct report *report = ((const struct bundle *)context)->report;

	for (size_t i = 0; i < report->count; i++) {
		const struct entry *entry = &report->entries[i];

		if (!entry->failures)
			continue;
		print_title("", entry);
		if (member(entry->record, "rule"))
			print_line("  rule: %s", string_of(entry->record, "rule"));
		print_line("  reason: %s", string_of(entry->record, "reason"));
		print_line("  repeat: %s", entry->repeat);
		evidence_print(entry->record, WHOLE_TRACE, "  ");
		putchar('\n');
	}
}

static void print_commands(const void *context)
{
	const struct bundle *bundle = context;
	const struct report *report = bundle->report;

	printf("# The whole check\n%s\n", bundle->command);
	for (size_t i = 0; i < report->count; i++) {
		if (!report->entries[i].failures)
			continue;
		print_title("# ", &report->entries[i]);
		print_line("%s", report->entries[i].repeat);
	}
}

/* @command repeats the whole check. Frees @bundle, and returns whether it was written. */
bool bundle_end(struct bundle *bundle, const struct report *report, const char *command)
{
	FILE *versions = archive_open("versions.txt");

	host_write_versions(bundle->host, bundle->ports, &bundle->drivers, versions);
	archive_close(versions);
	save_attributes(bundle, "devices-after.txt");
	catch_up(bundle);
	archive_close(bundle->records);
	archive_close(bundle->log);
	bundle->report = report;
	bundle->command = command;
	archive_print("summary.txt", print_whole_summary, bundle);
	archive_print("failures.txt", print_each_failure, bundle);
	archive_print("commands.txt", print_commands, bundle);
	if (bundle->kmsg >= 0)
		close(bundle->kmsg);
	strtab_free(&bundle->drivers);
	free(bundle);
	return archive_end();
}
