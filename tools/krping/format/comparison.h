/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_COMPARISON_H
#define KRPING_CLI_COMPARISON_H

#include "tools/krping/format/change.h"
#include "tools/krping/format/output.h"

struct comparison {
	struct digest digest;
	struct pairs pairs;
	double threshold;
	struct change_view view;

	/* From comparison_tally(). */
	unsigned int tally[FINDINGS];	/* each measurement, under its worst finding */
	bool compared;			/* one has run in both files */
};

void comparison_tally(struct comparison *c);
void comparison_text(struct comparison *c);
void comparison_json(struct comparison *c, int status);
void comparison_junit(struct comparison *c, const char *command);

#endif
