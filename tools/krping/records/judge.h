/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_JUDGE_H
#define KRPING_CLI_JUDGE_H

#include "tools/krping/records/verdicts.h"

struct judge {
	const struct digest *digest;
	double threshold;
	void (*emit)(void *context, const struct row *row);
	void *context;
};

void judge_pair(const struct judge *judge, const struct pair *pair);

#endif
