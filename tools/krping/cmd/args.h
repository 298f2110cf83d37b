/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the command line gives a subcommand. */
#ifndef KRPING_CLI_ARGS_H
#define KRPING_CLI_ARGS_H

#include "tools/krping/format/output.h"

/* The values of an option that may be repeated. */
struct values {
	const char **all;
	size_t count;
};

struct args {
	enum format format;
	const char *peer, *output, *title, *bundle;
	const char *hostfile, *rsh, *krping, *pattern;
	struct values expect, only, hosts, devices;
	unsigned int port, repeat;
	u64 seed, timeout_ms;
	double threshold;
	bool allow_missing, list, fail_fast, has_seed, has_threshold, gbit, sudo;
	char **words;
	int nr_words;
};

#endif
