/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_FACTS_H
#define KRPING_CLI_FACTS_H

#include "tools/krping/host/devices.h"

void host_write_versions(const struct host *host, const struct ports *ports,
			 const struct strtab *drivers, FILE *out);
void host_write_attributes(const struct host *host, const struct ports *ports, FILE *out);

#endif
