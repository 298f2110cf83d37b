// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One line on the terminal that shows a run to be alive. */
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "tools/krping/host/progress.h"
#include "tools/krping/util/text.h"

#define PERIOD		0.5
#define LOG_PERIOD	60

static const char *label;
static double began, last_time;
static struct counters last;
static bool shown;

/* In seconds, from any start. */
double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static bool has_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp() && strcmp(getenv("TERM") ?: "", "dumb");
}

static void draw(const char *text)
{
	struct winsize window = {};

	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	fprintf(stderr, "\r%.*s\033[K", (window.ws_col ?: SCREEN_WIDTH) - 1, text);
	shown = true;
}

void progress_begin(const char *text)
{
	label = text;
	began = now();
	last_time = began;
	last = (struct counters){};
}

void progress_show(const struct host *host, unsigned int records)
{
	__autofree char *text = NULL;
	double time = now(), elapsed = time - last_time;
	unsigned int seconds = time - began;
	struct counters counters;

	if (elapsed < PERIOD || !has_terminal())
		return;
	counters = host_read_counters(host);
	text = text_new("%s %u:%02u", label, seconds / 60, seconds % 60);
	if (records)
		text_add(&text, ", ", "%u done", records);
	if (counters.listeners && !counters.connections)
		text_add(&text, ", ", "listening");
	else if (last.connections && counters.bytes >= last.bytes && counters.msgs >= last.msgs)
		text_add(&text, ", ", "this host posts %.2f MiB/s in %.0f msgs/s",
			 (counters.bytes - last.bytes) / MIB / elapsed,
			 (counters.msgs - last.msgs) / elapsed);
	draw(text);
	last = counters;
	last_time = time;
}

/* A line of the caller's own. A batch job's log gets one too, but seldom. */
void progress_say(const char *text)
{
	double time = now();

	if (time - last_time < PERIOD)
		return;
	if (has_terminal())
		draw(text);
	else if (time - last_time >= LOG_PERIOD)
		warnx("%s", text);
	else
		return;
	last_time = time;
}

void progress_hide(void)
{
	if (shown)
		fputs("\r\033[K", stderr);
	shown = false;
}
