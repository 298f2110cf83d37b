// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Making sure that the module is there, and that we may use it. */
#include <unistd.h>

#include "tools/krping/host/host.h"
#include "tools/krping/util/child.h"
#include "tools/krping/util/text.h"

#define RESULTS_FILE	"/proc/krping_results"
#define MODULE	"rdma_krping"

/* The path of @name in this program's directory, or NULL if it is not there. */
char *beside_us(const char *name)
{
	char *self = realpath("/proc/self/exe", NULL), *path;

	if (!self)
		return NULL;
	path = text_new("%.*s/%s", (int)(strrchr(self, '/') - self), self, name);
	free(self);
	if (!access(path, F_OK))
		return path;
	free(path);
	return NULL;
}

static bool succeeds(const char * const *argv)
{
	return !child_wait(child_start(argv, -1, STDERR_FILENO, -1));
}

bool module_probe(const char *name)
{
	return succeeds((const char *[]){ "modprobe", "-q", name, NULL });
}

/* In a checkout, the module that was built with us is the one that is meant. */
static void load(void)
{
	const char *named = getenv("KRPING_KO");
	char *file = named && *named ? must(strdup(named)) : beside_us(MODULE ".ko");

	if (file) {
		module_probe("rdma_cm");
		succeeds((const char *[]){ "insmod", file, NULL });
	} else {
		succeeds((const char *[]){ "modprobe", MODULE, NULL });
	}
	free(file);
}

/* Ends the program with advice if it cannot be had. */
void module_need(void)
{
	if (!geteuid() && access(CONTROL_FILE, F_OK))
		load();
	if (geteuid() && (eaccess(CONTROL_FILE, W_OK) || eaccess(RESULTS_FILE, R_OK)))
		errx(EXIT_USAGE, "only root can run tests; try sudo");
	/* Not the loader's status: another krping may have been quicker. */
	if (access(CONTROL_FILE, F_OK))
		errx(EXIT_USAGE, "cannot load %s; build it for this kernel with %s", MODULE,
		     "\"make && make install\", or install krping-dkms and the kernel's headers");
	if (access(RESULTS_FILE, F_OK))
		errx(EXIT_USAGE, "there is no %s, so the old krping is loaded; \"rmmod %s\" first",
		     RESULTS_FILE, MODULE);
}
