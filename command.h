/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_COMMAND_H
#define KRPING_COMMAND_H

#include "core/session/runs.h"

int krping_commands_run(const char *text, size_t len, struct krping_writer *writer, bool wait,
			struct seq_buf *answer);
__printf(3, 4) int krping_refuse(struct seq_buf *answer, int err, const char *fmt, ...);

#endif
