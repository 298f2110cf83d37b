/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_MAPS_H
#define KRPING_CLI_PAGE_MAPS_H

#include "tools/krping/page/pairs.h"

void maps_write_failures(FILE *out, const struct heat *heat, bool names_files);
void maps_write(FILE *out, const struct heat *heat, bool names_files);
void maps_write_data(FILE *out, const struct heat *heat, bool names_files);

#endif
