/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_PROGRESS_H
#define KRPING_CLI_PROGRESS_H

void progress_begin(const char *text);
void progress_show(unsigned int records);
void progress_hide(void);

#endif
