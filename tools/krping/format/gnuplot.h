/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_GNUPLOT_H
#define KRPING_CLI_GNUPLOT_H

#include "tools/krping/format/picture.h"

void gnuplot_write(FILE *out, const struct picture *picture, bool png, const char *title);

#endif
