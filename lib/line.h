/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_LIB_LINE_H
#define KRPING_LIB_LINE_H

#include <linux/types.h>

/* What is left of a command's line. */
struct krping_line {
	char *rest;
	bool by_blanks;		/* the last item ended at a blank, not at a comma */
};

char *krping_line_next(struct krping_line *line);
char *krping_trim(char *s);
void krping_fold(char *s);

#endif
