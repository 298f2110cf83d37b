// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A host's module: making sure that we may use it, and reading its live counters. */
#include <unistd.h>

#include "tools/krping/host/host.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/text.h"

#define MODULE	"rdma_krping"

const struct host local_host = {
	.control_file	= "/proc/krping",
	.results_file	= "/proc/krping_results",
	.rdma_cm_file	= "/dev/infiniband/rdma_cm",
	.devices_dir	= "/sys/class/infiniband/",
	.interfaces_dir	= "/sys/class/net/",
	.modules_dir	= "/sys/module/",
	.log_file	= "/dev/kmsg",
	.taint_file	= "/proc/sys/kernel/tainted",
};

/* The path of @name in this program's directory, or NULL if it is not there. */
char *path_beside_us(const char *name)
{
	__autofree char *self = realpath("/proc/self/exe", NULL);
	char *path;

	if (!self)
		return NULL;
	path = text_new("%.*s/%s", (int)(strrchr(self, '/') - self), self, name);
	if (!access(path, F_OK))
		return path;
	free(path);
	return NULL;
}

static void run_program(const char * const *argv)
{
	child_wait(child_start(argv, -1, STDERR_FILENO, -1));
}

void modprobe(const char *name)
{
	run_program((const char *[]){ "modprobe", "-q", name, NULL });
}

/* In a checkout, the module that was built with us is the one that is meant. */
static void load(void)
{
	__autofree char *beside = path_beside_us(MODULE ".ko");
	const char *named = getenv("KRPING_KO");
	const char *file = named && *named ? named : beside;

	if (file) {
		modprobe("rdma_cm");
		run_program((const char *[]){ "insmod", file, NULL });
	} else {
		run_program((const char *[]){ "modprobe", MODULE, NULL });
	}
}

/* Ends the program with advice if it cannot be had. */
void host_need_module(const struct host *host)
{
	if (!geteuid() && access(host->control_file, F_OK))
		load();
	if (geteuid() && (eaccess(host->control_file, W_OK) ||
			  eaccess(host->results_file, R_OK)))
		errx(EXIT_USAGE, "only root can run tests; try sudo");
	/* Not the loader's status: another krping may have been quicker. */
	if (access(host->control_file, F_OK))
		errx(EXIT_USAGE, "cannot load %s; build it for this kernel with %s", MODULE,
		     "\"make && make install\", or install krping-dkms and the kernel's headers");
	if (access(host->results_file, F_OK))
		errx(EXIT_USAGE, "there is no %s, so the old krping is loaded; \"rmmod %s\" first",
		     host->results_file, MODULE);
}

/* The module's lines do not say whose they are, so this is all that the host posts. */
struct counters host_read_counters(const struct host *host)
{
	struct counters counters = {};
	FILE *file = fopen(host->control_file, "re");
	unsigned long long n[6];
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%*s %llu %llu %*u %*u %llu %llu %llu %llu",
			   &n[0], &n[1], &n[2], &n[3], &n[4], &n[5]) != ARRAY_SIZE(n)) {
			counters.listeners++;
			continue;
		}
		counters.connections++;
		counters.bytes += n[0] + n[2] + n[4];
		counters.msgs += n[1] + n[3] + n[5];
	}
	if (file)
		fclose(file);
	return counters;
}
