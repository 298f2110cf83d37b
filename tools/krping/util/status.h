/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The exit status. */
#ifndef KRPING_CLI_STATUS_H
#define KRPING_CLI_STATUS_H

#include <err.h>
#include <errno.h>

enum {
	EXIT_PASS	= 0,
	EXIT_FAIL	= 1,
	EXIT_USAGE	= 2,	/* also whatever keeps the command from doing its work */
	EXIT_SKIP	= 4,	/* as in kselftest */
};

#endif
