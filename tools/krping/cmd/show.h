/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SHOW_H
#define KRPING_CLI_SHOW_H

#include "tools/krping/cmd/args.h"

extern const char help_show[];
int show_main(const struct args *args);

#endif
