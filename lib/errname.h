/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_ERRNAME_H
#define KRPING_LIB_ERRNAME_H

const char *krping_errname(int err);
const char *krping_verdict_errname(int err);
int krping_errno(const char *name);

#endif
