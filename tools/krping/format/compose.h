/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_COMPOSE_H
#define KRPING_CLI_COMPOSE_H

#include "tools/krping/format/picture.h"
#include "tools/krping/records/series.h"

void picture_compose(struct picture *picture, const struct series *series, char * const *paths,
		     int nr_paths, bool gbit);

#endif
