/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_BUNDLE_H
#define KRPING_CLI_BUNDLE_H

#include "tools/krping/host/devices.h"
#include "tools/krping/records/report.h"

struct bundle;

struct bundle *bundle_begin(const char *path, const struct host *host, const struct ports *ports);
void bundle_record(struct bundle *bundle, struct json_object *record);
bool bundle_end(struct bundle *bundle, const struct report *report, const char *command);

#endif
