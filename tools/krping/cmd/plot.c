// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* krping plot: having gnuplot draw result files. */
#include "tools/krping/cmd/plot.h"
#include "tools/krping/format/compose.h"
#include "tools/krping/format/gnuplot.h"
#include "tools/krping/util/child.h"

const char help_plot[] =
	"Usage: krping plot [--output FILE] [--title TEXT] [--gbit] FILE...\n"
	"\n"
	"Draw what the files hold, through gnuplot: sweeps of the size, latency against\n"
	"load, intervals against time, bars and the distribution of the latency for\n"
	"single figures, or a trend over many files, in the order given.\n"
	"\n"
	"  -o, --output FILE  an .svg or a .png, or \"-\" for standard output (krping.svg)\n"
	"  --title TEXT       in place of the device and the kernel\n"
	"  --gbit             give bandwidth in Gbit/s\n"
	"\n"
	"Examples:\n"
	"  krping plot sweep.json\n"
	"  krping plot -o speed.png --title 'Before and after' old.json new.json\n"
	"  krping plot -o trend.svg nightly/*.json\n"
	"\n"
	"Exit status: 0 drawn, 2 bad usage, nothing to draw, or a broken or torn file.\n";

static bool is_png(const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "";

	if (strcasecmp(suffix, ".png") && strcasecmp(suffix, ".svg") && strcmp(path, "-"))
		errx(EXIT_USAGE, "--output takes a name that ends in .svg or .png, or \"-\"");
	return !strcasecmp(suffix, ".png");
}

static FILE *scratch_file(void)
{
	FILE *file = tmpfile();

	if (!file)
		err(EXIT_USAGE, "cannot make a temporary file");
	return file;
}

/* gnuplot never sees the picture's name, in which a leading '|' would be a command. */
static FILE *draw(const struct picture *panels, bool png, const char *title)
{
	static const char * const argv[] = { "gnuplot", "--default-settings", NULL };
	FILE *script = scratch_file(), *picture = scratch_file();
	int status;

	gnuplot_write(script, panels, png, title);
	if (fseek(script, 0, SEEK_SET) || ferror(script))
		err(EXIT_USAGE, "cannot write a temporary file");
	/* In another locale, as under cron, it warns of a degree sign that it cannot convert. */
	setenv("LC_ALL", "C.UTF-8", 1);
	status = child_wait(child_start(argv, fileno(script), fileno(picture), -1));
	fclose(script);
	if (status == CHILD_NOT_FOUND)
		errx(EXIT_USAGE, "plotting needs gnuplot (Debian: apt install gnuplot-nox)");
	if (status)
		errx(EXIT_USAGE, "gnuplot ended with status %d", status);
	rewind(picture);
	return picture;
}

static void save(FILE *picture, const char *path)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "we") : stdout;
	char block[BUFSIZ];
	size_t len;

	if (!out)
		err(EXIT_USAGE, "%s", path);
	while ((len = fread(block, 1, sizeof(block), picture)))
		fwrite(block, 1, len, out);
	if (ferror(picture) || ferror(out) || (out != stdout && fclose(out)))
		err(EXIT_USAGE, "%s", path);
	fclose(picture);
}

int plot_main(const struct args *args)
{
	__autofree char *title = NULL;
	const char *path = args->output ?: "krping.svg";
	bool png = is_png(path);
	struct picture picture = {};
	struct series series = {};

	series_form(&series, args->words, args->nr_words);
	picture_compose(&picture, &series, args->words, args->nr_words, args->gbit);
	if (!picture.count) {
		series_free(&series);
		errx(EXIT_USAGE, "nothing to draw: no record that passed has a speed");
	}
	text_add(&title, "", "%s", series_shared(&series, TRAIT_DEVICE));
	if (*series_shared(&series, TRAIT_KERNEL))
		text_add(&title, ", ", "Linux %s", series_shared(&series, TRAIT_KERNEL));
	save(draw(&picture, png, args->title ?: title), path);
	if (!args->output)
		printf("wrote %s\n", path);
	picture_free(&picture);
	series_free(&series);
	return series.points.torn ? EXIT_USAGE : EXIT_PASS;
}
