/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_MW_PEER_H
#define KRPING_CLI_MW_PEER_H

#include "tools/krping/host/host.h"
#include "tools/krping/util/file.h"

struct owner {
	pid_t pid;
	unsigned int port;
	FILE *output;
};

int owner_stop(struct owner *owner);
char *host_start_mw_peer(const struct host *host, struct owner *owner, const char *address);

#endif
