/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CHECKER_H
#define KRPING_CLI_CHECKER_H

#include "tools/krping/cmd/args.h"
#include "tools/krping/cmd/bundle.h"

/* What lasts for a whole check. */
struct check {
	const struct host *host;
	const struct args *args;
	struct values prefixes;		/* of --only; none starts with another */
	char *peer;			/* numeric */
	unsigned int peer_port;		/* or 0 */
	struct report report;
	struct output out;
	struct bundle *bundle;		/* or NULL */
};

void check_port(struct check *check, const struct port *port, u64 seed);

#endif
