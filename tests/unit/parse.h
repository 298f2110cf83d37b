/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_UNIT_PARSE_H
#define KRPING_UNIT_PARSE_H

#include "krping.h"
#include "unit.h"

struct krping_opts *accepted(const char *line);
char *refusal(const char *line);
char *formatted(const struct krping_opts *opts, enum krping_opt_group group);
void check_same(const char *line, const char *clean);

#endif
