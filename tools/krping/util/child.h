/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CHILD_H
#define KRPING_CLI_CHILD_H

#include "tools/krping/util/alloc.h"

#define CHILD_NOT_FOUND	127

void signals_catch(void);
int stop_signal(void);
void signals_pass_to(pid_t pid);
void signals_finish(void);
pid_t child_fork(void);
pid_t child_start(const char * const *argv, int in, int out, int errors);
int child_wait(pid_t pid);

#endif
