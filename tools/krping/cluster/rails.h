/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_RAILS_H
#define KRPING_CLI_RAILS_H

#include "tools/krping/cluster/cluster.h"

struct json_object *element(struct json_object *object, const char *key, size_t index);
bool port_is_chosen(const struct cluster *cluster, struct json_object *port);
bool port_is_usable(const struct cluster *cluster, struct json_object *port);
void rails_form(struct cluster *cluster);
void rails_free(struct cluster *cluster);

#endif
