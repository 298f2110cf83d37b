// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Random steps, which lean towards edges. Each program has a mix of its own, from which most steps
 * and attributes are missing altogether, so that the others meet more often (swarm testing).
 */
#include "lib/explore/draw.h"
#include "lib/explore/fit.h"

/* Often an end of the range, or next to a power of two. */
u32 explore_edgy(struct explore_mix *mix, u32 least, u32 most)
{
	u32 value, bits = 1;

	while (most >> bits)
		bits++;
	switch (explore_below(mix, 8)) {
	case 0:
		return least;
	case 1:
		return most;
	case 2:
	case 3:
	case 4:
		value = BIT(explore_below(mix, bits));
		value += explore_below(mix, 3) - 1;
		break;
	case 5:
	case 6:
		value = explore_below(mix, BIT(explore_between(mix, 1, bits)));
		break;
	default:
		value = explore_below(mix, most + 1);
	}
	return min(max(value, least), most);
}

static u32 pick_len(struct explore_mix *mix)
{
	u32 len;

	if (mix->longest < SZ_1K || !explore_chance(mix, 3))
		return explore_edgy(mix, !explore_chance(mix, 8), mix->longest);
	len = explore_between(mix, 1, mix->longest / 256) * 256;
	return len + explore_below(mix, 3) - 1;
}

/* Odd, or so that a page edge falls near the buffer's start, its end or anywhere in it. */
static u32 pick_skew(struct explore_mix *mix, const struct explore_step *step)
{
	u32 skew = explore_between(mix, 1, 15);

	if (explore_chance(mix, 4))
		skew = EXPLORE_PAGE - skew;
	else if (explore_chance(mix, 5))
		skew = explore_below(mix, 8) - step->len;
	else if (explore_chance(mix, 8))
		skew = EXPLORE_PAGE - explore_below(mix, step->len + 1);
	skew %= EXPLORE_PAGE;
	return explore_is(step->op, EXPLORE_ATOMICS) ? skew & ~7 : skew;
}

static u32 pick_value(struct explore_mix *mix, const struct explore_step *s,
		      const struct explore_attr *attr)
{
	const u32 *field = explore_field(s, attr);

	if (field == &s->own.skew || field == &s->peer.skew)
		return pick_skew(mix, s);
	if (field == &s->own.sge)
		return explore_edgy(mix, 1, min(explore_most_sge(mix->terms, s->op), attr->most));
	if (field == &s->peer.sge)
		return explore_edgy(mix, 1, min(mix->terms->recv_sge, attr->most));
	if (field == &s->times)
		return explore_edgy(mix, 2, max(min_t(u32, 40, SZ_64K / (s->len + 512)), 2U));
	if (field == &s->psn)
		return (explore_chance(mix, 12) ? BIT(24) : BIT(23)) - explore_edgy(mix, 1, 64);
	if (field == &s->mtu)
		return 256 << explore_below(mix, 3);
	if (field == &s->ack_timeout)
		return explore_between(mix, 1, 12);
	if (field == &s->ms)
		return explore_edgy(mix, 1, 8);
	if (field == &s->offset)
		return explore_below(mix, s->own.skew + 1);
	if (field == &s->grow)
		return explore_chance(mix, 10) ? 1 : explore_edgy(mix, 1, 64);
	if (field == &s->rnr_timer)
		return explore_between(mix, 1, 18);
	if (field == &s->batch)
		return explore_edgy(mix, 1, 4);
	if (attr->words || field == &s->level || field == &s->back)
		return explore_between(mix, max(attr->least, 1U), attr->most);
	return explore_edgy(mix, max(attr->least, 1U), attr->most);
}

/* These depend on what has gone before, and are not left to their chances alone. */
static bool is_steered(const struct explore_step *s, const u32 *field)
{
	return field == &s->qp || field == &s->server || field == &s->key || field == &s->len ||
	       field == &s->lkey || field == &s->rkey || field == &s->at || field == &s->flaw ||
	       field == &s->deny || field == &s->local;
}

/* These would get in the way of most steps, and are left to the themes. */
static bool is_special(const struct explore_step *s, const u32 *field)
{
	return field == &s->refill || field == &s->ah || field == &s->retry ||
	       field == &s->rnr_retry || field == &s->rejected || field == &s->one_way ||
	       field == &s->datagram;
}

