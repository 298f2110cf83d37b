/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What lasts for a whole "krping cluster". */
#ifndef KRPING_CLI_CLUSTER_STATE_H
#define KRPING_CLI_CLUSTER_STATE_H

#include "tools/krping/cluster/fleet.h"
#include "tools/krping/cluster/schedule.h"

#define NO_HOST	U32_MAX

/* What a command's speed is judged by. */
enum measure {
	MEASURE_NOTHING,
	MEASURE_BYTES,
	MEASURE_RATE,
	MEASURE_LATENCY,
};

/* Which way a command's data goes, as its client sees it. */
enum flow {
	FLOW_BOTH,
	FLOW_OUT,
	FLOW_IN,
};

struct command {
	char *text;		/* the client's options, less the addresses */
	char *server;		/* those of them that a server sets for itself */
	char *test;
	enum measure measure;
	enum flow flow;
	double quiet;		/* seconds for which it may rightly show no progress */
};

enum cell_state {
	UNTESTED,
	SOUND,
	SUSPECT,
};

/* One command from one client to one server. */
struct cell {
	float score;		/* log(speed); -INFINITY if it failed, NAN if it has none */
	u16 why;		/* of its failure, in @cluster->failures */
	u8 state;
	bool failed : 1;	/* in any run */
	bool wrong_data : 1;
};

/* A host's port on a rail. Its facts are NULL if the host has none there. */
struct end {
	struct json_object *facts;
	const char *name, *address;
	double mtu;
	bool tested, blamed;
	u32 dead_ends;		/* partners that it could not reach; NO_HOST once it reached one */
};

/* Ports that should reach each other and be alike, at most one of each host. */
struct rail {
	struct end *ends;	/* by host */
	u32 count;		/* of ports */
	struct cell *cells;	/* by command, client and server */
	bool *explained;	/* by client and server: a finding covers this pair */
};

struct cluster {
	struct fleet fleet;
	struct pattern pattern;
	struct command *commands;
	size_t nr_commands;
	const char * const *devices;	/* patterns; with none, all */
	size_t nr_devices;
	unsigned int port;
	double threshold;		/* the share of its speed that a pair may lack */
	bool prints_records, gbit;
	char *flags, *words;		/* for a shell: what goes before and after --hosts */

	struct rail *rails;
	size_t nr_rails;
	struct strtab failures;		/* each is "ERRNO: REASON" */
	struct culprit *findings;
	size_t nr_findings;
	char *refusal;			/* every host has refused a command */
	const struct node *refuser;	/* the client of a round's only pair has */
	char *progress;
	unsigned long long rounds, pairs, retests, cleared;
};

static inline const char *name_of(const struct cluster *cluster, u32 host)
{
	return cluster->fleet.nodes[host].name;
}

static inline bool is_present(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	return rail->ends[host].facts && !cluster->fleet.nodes[host].loss;
}

static inline struct cell *cells_of(const struct cluster *cluster, const struct rail *rail,
				    const struct command *command)
{
	size_t hosts = cluster->fleet.count;

	return rail->cells + (command - cluster->commands) * hosts * hosts;
}

static inline struct cell *cell_of(const struct cluster *cluster, const struct rail *rail,
				   const struct command *command, struct route route)
{
	size_t hosts = cluster->fleet.count;

	return cells_of(cluster, rail, command) + route.client * hosts + route.server;
}

static inline bool cluster_stopped(const struct cluster *cluster)
{
	return cluster->refusal || fleet_stopped(&cluster->fleet);
}

#endif
