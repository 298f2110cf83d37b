/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_COMPARE_H
#define KRPING_CLI_COMPARE_H

#include "tools/krping/cmd/args.h"

extern const char help_compare[];
int compare_main(const struct args *args);

#endif
