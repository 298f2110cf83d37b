/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PAGE_HOSTS_H
#define KRPING_CLI_PAGE_HOSTS_H

#include "tools/krping/page/html.h"
#include "tools/krping/util/strtab.h"

/* The ports of a cluster, sorted into kinds that agree in all but their address. */
struct port_kinds {
	struct strtab keys;
	struct port_kind *all;
};

void port_kinds_take(struct port_kinds *kinds, struct json_object *inventory);
void port_kinds_write(FILE *out, struct port_kinds *kinds);
void port_kinds_free(struct port_kinds *kinds);
void host_list_write(FILE *out, const struct strtab *hosts);

#endif
