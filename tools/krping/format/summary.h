/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_SUMMARY_H
#define KRPING_CLI_SUMMARY_H

#include "tools/krping/records/report.h"

void print_summary(const struct report *report);

#endif
