/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_SESSION_RUN_H
#define KRPING_CORE_SESSION_RUN_H

#include "core/session/state.h"

void krping_run_main(struct krping_run *run);
void krping_run_show(struct krping_run *run, struct seq_file *m, unsigned int *line);

#endif
