/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_DIGEST_H
#define KRPING_CLI_DIGEST_H

#include "tools/krping/records/sample.h"
#include "tools/krping/records/superseded.h"
#include "tools/krping/records/upgrades.h"

enum side {
	OLD,
	NEW,
	SIDES,
};

/* What is kept of a record. Each string is a number in @strings, where 0 is "". */
struct result {
	u32 family;
	u32 test;		/* at any size, as a number in @tests; 0 for a case */
	u32 what, device, name, settings, hosts, error, reason;
	u32 host, peer_host;	/* only for a cluster's pair */
	u32 ticket;		/* by which a retest supersedes it */
	u8 side, verdict, speed_kind;
	bool is_finding, is_retest;
	float metrics[METRICS];
};

struct digest {
	struct strtab strings, tests;
	u32 (*passes)[SIDES];	/* of each test */
	struct result *results;
	size_t count;
	struct strtab new_hosts;	/* that are in a pair of the new file */
	struct upgrades upgrades;
	struct superseded superseded;
	enum side side;		/* that is being read */
	bool torn;
};

static inline const char *text_at(const struct digest *digest, u32 number)
{
	return digest->strings.texts[number];
}

void digest_read(struct digest *digest, char * const paths[SIDES]);
void digest_free(struct digest *digest);

#endif
