/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_REPORT_H
#define KRPING_CLI_REPORT_H

#include "tools/krping/records/expect.h"
#include "tools/krping/records/steps.h"
#include "tools/krping/util/strtab.h"

#define FAILED_FAST	"stopped at the first failure; the rest did not run"

enum status {
	PASSED,
	FAILED,
	KNOWN,		/* failed, and --expect lists it */
	SKIPPED,
	STATUSES,
};

/* One case on one port. Of its repeats it keeps the first of the worst. */
struct entry {
	char *port, *name;
	const struct step *step;	/* NULL if it comes from a file */
	struct json_object *record;
	char *repeat;			/* a shell command; a suite's ends in its case's name */
	enum status status;
	const char *known_why;		/* the reason from --expect, or "" */
	u64 seed;
	unsigned int runs, failures;	/* its repeats that were not skipped, and that failed */
};

struct report {
	struct entry *entries;
	size_t count;
	unsigned int tally[STATUSES];
	struct expectations expected;
	bool cut_short;			/* stopped before all cases had run */
	bool failed_fast;		/* and that for --fail-fast */

	/* Only for a check. */
	bool gbit;			/* its speeds are shown in Gbit/s */
	struct strtab keys;		/* of the entries, in their order */
	u64 seed;			/* of the first repeat */
	unsigned int repeats, begun;	/* that were asked for, and that have begun */
	char *command;			/* the check for a shell, less its devices and cases */
};

static inline const struct entry *end_of(const struct report *report)
{
	return report->entries + report->count;
}

struct entry *report_add(struct report *report, const char *port, const char *name,
			 struct json_object *record);
void report_fold(struct report *report, const char *key);
char *report_command(const struct report *report, const char *port, u64 seed, const char *only);
bool report_ran(const struct report *report);
int report_status(const struct report *report);
void report_drop_entries(struct report *report);
void report_free(struct report *report);

#endif
