/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_KMSG_H
#define KRPING_CLI_KMSG_H

#include "tools/krping/host/host.h"
#include "tools/krping/util/alloc.h"

int kmsg_open(const struct host *host);
void kmsg_copy(int fd, FILE *out);

#endif
