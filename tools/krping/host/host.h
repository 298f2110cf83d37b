/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_HOST_H
#define KRPING_CLI_HOST_H

#include "tools/krping/util/alloc.h"

#define CONTROL_FILE	"/proc/krping"

char *beside_us(const char *name);
bool module_probe(const char *name);
void module_need(void);

#endif
