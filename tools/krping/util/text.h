/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_TEXT_H
#define KRPING_CLI_TEXT_H

#include "tools/krping/util/alloc.h"

#define BOM		"\xef\xbb\xbf"
#define MIB		1048576.0
#define GBIT		1.25e8		/* in bytes */
#define SCREEN_WIDTH	80

static inline double bandwidth_unit(bool gbit)
{
	return gbit ? GBIT : MIB;
}

static inline const char *bandwidth_name(bool gbit)
{
	return gbit ? "Gbit/s" : "MiB/s";
}

__printf(1, 2) char *text_new(const char *fmt, ...);
__printf(3, 4) void text_add(char **text, const char *separator, const char *fmt, ...);
char *text_size(double bytes);
char *text_number(double value);
char *text_time(double ns);
char *text_for_shell(const char *word);
size_t utf8_len(char *text, size_t len);
char *text_plain(const char *text);
int text_width(const char *text);
bool starts_with(const char *text, const char *prefix);
size_t index_in(const char * const *list, const char *name);
bool among(const char *word, const char * const *list);
__printf(1, 2) unsigned int print_line(const char *fmt, ...);

#endif
