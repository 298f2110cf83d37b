/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts of "krping plot". A series is an object with each curve's records under its label. */
#ifndef KRPING_CLI_PLOT_H
#define KRPING_CLI_PLOT_H

#include "tools/krping/cli.h"

struct json_object *series_form(char * const *paths, int count);
void script_write(FILE *out, struct json_object *series, bool png, const char *title);

#endif
