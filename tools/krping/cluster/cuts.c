// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Finding what the suspect pairs have in common. The host with the greatest share of them is the
 * seed, and the hosts that it is sound with are its group. A bad host is a group of one.
 */
#include "tools/krping/cluster/cuts.h"

/* Of two groups, the smaller has half of its pairs with the other; less a little for noise. */
#define LEAST_SEED_SHARE	0.4

static enum cell_state state_as(const struct survey *survey, u32 host, enum side_role role,
				u32 peer)
{
	return role == AS_CLIENT ? state_at(survey, host, peer) : state_at(survey, peer, host);
}

static void count(struct share *share, enum cell_state state)
{
	share->suspect += state == SUSPECT;
	share->tested += state != UNTESTED;
}

/* Of the pairs that @host has in @role with the hosts inside the cut, or with those outside. */
static struct share share_of(const struct survey *survey, const struct cut *cut, u32 host,
			     enum side_role role, bool inside)
{
	struct share share = {};

	for (u32 peer = 0; peer < survey->hosts; peer++)
		if (cut->inside[peer] == inside)
			count(&share, state_as(survey, host, role, peer));
	return share;
}

/* Makes the rest of @cut agree with @cut->inside. */
static void settle(const struct survey *survey, struct cut *cut)
{
	memset(cut->shares, 0, sizeof(cut->shares));
	cut->count = 0;
	for (u32 host = 0; host < survey->hosts; host++) {
		if (!cut->inside[host])
			continue;
		cut->hosts[cut->count++] = host;
		for (enum side_role role = 0; role < ROLES; role++) {
			struct share share = share_of(survey, cut, host, role, false);

			cut->shares[role].suspect += share.suspect;
			cut->shares[role].tested += share.tested;
		}
	}
}

void cut_of_host(const struct survey *survey, struct cut *cut, u32 host, enum side_role role)
{
	memset(cut->inside, 0, survey->hosts * sizeof(*cut->inside));
	cut->inside[host] = true;
	cut->role = role;
	settle(survey, cut);
}

/* Adds the hosts that the first @most of the cut's are sound with, as it grows. */
static void spread(const struct survey *survey, struct cut *cut, u32 most)
{
	for (u32 at = 0; at < cut->count && at < most; at++) {
		for (u32 peer = 0; peer < survey->hosts; peer++) {
			if (cut->inside[peer] ||
			    state_as(survey, cut->hosts[at], cut->role, peer) != SOUND)
				continue;
			cut->inside[peer] = true;
			cut->hosts[cut->count++] = peer;
		}
	}
}

/* One pair's noise may have put a host on the wrong side, so let all of its pairs decide. */
static void refine(const struct survey *survey, struct cut *cut)
{
	for (u32 host = 0; host < survey->hosts; host++) {
		struct share outward = share_of(survey, cut, host, cut->role, false), inward;

		if (cut->inside[host]) {
			cut->inside[host] = !outward.tested || mostly(outward);
		} else if (mostly(outward)) {
			inward = share_of(survey, cut, host, cut->role, true);
			cut->inside[host] = inward.tested && !mostly(inward);
		}
	}
}

static void grow_from(const struct survey *survey, struct cut *cut, u32 seed, enum side_role role)
{
	u32 playing = 0;

	for (u32 host = 0; host < survey->hosts; host++)
		playing += in_play(survey, host);
	/* In a sample, most of a group is known only through others. */
	cut_of_host(survey, cut, seed, role);
	spread(survey, cut, survey->hosts);
	if (3 * cut->count > 2 * playing) {
		cut_of_host(survey, cut, seed, role);
		spread(survey, cut, 1);
	}
	if (cut->count > 1)
		refine(survey, cut);
	settle(survey, cut);
}

/* Returns the host, or NO_HOST. Of equal shares the one with more pairs is the surer. */
static u32 find_seed(const struct survey *survey, const struct cut *cut, enum side_role *best_role)
{
	struct share (*shares)[ROLES] = must(calloc(survey->hosts, sizeof(*shares)));
	double best_share = LEAST_SEED_SHARE;
	u32 best = NO_HOST, best_pairs = 0;

	for (u32 client = 0; client < survey->hosts; client++) {
		for (u32 server = 0; server < survey->hosts; server++) {
			enum cell_state state = state_at(survey, client, server);

			count(&shares[client][AS_CLIENT], state);
			count(&shares[server][AS_SERVER], state);
		}
	}
	for (u32 host = 0; host < survey->hosts; host++) {
		for (enum side_role role = 0; role < ROLES; role++) {
			u32 pairs = shares[host][role].suspect;
			double share = pairs ? (double)pairs / shares[host][role].tested : 0;

			if (cut->tried[host][role] || share < best_share ||
			    (share == best_share && pairs <= best_pairs))
				continue;
			best = host;
			best_share = share;
			best_pairs = pairs;
			*best_role = role;
		}
	}
	free(shares);
	return best;
}

/* Makes @cut the likeliest that has not been put forward yet. False if there is none. */
bool cut_next(const struct survey *survey, struct cut *cut)
{
	enum side_role role = AS_CLIENT;
	u32 seed;

	while ((seed = find_seed(survey, cut, &role)) != NO_HOST) {
		struct share share;

		cut->tried[seed][role] = true;
		grow_from(survey, cut, seed, role);
		share = cut->shares[role];
		if (!cut->inside[seed] || !share.suspect || 4 * share.suspect < 3 * share.tested)
			cut_of_host(survey, cut, seed, role);
		if (!mostly(cut->shares[role]))
			continue;
		for (u32 i = 0; i < cut->count; i++)
			cut->tried[cut->hosts[i]][role] = true;
		return true;
	}
	return false;
}

void cut_init(struct cut *cut, u32 hosts)
{
	*cut = (struct cut){
		.inside = must(calloc(hosts, sizeof(*cut->inside))),
		.hosts = must(calloc(hosts, sizeof(*cut->hosts))),
		.tried = must(calloc(hosts, sizeof(*cut->tried))),
	};
}

void cut_free(struct cut *cut)
{
	free(cut->inside);
	free(cut->hosts);
	free(cut->tried);
}
