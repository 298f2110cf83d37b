/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_CUTS_H
#define KRPING_CLI_CUTS_H

#include "tools/krping/cluster/survey.h"

enum side_role {
	AS_CLIENT,
	AS_SERVER,
	ROLES,
};

struct share {
	u32 suspect, tested;
};

/* A host or a group whose pairs with the other hosts are mostly suspect. */
struct cut {
	enum side_role role;	/* that its hosts have in those pairs */
	bool *inside;		/* by host */
	u32 *hosts, count;
	struct share shares[ROLES];
	bool (*tried)[ROLES];	/* by host: it is not to be put forward again */
};

static inline bool mostly(struct share share)
{
	return 2 * share.suspect > share.tested;
}

void cut_init(struct cut *cut, u32 hosts);
void cut_of_host(const struct survey *survey, struct cut *cut, u32 host, enum side_role role);
bool cut_next(const struct survey *survey, struct cut *cut);
void cut_free(struct cut *cut);

#endif
