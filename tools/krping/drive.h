/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Driving the module through its two files. */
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

/* plan.c: the lines of one write, and which records are theirs. */
struct plan_line {
	struct krping_opts opts;	/* only those that tell one run from another */
	bool named_by_us;
	bool awaited;			/* a later line waits for it, or stops it */
	bool refers_back;		/* it is that later line */
};

struct plan {
	char *text;
	struct plan_line *lines;
	size_t count;
};

bool identify(struct krping_opts *opts, const char *command);
void plan_make(struct plan *plan, const char *text);
const struct plan_line *plan_claim(const struct plan *plan, struct json_object *record);
void plan_free(struct plan *plan);

/* results.c: following the module's records. */
void results_skip(void);
struct json_object *results_next(void);
bool results_lost(void);
struct json_object *results_of_name(const char *name);

/* progress.c: a line on the terminal. */
void progress_begin(const char *label);
void progress_show(unsigned int records);
void progress_hide(void);

/* drive.c */
struct outcome {
	int err;			/* the write's errno */
	char why[2 * KRPING_LINE_LEN];	/* and the module's words for it */
	bool refused;
	bool lost;			/* records were dropped before we could read them */
	unsigned int records;
};

struct listener {
	void (*take)(void *context, struct json_object *record);
	void *context;
	const char *label;		/* for the progress line */
};

struct outcome drive(const struct plan *plan, const struct listener *listener);

#endif
