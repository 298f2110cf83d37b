/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What modes/explore/ does in the kernel, done for both ends on the simulated devices. */
#ifndef KRPING_UNIT_SIM_HOST_H
#define KRPING_UNIT_SIM_HOST_H

#include "device.h"

struct sim_host {
	struct explore_model *m;
	struct sim_device *dev;
	struct explore_memory memory;
	u32 keys[EXPLORE_KEYS + 1];	/* as last posted */
	u32 nr_mrs;
	bool excused[EXPLORE_CQS];
};

void sim_register_bases(struct sim_host *host);
void sim_post(struct sim_host *host, struct explore_request *req);

/* Returns NULL if @program cannot run; or the leading finding, whose rule is 0 for a pass. */
const struct explore_finding *sim_run(const struct explore_terms *terms,
				      const struct explore_program *program, enum sim_bug bug,
				      u32 rarity);

#endif
