// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Putting a confirmed suspicion into words, and marking the pairs that it explains. */
#include "tools/krping/cluster/blame.h"
#include "tools/krping/cluster/findings.h"

/* Many pairs that get one finding between them. */
struct heap {
	u32 *pairs_of;		/* by host */
	unsigned long long pairs;
	struct route first;
};

static char *port_text(const struct cluster *cluster, const struct rail *rail, u32 host)
{
	if (cluster->nr_rails == 1)
		return text_new("%s", name_of(cluster, host));
	return text_new("%s (%s)", name_of(cluster, host), rail->ends[host].name);
}

static char *run_text(const struct cluster *cluster, const struct rail *rail,
		      const struct command *command, struct route route)
{
	__autofree char *client = port_text(cluster, rail, route.client);

	return text_new("%s from %s to %s", command->test, client, name_of(cluster, route.server));
}

static void set_error(struct culprit *culprit, const char *failure)
{
	int len = strcspn(failure, ":");

	snprintf(culprit->error, sizeof(culprit->error), "%.*s", len, failure);
}

/* Adds @culprit, with @claim and the figures of @proof as its reason. */
static void add_proven(struct survey *survey, struct culprit *culprit, const char *claim,
		       const struct proof *proof)
{
	const struct command *command = survey->command;
	__autofree char *run = run_text(survey->cluster, survey->rail, command, proof->route);
	__autofree char *own = figure_text(survey->cluster, command, proof->score);
	__autofree char *sound = figure_text(survey->cluster, command, proof->sound_score);

	if (proof->failure) {
		culprit->reason = text_new("%s: alone, %s gives %s", claim, run, proof->failure);
		set_error(culprit, proof->failure);
	} else {
		culprit->reason = text_new("%s: alone, %s gives %s, against %s for a sound pair",
					   claim, command->test, own, sound);
	}
	culprit->rail = survey->rail;
	culprit->sound = proof->sound;
	findings_add(survey->cluster, culprit);
	free(culprit->reason);
}

/* Wrong data is explained only by a finding that says so. */
static void explain_pair(struct survey *survey, u32 a, u32 b, const struct culprit *culprit)
{
	const struct cluster *cluster = survey->cluster;
	struct rail *rail = survey->rail;
	const size_t both[] = { (size_t)a * survey->hosts + b, (size_t)b * survey->hosts + a };

	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		rail->explained[both[i]] = true;
		if (strcmp(culprit->error, WRONG_DATA_ERRNO))
			continue;
		for (size_t at = 0; at < cluster->nr_commands; at++) {
			struct cell *cells = cells_of(cluster, rail, &cluster->commands[at]);

			cells[both[i]].wrong_data = false;
		}
	}
}

/* A failure follows the roles, and a lack of speed follows the data. */
static const char *direction_of(const struct survey *survey, const struct cut *cut,
				const struct proof *proof)
{
	enum flow flow = survey->command->flow;

	if (2 * cut->shares[!cut->role].suspect > cut->shares[cut->role].suspect)
		return NULL;
	if (proof->failure || flow == FLOW_BOTH)
		return cut->role == AS_CLIENT ? "client" : "server";
	return (cut->role == AS_CLIENT) == (flow == FLOW_OUT) ? "sender" : "receiver";
}

static char *cut_claim(const struct survey *survey, const struct cut *cut,
		       const struct culprit *culprit, bool fails)
{
	const struct cluster *cluster = survey->cluster;
	__autofree char *others = names_text(cluster, culprit->others, culprit->nr_others);
	__autofree char *names = names_text(cluster, cut->hosts, cut->count);
	struct share share = cut->shares[cut->role];
	char *claim;

	if (cut->count == 1) {
		claim = port_text(cluster, survey->rail, *cut->hosts);
		text_add(&claim, " ", fails ? "fails" : "is slow");
	} else {
		claim = text_new("%s are sound among themselves, but %s", names,
				 fails ? "fail" : "slow");
	}
	if (culprit->direction)
		text_add(&claim, " ", "as the %s", culprit->direction);
	if (cut->count == 1)
		text_add(&claim, " ", "with %u of %u partners", share.suspect, share.tested);
	else
		text_add(&claim, " ", "with %s, in %u of %u pairs", others, share.suspect,
			 share.tested);
	return claim;
}

void blame_cut(struct survey *survey, const struct cut *cut, const struct proof *proof)
{
	static const char * const kinds[][2] = {
		{ "slow_host", "failing_host" },
		{ "slow_direction", "failing_direction" },
		{ "slow_group", "failing_group" },
	};
	u32 *others = must(calloc(survey->hosts, sizeof(*others)));
	struct culprit culprit = {
		.hosts = cut->hosts, .count = cut->count, .others = others,
		.direction = direction_of(survey, cut, proof),
	};
	__autofree char *claim = NULL;

	for (u32 host = 0; host < survey->hosts && cut->count > 1; host++)
		if (in_play(survey, host) && !cut->inside[host])
			others[culprit.nr_others++] = host;
	culprit.kind = kinds[cut->count > 1 ? 2 : !!culprit.direction][!!proof->failure];
	claim = cut_claim(survey, cut, &culprit, proof->failure);
	if (cut->count == 1) {
		findings_drop_pairs(survey->cluster, survey->rail, *cut->hosts);
		survey->rail->ends[*cut->hosts].blamed = true;
	}
	add_proven(survey, &culprit, claim, proof);
	for (u32 i = 0; i < cut->count; i++)
		for (u32 host = 0; host < survey->hosts; host++)
			if (!cut->inside[host])
				explain_pair(survey, cut->hosts[i], host, &culprit);
	free(others);
}

