// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping report: result files as one HTML page. */
#include <sys/stat.h>

#include "tools/krping/cmd/page.h"
#include "tools/krping/page/document.h"
#include "tools/krping/page/verdict.h"

const char help_page[] =
	"Usage: krping report [OPTION...] FILE...\n"
	"\n"
	"Turn result files into one HTML page that works offline: the verdict and the\n"
	"findings, a cluster's heat maps, the cases, plots, and for two files what has\n"
	"changed from the first to the second.\n"
	"\n"
	"  -o, --output FILE    the page, or \"-\" for standard output (krping.html)\n"
	"  --title TEXT         in place of the files' names\n"
	"  --expect FILE        these failures are known; may be repeated\n"
	"  --gbit               give bandwidth in Gbit/s\n"
	"  --threshold PERCENT  with two files: how much slower a median may be (10)\n"
	"  --allow-missing      with two files: tests that passed need not run again\n"
	"\n"
	"Examples:\n"
	"  krping report fabric.json --output fabric.html\n"
	"  krping report --title 'New firmware' old.json new.json\n"
	"\n"
	"Exit status: 0 whatever the verdict, 2 bad usage or a broken or torn file.\n";

/* Records may have taken a night to make. */
static void refuse_overwriting(const char *output, const struct args *args)
{
	struct stat page, input;

	if (!strcmp(output, "-") || stat(output, &page) || !S_ISREG(page.st_mode))
		return;
	for (int i = 0; i < args->nr_words; i++)
		if (!stat(args->words[i], &input) && input.st_dev == page.st_dev &&
		    input.st_ino == page.st_ino)
			errx(EXIT_USAGE, "%s is one of the result files; give another --output",
			     output);
}

static char *title_of(const struct args *args)
{
	char *title = text_new("%s", args->title ?: "");

	if (*title)
		return title;
	if (args->nr_words > SIDES) {
		text_add(&title, "", "%d result files", args->nr_words);
		return title;
	}
	for (int i = 0; i < args->nr_words; i++)
		text_add(&title, " and ", "%s",
			 strcmp(args->words[i], "-") ? basename(args->words[i]) : "standard input");
	return title;
}

static void save(const char *path, struct contents *contents, const struct chart_library *library,
		 const char *title)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "we") : stdout;

	if (!out)
		err(EXIT_USAGE, "%s", path);
	document_write(out, contents, library, title);
	if (out != stdout && (ferror(out) | fclose(out)))
		err(EXIT_USAGE, "%s", path);
}

int page_main(const struct args *args)
{
	__autofree char *title = title_of(args);
	const char *path = args->output ?: "krping.html";
	struct contents contents = {
		.changes.comparison.threshold = args->threshold,
		.changes.comparison.view.allow_missing = args->allow_missing,
		.changes.comparison.view.gbit = args->gbit,
		.gbit = args->gbit,
	};
	struct chart_library library = {};
	int status;

	refuse_overwriting(path, args);
	page_figures_choose_unit(args->gbit);
	expect_read(&contents.sources.expected, args->expect.all, args->expect.count);
	contents_read(&contents, args->words, args->nr_words);
	expect_warn_stale(&contents.sources.expected, false);
	if (page_plots_need_library(&contents.plots))
		chart_library_load(&library);
	status = page_is_torn(&contents) ? EXIT_USAGE : EXIT_PASS;
	save(path, &contents, &library, title);
	if (!args->output)
		printf("wrote %s: %s\n", path, page_verdict(&contents));
	chart_library_free(&library);
	contents_free(&contents);
	return status;
}
