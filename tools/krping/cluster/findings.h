/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_FINDINGS_H
#define KRPING_CLI_FINDINGS_H

#include "tools/krping/cluster/cluster.h"

/* A finding: one cause, and the hosts that it lies in. */
struct culprit {
	const char *kind;
	const struct rail *rail;	/* NULL if it is about whole hosts */
	u32 *hosts, count;
	u32 *others, nr_others;		/* of a group: the hosts beyond the bad path */
	struct route sound;		/* hosts to compare with, or NO_HOST */
	char *reason;
	char error[16];			/* the errno's name, if a test failed */
	const char *direction;
	bool explains_speed;
	bool by_vote;			/* it shows only beside a majority of other hosts */

	struct strtab devices;
	unsigned int clauses;
};

#define NO_ROUTE	((struct route){ NO_HOST, NO_HOST })

void findings_add(struct cluster *cluster, const struct culprit *culprit);
void findings_drop_pairs(struct cluster *cluster, const struct rail *rail, u32 host);
void findings_of_losses(struct cluster *cluster);
bool finding_names(const struct culprit *culprit, u32 host);
char *names_text(const struct cluster *cluster, const u32 *hosts, u32 count);
struct json_object *record_new(void);
struct json_object *finding_record(const struct cluster *cluster, const struct culprit *culprit);
void findings_free(struct cluster *cluster);

#endif
