/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CASES_H
#define KRPING_CLI_CASES_H

#include "tools/krping/cmd/args.h"

struct values cases_prefixes(const struct values *only);
void cases_list(const struct values *prefixes, enum format format);

#endif
