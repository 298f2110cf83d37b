/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_COMMAND_H
#define KRPING_CLI_COMMAND_H

#include "krping.h"
#include "tools/krping/host/host.h"
#include "tools/krping/records/record.h"

struct outcome {
	int err;			/* the write's errno */
	char why[2 * KRPING_LINE_LEN];	/* and the module's words for it */
	bool refused;
	unsigned long long dropped;	/* records that were gone before we could read them */
	unsigned int records;
};

struct sink {
	void (*take)(void *context, struct json_object *record);
	void *context;
	const char *label;		/* for the progress line */
	const bool *enough;		/* if not NULL: once take() sets it, the run is stopped */
};

struct outcome host_send(const struct host *host, const char *text, const struct sink *sink);
void host_stop(const struct host *host, const char *name);

#endif
