/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts of "krping check". */
#ifndef KRPING_CLI_CHECK_H
#define KRPING_CLI_CHECK_H

#include "tools/krping/cli.h"

/* devices.c: a target is one port of an RDMA device. */
struct target {
	char *device;
	char *name;		/* the device's, or DEVICE/PORT if it has several */
	bool active;
	struct json_object *addresses;	/* a list of strings */
};

struct targets {
	struct target *all;
	size_t count;
};

struct targets targets_find(void);
const char *target_address(const struct target *target, int family);
bool target_has(const struct target *target, const char *address);
char *source_towards(const char *address);
void targets_free(struct targets *targets);

/* steps.c: what is run on each target. */
enum step_kind {
	STEP_PLAIN,
	STEP_IPV6,	/* on the target's second family */
	STEP_SUITE,
	STEP_WINDOWS,	/* a suite against krping-mw-peer */
};

struct step {
	const char *part;	/* its column in the summary */
	const char *name;	/* for a suite: the test, and the start of its cases' names */
	const char *options;
	enum step_kind kind;
};

#define PART_SPEED	"speed"

extern const struct step steps[];

/* windows.c */
struct owner {
	pid_t pid;
	unsigned int port;
	FILE *output;
};

char *owner_start(struct owner *owner, const char *address);
int owner_stop(struct owner *owner);

/* report.c: an entry is one case on one target. */
enum standing {
	PASSED,
	FAILED,
	KNOWN,		/* failed, and --expect lists it */
	SKIPPED,
	STANDINGS,
};

struct entry {
	char *target, *name;
	const struct step *step;	/* NULL if it comes from a file */
	struct json_object *record;
	char *repeat;			/* a shell command; a suite's ends in its case's name */
	enum standing standing;
	const char *excuse;		/* why it is known, or "" */
};

struct expectation {
	const char *path;
	unsigned int line;
	char *device, *kernel, *test, *pattern, *reason;
	char *errnos;			/* with commas between; NULL for all but wrong data */
	char *unnamed;			/* an errno that a case failed with, and is not excused */
	bool applied;			/* a case has run on its device and kernel */
	bool passed, failed, skipped;
};

struct report {
	struct entry *entries;
	size_t count;
	unsigned int tally[STANDINGS];
	struct expectation *expectations;
	size_t nr_expectations;
	bool cut_short;			/* stopped before all cases had run */
	char *command;			/* the check for a shell, less its devices and cases */
};

static inline const struct entry *end_of(const struct report *report)
{
	return report->entries + report->count;
}

struct entry *report_add(struct report *report, const char *target, const char *name,
			 struct json_object *record);
bool report_ran(const struct report *report);
int report_status(const struct report *report);
void report_drop_entries(struct report *report);
void report_free(struct report *report);

/* expect.c */
void expect_read(struct report *report, const struct values *paths);
const char *expect_excuse(struct report *report, const struct entry *entry);
void expect_tell_stale(const struct report *report, bool complete);
void expect_free(struct report *report);

/* groups.c */
unsigned int groups_print(const struct report *report);
void groups_print_brief(const struct report *report);

/* summary.c and ci.c */
void print_summary(const struct report *report);
void ci_begin(enum format format, const struct report *report);
void ci_entry(enum format format, const struct entry *entry, size_t number);
void ci_end(enum format format, const struct report *report);
void print_tap(const struct report *report);
void print_junit(const struct report *report);

#endif
