/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Driving the module through /proc/krping. */
#ifndef KRPING_CLI_DRIVE_H
#define KRPING_CLI_DRIVE_H

#include "krping.h"
#include "tools/krping/cli.h"

#define CONTROL_FILE	"/proc/krping"
#define RESULTS_FILE	"/proc/krping_results"

/* module.c */
void module_need(void);
bool module_probe(const char *name);

/* resolve.c */
char *resolve_host(const char *host, int family);
char *resolve_command(const char *line);

/* plan.c: the lines of one write. */
struct plan_line {
	struct krping_opts opts;
	bool awaited;			/* a later line waits for it, or stops it */
};

struct plan {
	char *text;
	struct plan_line *lines;
	size_t count;
};

char *command_items(const char *text);
void plan_make(struct plan *plan, const char *text);
void plan_free(struct plan *plan);

/* progress.c: a line on the terminal. */
void progress_begin(const char *label);
void progress_show(unsigned int records);
void progress_hide(void);

/* drive.c */
struct outcome {
	int err;			/* the write's errno */
	char why[2 * KRPING_LINE_LEN];	/* and the module's words for it */
	bool refused;
	unsigned long long dropped;	/* records that were gone before we could read them */
	unsigned int records;
};

struct listener {
	void (*take)(void *context, struct json_object *record);
	void *context;
	const char *label;		/* for the progress line */
};

struct outcome drive(const struct plan *plan, const struct listener *listener);

#endif
