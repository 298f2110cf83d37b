/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CI_H
#define KRPING_CLI_CI_H

#include "tools/krping/format/output.h"
#include "tools/krping/records/report.h"

void ci_begin(enum format format, const struct report *report);
void ci_entry(enum format format, const struct entry *entry, size_t number);
void ci_end(enum format format, const struct report *report);
void ci_print(enum format format, const struct report *report);

#endif
