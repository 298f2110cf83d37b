/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CLI_DIGEST_H
#define KRPING_CLI_DIGEST_H

#include "tools/krping/records/sample.h"
#include "tools/krping/util/pool.h"

enum side {
	OLD,
	NEW,
	SIDES,
};

/* Which of its figures tell how fast a test is. */
enum pace {
	BY_BANDWIDTH,
	BY_RATE,
	BY_LATENCY,
	BY_NOTHING,
};

/* What is kept of a record. Each string is a number in the pool, where 0 is "". */
struct result {
	u32 family;
	u32 kin;		/* its test at any size, as a number in @kins; 0 for a case */
	u32 what, device, name, settings, hosts, error, reason;
	u8 side, verdict, pace;
	float figures[FIGURES];
};

struct digest {
	struct pool pool, kins;
	u32 (*passes)[SIDES];	/* of each kin */
	struct result *results;
	size_t count;
	enum side side;		/* that is being read */
	bool torn;
};

static inline const char *text_at(const struct digest *digest, u32 number)
{
	return digest->pool.texts[number];
}

void digest_read(struct digest *digest, char * const paths[SIDES]);
void digest_free(struct digest *digest);

#endif
