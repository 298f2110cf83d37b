/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CHECK_H
#define KRPING_CLI_CHECK_H

#include "tools/krping/cmd/args.h"

extern const char help_check[];
int check_main(const struct args *args);

#endif
