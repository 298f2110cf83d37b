/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A machine whose module the command drives. All of host/ works on one of these. */
#ifndef KRPING_CLI_HOST_H
#define KRPING_CLI_HOST_H

struct host {
	const char *control_file, *results_file, *rdma_cm_file;
	const char *devices_dir, *interfaces_dir, *modules_dir;
	const char *log_file, *taint_file;
};

/* What the host's connections have posted so far. */
struct counters {
	unsigned long long bytes, msgs;
	unsigned int connections, listeners;
};

extern const struct host local_host;
char *path_beside_us(const char *name);
void modprobe(const char *name);
void host_need_module(const struct host *host);
struct counters host_read_counters(const struct host *host);

#endif