void blame_pair(struct survey *survey, const struct proof *proof)
{
	u32 client = proof->route.client, server = proof->route.server;
	bool one_way = state_at(survey, server, client) == SOUND;
	bool turned = !proof->failure && survey->command->flow == FLOW_IN;
	__autofree char *from = port_text(survey->cluster, survey->rail, turned ? server : client);
	__autofree char *to = port_text(survey->cluster, survey->rail, turned ? client : server);
	__autofree char *claim = text_new(one_way ? "the path from %s to %s %s" :
						    "the path between %s and %s %s",
					  from, to, proof->failure ? "fails" : "is slow");
	struct culprit culprit = {
		.kind = proof->failure ? "failing_pair" : "slow_pair",
		.hosts = (u32[]){ client, server }, .count = 2,
	};

	add_proven(survey, &culprit, claim, proof);
	explain_pair(survey, client, server, &culprit);
}

void blame_all(struct survey *survey, const struct proof *proof)
{
	u32 *hosts = must(calloc(survey->hosts, sizeof(*hosts)));
	struct culprit culprit = { .kind = "failing_all", .hosts = hosts };

	for (u32 host = 0; host < survey->hosts; host++)
		if (in_play(survey, host))
			hosts[culprit.count++] = host;
	add_proven(survey, &culprit, "no pair passes", proof);
	/* Other commands may still find a host, so this explains only its own pairs. */
	for (u32 i = 0; i < culprit.count; i++) {
		for (u32 j = 0; j < culprit.count; j++) {
			struct cell *cell = cell_at(survey, hosts[i], hosts[j]);

			cell->state = UNTESTED;
			cell->failed = false;
			cell->wrong_data &= !!strcmp(culprit.error, WRONG_DATA_ERRNO);
		}
	}
	free(hosts);
}

static void heap_add(struct heap *heap, u32 client, u32 server)
{
	if (!heap->pairs++)
		heap->first = (struct route){ client, server };
	heap->pairs_of[client]++;
	heap->pairs_of[server]++;
}

/* Names the hosts that are in all of the pairs, or if there are none, in any. */
static void heap_blame(struct cluster *cluster, const struct heap *heap, struct culprit *culprit)
{
	u32 *hosts = must(calloc(cluster->fleet.count, sizeof(*hosts)));
	const struct route first = heap->first;
	bool common = heap->pairs_of[first.client] == heap->pairs ||
		      heap->pairs_of[first.server] == heap->pairs;

	for (u32 host = 0; host < cluster->fleet.count; host++)
		if (heap->pairs_of[host] >= (common ? heap->pairs : 1))
			hosts[culprit->count++] = host;
	culprit->hosts = hosts;
	culprit->sound = first;
	findings_add(cluster, culprit);
	free(culprit->reason);
	free(hosts);
}

/* The suspects that are left when more pairs have proved bad than can be told one by one. */
void blame_rest(struct survey *survey)
{
	struct heap heap = { must(calloc(survey->hosts, sizeof(u32))) };
	struct culprit culprit = { .kind = "many_pairs", .rail = survey->rail };

	for (u32 client = 0; client < survey->hosts; client++) {
		for (u32 server = 0; server < survey->hosts; server++) {
			if (state_at(survey, client, server) != SUSPECT)
				continue;
			heap_add(&heap, client, server);
			explain_pair(survey, client, server, &culprit);
		}
	}
	if (heap.pairs) {
		culprit.reason = text_new("%llu more pairs fail or are slow in %s, %s", heap.pairs,
					  survey->command->test, "and were not run alone");
		heap_blame(survey->cluster, &heap, &culprit);
	}
	free(heap.pairs_of);
}

static bool is_stray(const struct cluster *cluster, const struct rail *rail,
		     const struct cell *cell, size_t pair, bool wrong_data)
{
	const size_t hosts = cluster->fleet.count;

	if (wrong_data)
		return cell->wrong_data;
	return cell->failed && !cell->wrong_data && !rail->explained[pair] &&
	       is_present(cluster, rail, pair / hosts) && is_present(cluster, rail, pair % hosts);
}

static void blame_strays(struct cluster *cluster, struct rail *rail, bool wrong_data)
{
	const size_t hosts = cluster->fleet.count;
	struct culprit culprit = { .kind = wrong_data ? "wrong_data" : "flaky", .rail = rail };
	struct heap heap = { must(calloc(hosts, sizeof(u32))) };
	__autofree char *run = NULL;
	const char *failure = NULL;

	for (size_t at = 0; at < cluster->nr_commands; at++) {
		const struct cell *cells = cells_of(cluster, rail, &cluster->commands[at]);

		for (size_t pair = 0; pair < hosts * hosts; pair++) {
			if (!is_stray(cluster, rail, &cells[pair], pair, wrong_data))
				continue;
			heap_add(&heap, pair / hosts, pair % hosts);
			if (failure)
				continue;
			failure = cluster->failures.texts[cells[pair].why];
			run = run_text(cluster, rail, &cluster->commands[at], heap.first);
		}
	}
	if (failure) {
		set_error(&culprit, wrong_data ? WRONG_DATA_ERRNO : failure);
		culprit.reason = text_new("%llu test%s %s: %s gave %s", heap.pairs,
					  heap.pairs == 1 ? "" : "s",
					  wrong_data ? "had wrong data" :
					  "failed, but no retest has confirmed it", run, failure);
		heap_blame(cluster, &heap, &culprit);
	}
	free(heap.pairs_of);
}

/* A slow run may be noise, but a failure is none: a retest that passes does not undo it. */
void blame_stray_failures(struct cluster *cluster, struct rail *rail)
{
	blame_strays(cluster, rail, true);
	blame_strays(cluster, rail, false);
}
