/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_DEBUG_COMMON_H
#define KRPING_DEBUG_COMMON_H

#include <err.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/kernel.h>

#define COMMANDS	"/proc/krping"
#define RESULTS		"/proc/krping_results"
#define PROBE		"/sys/kernel/debug/krping_probe/"
#define OLD_PEER	"build/selftests/old_peer"
#define LINE_LEN	2048

/* Longer than a run's timeout=, so what outlasts it has hung. */
#define HANG_SECONDS	120
#define TIMEOUT		"timeout=60s"

struct device {
	const char *name, *type, *netdev, *addr;
};

extern const struct device devices[2];

/* Polls until @condition holds, and returns whether it came to. */
#define eventually(condition)						\
({									\
	double __end = now() + HANG_SECONDS;				\
	unsigned int __us = 1000;					\
	bool __holds;							\
									\
	while (!(__holds = (condition)) && now() < __end)		\
		usleep(__us += __us < 100000 ? __us / 2 : 0);		\
	__holds;							\
})

double now(void);
const char *verdict_name(int error);
const char *slurp(const char *path);
const char *read_log(void);
void poke(const char *path, const char *text);
__printf(1, 2) int command(const char *fmt, ...);
__printf(1, 2) pid_t spawn(const char *fmt, ...);
int reap(pid_t pid);

int load_module(void);
void unload_module(void);
void note_idle(const char * const *names);
void check_idle(void);

__printf(1, 2) void complain(const char *fmt, ...);
__printf(1, 2) void bail_out(const char *fmt, ...);
__printf(1, 2) void end_case(const char *fmt, ...);
int end_cases(void);

extern unsigned int complaints;

#endif
