// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Adding a step to the program that is being generated. */
#include "lib/explore/fit.h"
#include "lib/explore/writer.h"

/* A random step on the connection in hand. */
void explore_sketch(struct explore_writer *g, struct explore_step *s, enum explore_op op,
		    u32 server)
{
	explore_draw_step(&g->mix, s, op);
	if (op != EXPLORE_SYNC && op != EXPLORE_PAUSE) {
		s->qp = g->qp;
		s->server = server && op != EXPLORE_OPEN;
	}
}

/* Drop what the step cannot have. Returns whether anything is left of it. */
static bool make_fit(const struct explore_terms *terms, struct explore_step *s)
{
	struct explore_refusal refusal = {};

	while (!explore_step_fits(terms, s, &refusal)) {
		if (!refusal.attr || *explore_field(s, refusal.attr) == refusal.attr->fallback)
			return false;
		*explore_field(s, refusal.attr) = refusal.attr->fallback;
		refusal = (struct explore_refusal){};
	}
	return true;
}

/* A message is kept short enough for the receives that wait for one. */
static void note_receives(struct explore_writer *g, struct explore_step *s)
{
	bool receives = s->op == EXPLORE_RECV;
	u32 *spare = &g->qps[s->qp].spare[s->server ^ !receives];
	u32 *len = &g->qps[s->qp].spare_len[s->server ^ !receives];

	if (receives) {
		*len = *spare ? min(*len, s->len) : s->len;
		*spare += s->times;
		return;
	}
	if (*spare && explore_is(s->op, EXPLORE_SENDS))
		s->len = min(s->len, *len);
	if (explore_is(s->op, EXPLORE_MESSAGES))
		*spare -= min(*spare, s->times);
}

void explore_emit(struct explore_writer *g, struct explore_step *s)
{
	note_receives(g, s);
	if (g->program->nr == EXPLORE_STEPS || !make_fit(g->mix.terms, s))
		return;
	g->program->steps[g->program->nr++] = *s;
	if (s->flaw && explore_is(s->op, EXPLORE_KEY_OPS))
		return;
	if (s->op == EXPLORE_OPEN)
		g->qps[s->qp] = (struct explore_qp_guess){ true, s->shared };
	else if (s->op == EXPLORE_RESET)
		g->qps[s->qp].spare[s->server] = 0;
	else if (s->op == EXPLORE_REG_MR)
		g->keys[s->server][s->key] = (struct explore_key_guess){ true, s->local, s->len };
	else if (s->op == EXPLORE_LOCAL_INV || s->op == EXPLORE_INV_READ)
		g->keys[s->server][s->op == EXPLORE_INV_READ ? s->lkey : s->key].valid = false;
	else if (s->op == EXPLORE_INV_SEND)
		g->keys[!s->server][s->rkey].valid = false;
}

/* The connection in hand has ended, and is opened again after a few more steps. */
void explore_doom(struct explore_writer *g)
{
	g->qps[g->qp].doomed = g->qps[g->qp].doomed ?: explore_between(&g->mix, 1, 4);
}
