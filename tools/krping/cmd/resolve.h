/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_RESOLVE_H
#define KRPING_CLI_RESOLVE_H

char *resolve_host(const char *host, int family);
char *resolve_command(const char *line);
unsigned int parse_port(const char *text);

#endif
