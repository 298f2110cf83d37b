// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* From suspect pairs to findings: first what explains many of them, then single pairs. */
#include <math.h>

#include "tools/krping/cluster/blame.h"
#include "tools/krping/cluster/explain.h"
#include "tools/krping/cluster/findings.h"
#include "tools/krping/records/sample.h"

/* The worst pairs come first, so when this many in a row are cleared, the rest are too. */
#define PATIENCE	16
#define MOST_PAIRS	32
/* A host that is in this many bad pairs is their cause. */
#define PAIRS_OF_A_HOST	3

static void show_retest(const struct survey *survey, const u32 *hosts, u32 count)
{
	__autofree char *names = names_text(survey->cluster, hosts, count);
	struct cluster *cluster = survey->cluster;

	free(cluster->progress);
	cluster->progress = text_new("retesting %s%s%.50s", survey->command->test,
				     count ? " on " : "", names);
}

static int by_score(const void *a, const void *b, void *survey)
{
	const struct route *x = a, *y = b;

	return order_of(cell_at(survey, x->client, x->server)->score,
			cell_at(survey, y->client, y->server)->score);
}

/* The worst first. */
static struct route *list_suspects(struct survey *survey, size_t *count)
{
	struct route *routes = NULL;

	*count = 0;
	for (u32 client = 0; client < survey->hosts; client++) {
		for (u32 server = 0; server < survey->hosts; server++) {
			if (state_at(survey, client, server) != SUSPECT)
				continue;
			routes = grow(routes, *count, sizeof(*routes));
			routes[(*count)++] = (struct route){ client, server };
		}
	}
	if (routes)
		qsort_r(routes, *count, sizeof(*routes), by_score, survey);
	return routes;
}

/* With no sound pair, no host can be told from another. */
static void explain_all(struct survey *survey)
{
	size_t count;
	struct route *routes = list_suspects(survey, &count);
	struct proof proof;

	show_retest(survey, NULL, 0);
	if (count > 2 && retest_pair(survey, *routes, &proof))
		blame_all(survey, &proof);
	free(routes);
}

static void explain_cuts(struct survey *survey)
{
	struct route sound;
	struct proof proof;
	struct cut cut;

	if (!survey_pick(survey, NULL, &sound))
		return explain_all(survey);
	cut_init(&cut, survey->hosts);
	while (!cluster_stopped(survey->cluster) && cut_next(survey, &cut)) {
		show_retest(survey, cut.hosts, cut.count);
		if (retest_cut(survey, &cut, &proof))
			blame_cut(survey, &cut, &proof);
	}
	cut_free(&cut);
}

/* @bad_pairs counts those of each host that have been confirmed. */
static void blame_pair_or_host(struct survey *survey, const struct proof *proof, u32 *bad_pairs)
{
	u32 client = proof->route.client, server = proof->route.server;
	enum side_role role = ++bad_pairs[client] >= ++bad_pairs[server] ? AS_CLIENT : AS_SERVER;
	u32 host = role == AS_CLIENT ? client : server;
	struct cut cut;

	if (bad_pairs[host] < PAIRS_OF_A_HOST)
		return blame_pair(survey, proof);
	/* Count its earlier pairs again. */
	for (u32 peer = 0; peer < survey->hosts; peer++) {
		survey->rail->explained[(size_t)host * survey->hosts + peer] = false;
		survey->rail->explained[(size_t)peer * survey->hosts + host] = false;
	}
	cut_init(&cut, survey->hosts);
	cut_of_host(survey, &cut, host, role);
	blame_cut(survey, &cut, proof);
	cut_free(&cut);
}

static void explain_pairs(struct survey *survey, u32 *bad_pairs)
{
	unsigned int cleared = 0, confirmed = 0;
	size_t count;
	struct route *routes = list_suspects(survey, &count);
	struct proof proof;

	show_retest(survey, NULL, 0);
	if (count > PATIENCE)
		retest_together(survey, routes, count);
	for (size_t i = 0; i < count && cleared < PATIENCE && confirmed < MOST_PAIRS; i++) {
		const struct route route = routes[i];

		if (state_at(survey, route.client, route.server) != SUSPECT ||
		    cluster_stopped(survey->cluster))
			continue;
		show_retest(survey, (u32[]){ route.client, route.server }, 2);
		if (retest_pair(survey, route, &proof)) {
			blame_pair_or_host(survey, &proof, bad_pairs);
			confirmed++;
			cleared = 0;
		} else {
			cell_at(survey, route.client, route.server)->state = SOUND;
			cleared++;
		}
	}
	if (confirmed == MOST_PAIRS)
		blame_rest(survey);
	free(routes);
}

static void explain_rail(struct cluster *cluster, struct rail *rail)
{
	struct survey *surveys = must(calloc(cluster->nr_commands, sizeof(*surveys)));
	u32 *bad_pairs = must(calloc(cluster->fleet.count, sizeof(*bad_pairs)));
	size_t count = 0, i;

	/* Latency comes last, since a round trip cannot tell which direction is slow. */
	for (i = 0; i < cluster->nr_commands; i++)
		if (cluster->commands[i].measure != MEASURE_LATENCY)
			survey_init(&surveys[count++], cluster, rail, &cluster->commands[i]);
	for (i = 0; i < cluster->nr_commands; i++)
		if (cluster->commands[i].measure == MEASURE_LATENCY)
			survey_init(&surveys[count++], cluster, rail, &cluster->commands[i]);
	for (i = 0; i < count; i++)
		explain_cuts(&surveys[i]);
	for (i = 0; i < count; i++)
		explain_pairs(&surveys[i], bad_pairs);
	blame_stray_failures(cluster, rail);
	free(bad_pairs);
	free(surveys);
}

static bool is_accounted_for(const struct cluster *cluster, u32 host)
{
	size_t i;

	for (i = 0; i < cluster->nr_rails; i++)
		if (cluster->rails[i].ends[host].tested)
			return true;
	for (i = 0; i < cluster->nr_findings; i++)
		if (finding_names(&cluster->findings[i], host))
			return true;
	return false;
}

static void explain_untested(struct cluster *cluster)
{
	u32 *hosts = must(calloc(cluster->fleet.count, sizeof(*hosts)));
	struct culprit culprit = {
		.kind = "untested", .hosts = hosts, .sound = NO_ROUTE,
		.reason = "no other host was left with a port to test against",
	};

	for (u32 host = 0; host < cluster->fleet.count; host++)
		if (!is_accounted_for(cluster, host))
			hosts[culprit.count++] = host;
	if (culprit.count)
		findings_add(cluster, &culprit);
	free(hosts);
}

/* After a stop this retests nothing, and so blames nobody for speed. */
void explain_results(struct cluster *cluster)
{
	struct culprit stop = { .kind = "stopped", .sound = NO_ROUTE };

	for (size_t i = 0; i < cluster->nr_rails; i++)
		explain_rail(cluster, &cluster->rails[i]);
	findings_of_losses(cluster);
	if (!cluster_stopped(cluster))
		return explain_untested(cluster);
	stop.reason = cluster->fleet.deserted ?
		"the hosts gave up while this command was suspended or its output was blocked" :
		"the check was stopped before it had ended";
	findings_add(cluster, &stop);
}
