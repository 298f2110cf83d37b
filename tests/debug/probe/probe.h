/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_PROBE_H
#define KRPING_PROBE_H

#include <linux/module.h>

/* What the module can create, and must give back. */
enum probe_object {
	PROBE_MEMORY,
	PROBE_VMAP,
	PROBE_DMA_MAP,
	PROBE_THREAD,
	PROBE_WORKQUEUE,
	PROBE_PROC_FILE,
	PROBE_IB_CLIENT,
	PROBE_PD,
	PROBE_CQ,
	PROBE_QP,
	PROBE_SRQ,
	PROBE_MR,
	PROBE_AH,
	PROBE_ATTACHMENT,
	PROBE_OBJECTS,
};

/* Nothing else in a guest returns this, so a reason that names it is about our failure. */
#define PROBE_ERRNO	ENOANO

bool probe_fails(struct module *mod, const char *call, unsigned int hits, unsigned int depth);
void probe_count(enum probe_object object, int change);

#endif
