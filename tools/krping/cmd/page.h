/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CMD_PAGE_H
#define KRPING_CLI_CMD_PAGE_H

#include "tools/krping/cmd/args.h"

extern const char help_page[];
int page_main(const struct args *args);

#endif
