/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PROGRESS_H
#define KRPING_CLI_PROGRESS_H

#include "tools/krping/host/host.h"

double now(void);
void progress_begin(const char *text);
void progress_show(const struct host *host, unsigned int records);
void progress_say(const char *text);
void progress_hide(void);

#endif
