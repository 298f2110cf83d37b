/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_BUDGET_H
#define KRPING_CORE_TASK_BUDGET_H

#include "core/task/worker.h"

extern unsigned int krping_max_memory_mb;

u64 krping_memory_most(void);
int krping_check_memory(struct krping_worker *w, u64 bytes);
int krping_take_memory(struct krping_worker *w, u64 bytes);
void krping_memory_settle(struct krping_worker *w);
void krping_return_memory(u64 bytes);

#endif
