/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_GNUPLOT_H
#define KRPING_CLI_GNUPLOT_H

#include "tools/krping/records/series.h"

void gnuplot_write(FILE *out, const struct series *series, bool png, const char *title);

#endif
