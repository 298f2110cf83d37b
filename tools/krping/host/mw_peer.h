/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_MW_PEER_H
#define KRPING_CLI_MW_PEER_H

#include "tools/krping/host/host.h"
#include "tools/krping/util/alloc.h"

struct mw_peer {
	pid_t pid;
	unsigned int port;
	FILE *output;
};

int mw_peer_stop(struct mw_peer *mw_peer);
char *host_start_mw_peer(const struct host *host, struct mw_peer *mw_peer, const char *address);

#endif
