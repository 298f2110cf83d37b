// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping show: saved records, in any of the formats. */
#include "tools/krping/check.h"

static void add_entry(struct report *report, struct json_object *record)
{
	char *name = text_new("%s", string_of(record, "test"));
	char *settings = settings_essential(record);
	char *command = text_for_shell(string_of(record, "options"));
	struct entry *entry;

	text_add(&name, ".", "%s", string_of(record, member(record, "case") ? "case" : "size"));
	text_add(&name, ",", "%s", settings);
	text_add(&name, " ", "%s", string_of(record, "name"));
	entry = report_add(report, member(record, "device") ? string_of(record, "device") : "none",
			   name, record);
	entry->repeat = text_new("krping run %s", command);
	free(command);
	free(settings);
	free(name);
}

int show_main(const struct args *args)
{
	bool for_ci = args->format == FORMAT_TAP || args->format == FORMAT_JUNIT;
	struct json_object *files = must(json_object_new_array());
	struct output out = { .format = args->format };
	struct report report = {};
	size_t file, i;

	if (args->expect && !for_ci)
		errx(EXIT_USAGE, "\"show\" has a use for --expect only with --tap or --junit");
	if (args->expect)
		expect_read(&report, args->expect);
	/* All first, so that a broken file leaves no output that looks whole. */
	for (file = 0; file < args->nr_words; file++)
		json_object_array_add(files, records_read(args->words[file]));
	for (file = 0; file < args->nr_words; file++) {
		struct json_object *records = list_item(files, file);

		for (i = 0; i < list_len(records); i++)
			if (for_ci)
				add_entry(&report, list_item(records, i));
			else
				output_record(&out, list_item(records, i));
	}
	if (for_ci)
		(args->format == FORMAT_TAP ? print_tap : print_junit)(&report);
	output_end(&out);
	expect_tell_stale(&report, false);
	report_free(&report);
	json_object_put(files);
	return EXIT_PASS;
}
