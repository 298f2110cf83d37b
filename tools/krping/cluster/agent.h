/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_AGENT_H
#define KRPING_CLI_AGENT_H

#include "tools/krping/host/host.h"

int agent_serve(const struct host *host);

#endif
