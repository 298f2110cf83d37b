// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Reading the result files, and dealing their records to the parts of the page. The plots and the
 * comparison then read the files as their own subcommands do, so that they show the same.
 */
#include <math.h>
#include <sys/stat.h>

#include "tools/krping/page/cases.h"
#include "tools/krping/page/contents.h"
#include "tools/krping/records/reader.h"

#define YEAR_10000	253402300800.0

struct input {
	struct contents *contents;
	struct page_source *source;
	FILE *copy;		/* of a file that cannot be read again, such as a pipe */
	bool has_plots;
};

static void note_time(struct contents *c, double time)
{
	if (!(time > 0 && time < YEAR_10000))
		return;
	c->first_time = c->last_time ? fmin(c->first_time, time) : time;
	c->last_time = fmax(c->last_time, time);
}

/* A cluster's pairs have their heat maps, and need no second reading for plots. */
static void take_result(struct input *in, struct json_object *record)
{
	struct contents *c = in->contents;

	in->source->stopped += verdict_of(record) == KRPING_STOPPED;
	if (record_of_pair(record))
		return heat_take(&c->heat, &c->sources, in->source, record);
	page_cases_take(&c->sources, in->source, record);
	in->has_plots |= record_has_figures(record) && !member(record, "case");
}

static void take(void *context, struct json_object *record, const char *text, size_t len)
{
	struct input *in = context;
	struct contents *c = in->contents;

	if (in->copy)
		fprintf(in->copy, "%.*s\n", (int)len, text);
	note_time(c, number_of(record, "time"));
	switch (record_kind(record)) {
	case RECORD_RESULT:
		return take_result(in, record);
	case RECORD_FINDING:
		if (verdict_of(record) != KRPING_FAIL)
			return take_result(in, record);
		in->source->findings++;
		return page_findings_take(&c->findings, &c->heat, record,
					  c->sources.count > 1 ? in->source->path : "");
	case RECORD_INVENTORY:
		strtab_add(&c->heat.hosts, string_of(record, "host"));
		return port_kinds_take(&c->ports, record);
	case RECORD_INTERVAL:
	case RECORD_PROBE:
		in->has_plots = true;
	}
}

/* Returns a path by which the same records can be read again. */
static char *read_input(struct input *in)
{
	const char *path = in->source->path;
	struct records records;
	struct stat status;

	/* The module's own file has the size 0, and changes as we read it. */
	if (!strcmp(path, "-") ||
	    (!stat(path, &status) && !(S_ISREG(status.st_mode) && status.st_size))) {
		in->copy = tmpfile();
		if (!in->copy)
			err(EXIT_USAGE, "cannot make a temporary file");
	}
	records = records_read(path, take, in);
	in->source->records = records.count;
	in->source->torn = records.torn;
	if (!in->copy)
		return must(strdup(path));
	if (fflush(in->copy) || ferror(in->copy))
		err(EXIT_USAGE, "cannot write a temporary file");
	return text_new("/dev/fd/%d", fileno(in->copy));
}

void contents_read(struct contents *c, char * const *paths, int count)
{
	struct input *inputs = must(calloc(count, sizeof(*inputs)));
	char **again = must(calloc(2 * count, sizeof(*again))), **plotted = again + count;
	int nr_plotted = 0, with_records = 0, i;

	c->sources.all = must(calloc(count, sizeof(*c->sources.all)));
	c->sources.count = count;
	for (i = 0; i < count; i++) {
		c->sources.all[i].path = paths[i];
		inputs[i] = (struct input){ c, &c->sources.all[i] };
		again[i] = read_input(&inputs[i]);
		with_records += !!c->sources.all[i].records;
		if (inputs[i].has_plots)
			plotted[nr_plotted++] = again[i];
	}
	if (!with_records)
		errx(EXIT_USAGE, "there is nothing to report");
	heat_settle(&c->heat);
	if (nr_plotted)
		page_plots_form(&c->plots, plotted, nr_plotted, c->gbit);
	if (count == SIDES && with_records == SIDES)
		page_changes_find(&c->changes, again);
	for (i = 0; i < count; i++) {
		if (inputs[i].copy)
			fclose(inputs[i].copy);
		free(again[i]);
	}
	free(again);
	free(inputs);
}

void contents_free(struct contents *c)
{
	for (size_t i = 0; i < c->sources.count; i++)
		report_free(&c->sources.all[i].cases);
	free(c->sources.all);
	expect_free(&c->sources.expected);
	fragment_free(&c->findings.items);
	heat_free(&c->heat);
	port_kinds_free(&c->ports);
	page_plots_free(&c->plots);
	page_changes_free(&c->changes);
}
