/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_REPORT_H
#define KRPING_CLI_REPORT_H

#include "tools/krping/records/expect.h"
#include "tools/krping/records/steps.h"

enum status {
	PASSED,
	FAILED,
	KNOWN,		/* failed, and --expect lists it */
	SKIPPED,
	STATUSES,
};

/* One case on one port. */
struct entry {
	char *port, *name;
	const struct step *step;	/* NULL if it comes from a file */
	struct json_object *record;
	char *repeat;			/* a shell command; a suite's ends in its case's name */
	enum status status;
	const char *known_why;		/* the reason from --expect, or "" */
};

struct report {
	struct entry *entries;
	size_t count;
	unsigned int tally[STATUSES];
	struct expectations expected;
	bool cut_short;			/* stopped before all cases had run */
	char *command;			/* the check for a shell, less its devices and cases */
};

static inline const struct entry *end_of(const struct report *report)
{
	return report->entries + report->count;
}

struct entry *report_add(struct report *report, const char *port, const char *name,
			 struct json_object *record);
bool report_ran(const struct report *report);
int report_status(const struct report *report);
void report_drop_entries(struct report *report);
void report_free(struct report *report);

#endif
