// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The first pass: every round of the pattern, on one rail after another. */
#include <math.h>

#include "tools/krping/cluster/rounds.h"
#include "tools/krping/cluster/trials.h"
#include "tools/krping/host/progress.h"

/*
 * A port that has reached none of this many partners is left out, since each further round
 * would wait for its timeout. Were just half of them out of reach, the odds are one in a million.
 */
#define MOST_DEAD_ENDS	20

struct pass {
	struct cluster *cluster;
	struct rail *rail;
	struct route *routes;
	struct trial *trials;
	unsigned long long planned;
	double began;
};

static void show_round(struct pass *pass)
{
	struct cluster *cluster = pass->cluster;
	unsigned long long done = cluster->rounds, all = max(pass->planned, done + 1);
	unsigned int left = done ? (now() - pass->began) / done * (all - done) + 1 : 0;

	free(cluster->progress);
	cluster->progress = text_new("round %llu of %llu", done + 1, all);
	if (done)
		text_add(&cluster->progress, ", ", "%u:%02u left", left / 60, left % 60);
	if (cluster->fleet.lost)
		text_add(&cluster->progress, ", ", "%u of %u hosts lost", cluster->fleet.lost,
			 cluster->fleet.count);
}

static bool takes_part(const struct pass *pass, u32 host)
{
	u32 dead_ends = pass->rail->ends[host].dead_ends;

	return is_present(pass->cluster, pass->rail, host) &&
	       (dead_ends < 2 * MOST_DEAD_ENDS || dead_ends == NO_HOST ||
		pass->cluster->pattern.kind == PATTERN_INCAST);
}

static void note_end(struct end *end, const struct trial *trial)
{
	end->tested = true;
	if (!trial->unreachable)
		end->dead_ends = NO_HOST;
	else if (end->dead_ends != NO_HOST)
		end->dead_ends++;
}

/* Keeps the figures. Returns how many trials remain: a pair that cannot connect is left at that. */
static u32 note_trials(struct pass *pass, const struct command *command, u32 count)
{
	struct cluster *cluster = pass->cluster;
	struct cell *cell;
	u32 kept = 0;

	for (const struct trial *trial = pass->trials; trial < pass->trials + count; trial++) {
		if (!trial->valid)
			continue;
		cell = cell_of(cluster, pass->rail, command, trial->route);
		cluster->pairs += command == cluster->commands && !cell->state;
		cell->score = trial->score;
		cell->state = trial->score == -INFINITY ? SUSPECT : SOUND;
		note_end(&pass->rail->ends[trial->route.client], trial);
		note_end(&pass->rail->ends[trial->route.server], trial);
		if (!trial->unreachable)
			pass->trials[kept++] = *trial;
	}
	return kept;
}

/* All pairs run the same command at a time, so that no latency is measured under other load. */
static void run_direction(struct pass *pass, u32 nr_routes, bool back)
{
	struct cluster *cluster = pass->cluster;
	u32 count = 0;

	for (const struct route *route = pass->routes; route < pass->routes + nr_routes; route++)
		if (takes_part(pass, route->client) && takes_part(pass, route->server))
			pass->trials[count++].route =
				back ? (struct route){ route->server, route->client } : *route;
	for (size_t i = 0; i < cluster->nr_commands && count; i++) {
		/* The first command sorts out the clients that a barrier would wait for in vain. */
		bool barrier = i && cluster->pattern.kind == PATTERN_INCAST;

		trials_run(cluster, pass->rail, &cluster->commands[i], pass->trials, count,
			   barrier ? TRIALS_BARRIER : TRIALS_PLAIN);
		count = note_trials(pass, &cluster->commands[i], count);
	}
}

static void run_round(struct pass *pass, u32 nr_routes, bool both_ways)
{
	show_round(pass);
	run_direction(pass, nr_routes, false);
	if (both_ways)
		run_direction(pass, nr_routes, true);
	pass->cluster->rounds += !cluster_stopped(pass->cluster);
}

/* Pairs each port that the pattern has left out, or whose partners were lost, with another. */
static u32 pair_untested(struct pass *pass)
{
	u32 hosts = pass->cluster->fleet.count, count = 0, partner = 0;
	const struct end *ends = pass->rail->ends;
	u32 waiting = NO_HOST;

	for (u32 host = 0; host < hosts; host++) {
		if (!takes_part(pass, host) || ends[host].tested)
			continue;
		if (waiting != NO_HOST)
			pass->routes[count++] = (struct route){ waiting, host };
		waiting = waiting == NO_HOST ? host : NO_HOST;
	}
	while (partner < hosts && !(takes_part(pass, partner) && ends[partner].tested))
		partner++;
	if (waiting != NO_HOST && partner < hosts)
		pass->routes[count++] = (struct route){ waiting, partner };
	return count;
}

static void run_rail(struct pass *pass)
{
	struct cluster *cluster = pass->cluster;
	const struct pattern *pattern = &cluster->pattern;
	u32 *hosts = must(calloc(cluster->fleet.count, sizeof(*hosts)));
	u32 count = 0, nr_routes;

	for (u32 host = 0; host < cluster->fleet.count; host++)
		if (pass->rail->ends[host].facts)
			hosts[count++] = host;
	schedule_order(pattern, hosts, count);
	for (u32 round = 0; round < schedule_rounds(pattern, count); round++) {
		if (cluster_stopped(cluster))
			break;
		nr_routes = schedule_round(pattern, count, round, pass->routes);
		for (struct route *route = pass->routes; route < pass->routes + nr_routes; route++)
			*route = (struct route){ hosts[route->client], hosts[route->server] };
		run_round(pass, nr_routes, pattern->kind != PATTERN_INCAST);
	}
	/* Each of these tests a port or loses a host, so they come to an end. */
	while (!cluster_stopped(cluster) && (nr_routes = pair_untested(pass)))
		run_round(pass, nr_routes, true);
	free(hosts);
}

void rounds_run(struct cluster *cluster)
{
	struct pass pass = {
		.cluster = cluster,
		.routes = must(calloc(cluster->fleet.count, sizeof(*pass.routes))),
		.trials = must(calloc(cluster->fleet.count, sizeof(*pass.trials))),
		.began = now(),
	};
	size_t i;

	for (i = 0; i < cluster->nr_rails; i++)
		pass.planned += schedule_rounds(&cluster->pattern, cluster->rails[i].count);
	for (i = 0; i < cluster->nr_rails; i++) {
		pass.rail = &cluster->rails[i];
		run_rail(&pass);
	}
	free(pass.routes);
	free(pass.trials);
}
