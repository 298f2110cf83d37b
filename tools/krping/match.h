/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts of "krping compare". */
#ifndef KRPING_CLI_MATCH_H
#define KRPING_CLI_MATCH_H

#include "tools/krping/cli.h"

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

/* digest.c: what is kept of a record. Each string is a number in the pool, where 0 is "". */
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

/* match.c: the repeats of one measurement in one file, ordered by their hosts. */
struct repeats {
	const struct result *first;
	size_t count;
};

/* A side that lacks the measurement has no repeats. */
struct pair {
	struct repeats sides[SIDES];
	u32 keys;		/* the settings that tell it from others of its family */
	bool by_device, by_name;
};

struct pairs {
	struct pair *all;
	size_t count;
};

struct pairs pairs_match(struct digest *digest);
char *pair_label(const struct digest *digest, const struct pair *pair);
char *pair_changes(const struct digest *digest, const struct pair *pair);

/* judge.c. A measurement counts under the first of these that applies to it. */
enum finding {
	WRONG_DATA,
	NEW_FAILURE,
	OTHER_FAILURE,
	FAILS_MORE,
	SLOWER,
	LOSES_MORE,
	MISSING,
	NOT_RUN,
	FIXED,
	STILL_FAILS,
	FASTER,
	SAME,
	NOW_RUNS,
	ONLY_OLD,
	ONLY_NEW,
	NEVER_RAN,
	FINDINGS,
};

/* A row is about the verdicts, unless it has a @figure. */
struct row {
	enum finding finding;
	u32 hosts;			/* if it is about those alone */
	struct repeats sides[SIDES];
	const struct result *failure;	/* the one that is new */
	enum figure figure;		/* FIGURES for none */
	struct sample samples[SIDES];
	const char *aspect;		/* such as "p99", or NULL */
};

struct judge {
	const struct digest *digest;
	double threshold;
	void (*tell)(void *context, const struct row *row);
	void *context;
};

size_t repeats_with(const struct repeats *repeats, enum krping_verdict verdict);
void judge_pair(const struct judge *judge, const struct pair *pair);

/* verdicts.c */
void judge_verdicts(const struct judge *judge, struct row *row);

#endif
