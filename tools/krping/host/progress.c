// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* One line on the terminal that shows a run to be alive. */
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "tools/krping/host/host.h"
#include "tools/krping/host/progress.h"
#include "tools/krping/util/file.h"
#include "tools/krping/util/text.h"

#define PERIOD	0.5

struct traffic {
	double when;
	unsigned long long bytes, msgs;
	unsigned int ends, listeners;
};

static const char *label;
static double began;
static struct traffic last;
static bool shown;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static bool has_terminal(void)
{
	return tcgetpgrp(STDERR_FILENO) == getpgrp() && strcmp(getenv("TERM") ?: "", "dumb");
}

/* The module's lines do not say whose they are, so this is all that the host posts. */
static struct traffic read_traffic(void)
{
	struct traffic traffic = { .when = now() };
	FILE *file = fopen(CONTROL_FILE, "re");
	unsigned long long n[6];
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%*s %llu %llu %*u %*u %llu %llu %llu %llu",
			   &n[0], &n[1], &n[2], &n[3], &n[4], &n[5]) != ARRAY_SIZE(n)) {
			traffic.listeners++;
			continue;
		}
		traffic.ends++;
		traffic.bytes += n[0] + n[2] + n[4];
		traffic.msgs += n[1] + n[3] + n[5];
	}
	if (file)
		fclose(file);
	return traffic;
}

void progress_begin(const char *text)
{
	label = text;
	began = now();
	last = (struct traffic){ .when = began };
}

static void draw(const char *text)
{
	struct winsize window = {};

	ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
	fprintf(stderr, "\r%.*s\033[K", (window.ws_col ?: SCREEN_WIDTH) - 1, text);
	shown = true;
}

void progress_show(unsigned int records)
{
	struct traffic traffic;
	unsigned int seconds;
	char *text;

	if (now() - last.when < PERIOD || !has_terminal())
		return;
	traffic = read_traffic();
	seconds = traffic.when - began;
	text = text_new("%s %u:%02u", label, seconds / 60, seconds % 60);
	if (records)
		text_add(&text, ", ", "%u done", records);
	if (traffic.listeners && !traffic.ends)
		text_add(&text, ", ", "listening");
	else if (last.ends && traffic.bytes >= last.bytes && traffic.msgs >= last.msgs)
		text_add(&text, ", ", "this host posts %.2f MiB/s in %.0f msgs/s",
			 (traffic.bytes - last.bytes) / MIB / (traffic.when - last.when),
			 (traffic.msgs - last.msgs) / (traffic.when - last.when));
	draw(text);
	free(text);
	last = traffic;
}

void progress_hide(void)
{
	if (shown)
		fputs("\r\033[K", stderr);
	shown = false;
}
