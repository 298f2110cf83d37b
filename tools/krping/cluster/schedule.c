// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The patterns: who meets whom in which round. Hosts are numbered by their places, from 0. */
#include <strings.h>

#include "tools/krping/cluster/schedule.h"
#include "tools/krping/util/strtab.h"

#define SAMPLE_ROUNDS	8

struct pattern pattern_parse(const char *text, u64 seed)
{
	static const char * const names[] = { "all", "ring", "incast", "bisection", "random" };
	struct pattern pattern = { .rounds = SAMPLE_ROUNDS, .seed = seed };
	size_t len = strcspn(text, ":=");
	unsigned long rounds;
	char *end;

	for (; pattern.kind < ARRAY_SIZE(names); pattern.kind++) {
		const char *name = names[pattern.kind];

		if (len != strlen(name) || strncasecmp(text, name, len))
			continue;
		if (!text[len])
			return pattern;
		rounds = strtoul(text + len + 1, &end, 10);
		pattern.rounds = rounds;
		if (pattern.kind == PATTERN_RANDOM && !*end && rounds && rounds <= U32_MAX)
			return pattern;
	}
	errx(EXIT_USAGE, "--pattern takes all, ring, incast, bisection, random or %s, not \"%s\"",
	     "random:ROUNDS", text);
}

static bool is_tournament(const struct pattern *pattern)
{
	return pattern->kind == PATTERN_ALL || pattern->kind == PATTERN_RANDOM;
}

/* Gives the hosts their places. Shuffled, a host's first partners are from all over. */
void schedule_order(const struct pattern *pattern, u32 *hosts, u32 count)
{
	for (u32 left = count; is_tournament(pattern) && left > 1; left--) {
		u32 pick = hash_bytes(pattern->seed, &left, sizeof(left)) % left;
		u32 host = hosts[pick];

		hosts[pick] = hosts[left - 1];
		hosts[left - 1] = host;
	}
}

u32 schedule_rounds(const struct pattern *pattern, u32 count)
{
	u32 all = count - 1 + count % 2;

	if (count < 2)
		return 0;
	switch (pattern->kind) {
	case PATTERN_RING:
		return min(all, 2 + count % 2);
	case PATTERN_INCAST:
		return count;
	case PATTERN_BISECTION:
		return 1;
	case PATTERN_RANDOM:
		return min(all, pattern->rounds);
	default:
		return all;
	}
}

/* The circle method: the last place stays, and the others turn. It is empty if @count is odd. */
static u32 tournament_partner(u32 count, u32 round, u32 host)
{
	u32 circle = count - 1 + count % 2;

	if (host == circle)
		return count;
	return host == round ? circle : (2 * round + circle - host) % circle;
}

/* With an odd @count, the ring's last link needs a third round. */
static u32 ring_partner(u32 count, u32 round, u32 host)
{
	u32 its_round = host == count - 1 && count % 2 ? 2 : host % 2;

	return its_round == round ? (host + 1) % count : count;
}

/* The server of @host, or @count if it has none or the pair is its partner's to name. */
static u32 partner_of(const struct pattern *pattern, u32 count, u32 round, u32 host)
{
	u32 partner;

	switch (pattern->kind) {
	case PATTERN_RING:
		return ring_partner(count, round, host);
	case PATTERN_INCAST:
		return host == round ? count : round;
	case PATTERN_BISECTION:
		return host < count / 2 ? host + (count + 1) / 2 : count;
	default:
		partner = tournament_partner(count, round, host);
		return partner > host ? partner : count;
	}
}

/* Fills in at most @count routes, and returns how many. Except in incast they share no host. */
u32 schedule_round(const struct pattern *pattern, u32 count, u32 round, struct route *routes)
{
	u32 made = 0;

	for (u32 host = 0; host < count; host++) {
		u32 partner = partner_of(pattern, count, round, host);

		if (partner < count)
			routes[made++] = (struct route){ host, partner };
	}
	return made;
}
