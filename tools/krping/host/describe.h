/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_DESCRIBE_H
#define KRPING_CLI_DESCRIBE_H

#include "tools/krping/host/host.h"
#include "tools/krping/records/record.h"

struct json_object *host_describe(const struct host *host);

#endif