void explore_draw_step(struct explore_mix *mix, struct explore_step *s, enum explore_op op)
{
	const struct explore_attr *attr;

	explore_step_init(s, op);
	if (explore_is(op, explore_attr_of(s, &s->len)->ops))
		s->len = pick_len(mix);
	for (attr = explore_attrs; attr->name; attr++)
		if (explore_is(s->op, attr->ops) && !is_steered(s, explore_field(s, attr)) &&
		    !is_special(s, explore_field(s, attr)) &&
		    explore_chance(mix, mix->chances[attr - explore_attrs]))
			*explore_field(s, attr) = pick_value(mix, s, attr);
	if (s->inlined && s->len > mix->terms->max_inline)
		s->len = explore_edgy(mix, 0, mix->terms->max_inline);
	s->by_hand |= s->psn || s->mtu || s->ack_timeout || s->deaf || s->rnr_timer;
	s->lazy |= s->batch && !s->context;
}

enum explore_op explore_draw_op(struct explore_mix *mix)
{
	u32 total = 0, op, n;

	for (op = 0; op < EXPLORE_OPS; op++)
		total += mix->weights[op];
	n = explore_below(mix, total);
	for (op = 0; n >= mix->weights[op]; op++)
		n -= mix->weights[op];
	return op;
}

/* One of @ops that the devices have, whatever the mix; or EXPLORE_OPS. */
enum explore_op explore_draw_among(struct explore_mix *mix, u32 ops)
{
	u32 op;

	ops &= mix->terms->ops;
	if (!ops)
		return EXPLORE_OPS;
	do
		op = explore_below(mix, EXPLORE_OPS);
	while (!explore_is(op, ops));
	return op;
}

static void pick_weights(struct explore_mix *mix)
{
	static const u8 usual[EXPLORE_OPS] = {
		[EXPLORE_SEND] = 8, [EXPLORE_IMM_SEND] = 4, [EXPLORE_INV_SEND] = 4,
		[EXPLORE_WRITE] = 8, [EXPLORE_IMM_WRITE] = 4, [EXPLORE_READ] = 8,
		[EXPLORE_INV_READ] = 4, [EXPLORE_ADD] = 4, [EXPLORE_SWAP] = 4, [EXPLORE_REG_MR] = 6,
		[EXPLORE_LOCAL_INV] = 2, [EXPLORE_RECV] = 3, [EXPLORE_SYNC] = 3, [EXPLORE_ARM] = 3,
		[EXPLORE_PAUSE] = 1, [EXPLORE_QUERY] = 1, [EXPLORE_RESIZE] = 1, [EXPLORE_LIMIT] = 1,
		[EXPLORE_RESET] = 1, [EXPLORE_CREATE] = 1,
		[EXPLORE_BREAK] = 1, [EXPLORE_DISCONNECT] = 1, [EXPLORE_DESTROY] = 1,
	};
	bool endings = explore_chance(mix, 5);
	u32 op;

	for (op = 0; op < EXPLORE_OPS; op++)
		if (explore_is(op, mix->terms->ops) && explore_chance(mix, 8) &&
		    (endings || !explore_is(op, EXPLORE_ENDINGS)))
			mix->weights[op] = usual[op] * explore_between(mix, 1, 3);
	op = explore_chance(mix, 8) ? EXPLORE_SEND : EXPLORE_WRITE;
	mix->weights[op] = max_t(u8, mix->weights[op], 2);
}

void explore_draw_mix(struct explore_mix *mix, const struct explore_terms *terms, u64 seed)
{
	static const u32 longest[] = { 20, 130, 130, 1100, 1100, 4200, 9000, 40000 };
	static const u8 chances[] = { 2, 6, 14 };
	bool dense;
	u32 i;

	*mix = (struct explore_mix){ terms, seed };
	pick_weights(mix);
	/* A driver's fast path may need three or four attributes of a request at once. */
	dense = explore_chance(mix, 3);
	for (i = 0; explore_attrs[i].name; i++) {
		if (dense && (explore_attrs[i].ops & EXPLORE_TRANSFERS) && explore_chance(mix, 11))
			mix->chances[i] = 7;
		else if (explore_chance(mix, dense ? 2 : 5))
			mix->chances[i] = chances[explore_below(mix, ARRAY_SIZE(chances))];
	}
	mix->qps = explore_chance(mix, 10) ? 1 : explore_between(mix, 2, EXPLORE_QPS - 1);
	mix->longest = longest[explore_below(mix, ARRAY_SIZE(longest))];
	mix->mistakes = explore_chance(mix, 4) ? explore_between(mix, 1, 2) : 0;
	mix->pairs = explore_chance(mix, 5) ? explore_between(mix, 1, 4) : 0;
	mix->stay = explore_between(mix, 8, EXPLORE_ODDS);
}
