// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What holds for the plan of any program, whoever has written it. That no queue overflows is
 * checked by the simulated devices, in explore_sound.c.
 */
#include "lib/explore/plan.h"
#include "programs.h"

static struct explore_model *random_plan(void)
{
	struct explore_model *m = model_on(random_terms(), EXPLORE_CLIENT);

	if (one_in(3))
		generated(m);
	else if (one_in(2))
		mutated(m);
	else
		arbitrary(m);
	return m;
}

/* Only the DMA key reaches the block, and nothing checks that key's range. */
static void check_list(const struct explore_model *m, const struct explore_list *list, bool keyed)
{
	const struct explore_segment *seg;
	u64 len = 0, end;

	CHECK(list->first + list->nr <= m->nr_segments);
	for (seg = explore_first(m, list); seg < explore_past(m, list); seg++) {
		end = (u64)seg->offset + seg->len;
		CHECK(end <= (explore_is_flat(seg->offset) ? EXPLORE_BYTES : m->terms.pages_bytes));
		CHECK(!keyed || !explore_is_flat(seg->offset));
		len += seg->len;
	}
	CHECK_INT(len, list->len);
}

PROPERTY(explore_plan_stays_in_the_sessions_memory, 600)
{
	const struct explore_model *m = random_plan();
	const struct explore_request *req;

	for (req = m->requests + 1; req < m->requests + m->nr_requests; req++) {
		check_list(m, &req->own,
			   req->lkey || (req->flaw && req->flaw <= EXPLORE_FLAW_READ_ONLY));
		check_list(m, &req->peer, true);
		CHECK(req->peer.nr <= 1);
		if (explore_is(req->op, EXPLORE_ONE_SIDED))
			CHECK_INT(req->peer.len, req->own.len);
	}
}

static u32 most_sge(const struct explore_terms *terms, const struct explore_request *req)
{
	if (req->op == EXPLORE_RECV)
		return req->shared ? terms->srq_sge : terms->recv_sge;
	if (explore_is(req->op, EXPLORE_ATOMICS))
		return 1;
	return explore_is(req->op, EXPLORE_READS) ? terms->read_sge : terms->send_sge;
}

PROPERTY(explore_plan_keeps_to_the_terms, 400)
{
	const struct explore_model *m = random_plan();
	const struct explore_segment *seg;
	const struct explore_request *req;
	u32 i;

	for (req = m->requests + 1; req < m->requests + m->nr_requests; req++) {
		CHECK(explore_is(req->op, m->terms.ops));
		CHECK(req->own.nr <= most_sge(&m->terms, req));
		CHECK(!req->inlined || req->own.len <= m->terms.max_inline);
		for (seg = explore_first(m, &req->own); seg < explore_past(m, &req->own); seg++)
			CHECK(seg->len || m->terms.risky);
	}
	for (i = 0; i < m->nr_links; i++)
		CHECK(m->links[i].how.depth <= m->terms.depth);
}

/* Field by field, since padding may differ. */
static void check_same_action(const struct explore_action *a, const struct explore_action *b)
{
	CHECK(a->verb == b->verb && a->end == b->end && a->step == b->step);
	CHECK(a->link == b->link && a->cq == b->cq && a->request == b->request);
	CHECK(a->flag == b->flag);
	CHECK(a->events.least == b->events.least && a->events.most == b->events.most);
}

static void check_same_list(const struct explore_list *a, const struct explore_list *b)
{
	CHECK(a->first == b->first && a->nr == b->nr && a->buffer == b->buffer);
	CHECK(a->at == b->at && a->len == b->len);
}

static void check_same_request(const struct explore_request *a, const struct explore_request *b)
{
	CHECK(a->op == b->op && a->end == b->end && a->link == b->link && a->step == b->step);
	CHECK(a->signalled == b->signalled && a->partner == b->partner && a->imm == b->imm);
	CHECK(a->fate == b->fate && a->cause == b->cause && a->status == b->status);
	CHECK(a->reach == b->reach && a->barred == b->barred && a->refusable == b->refusable);
	check_same_list(&a->own, &b->own);
	check_same_list(&a->peer, &b->peer);
}

PROPERTY(explore_plan_is_the_same_at_both_ends, 300)
{
	const struct explore_model *client = random_plan();
	struct explore_model *server = model_on(client->terms, EXPLORE_SERVER);
	u32 i;

	CHECK(explore_plan(server, parsed(text_of(client->program))));
	CHECK_INT(server->nr_actions, client->nr_actions);
	CHECK_INT(server->nr_requests, client->nr_requests);
	CHECK_INT(server->nr_segments, client->nr_segments);
	CHECK_MEM(server->segments, client->segments,
		  client->nr_segments * sizeof(*client->segments));
	for (i = 0; i < client->nr_actions; i++)
		check_same_action(&server->actions[i], &client->actions[i]);
	for (i = 0; i < client->nr_requests; i++)
		check_same_request(&server->requests[i], &client->requests[i]);
}

/* Otherwise a wait would end at once, or the teardown would find requests at work. */
PROPERTY(explore_plan_posts_once_and_waits_after, 300)
{
	const struct explore_model *m = random_plan();
	const struct explore_action *action;
	const struct explore_request *req;
	bool posted[EXPLORE_REQUESTS] = {};

	for (action = m->actions; action < m->actions + m->nr_actions; action++) {
		if (action->verb == EXPLORE_DO_AWAIT)
			CHECK(posted[action->request]);
		if (action->verb != EXPLORE_DO_POST)
			continue;
		CHECK(!posted[action->request] && action->end == m->requests[action->request].end);
		posted[action->request] = true;
	}
	for (req = m->requests + 1; req < m->requests + m->nr_requests; req++) {
		CHECK(posted[req - m->requests]);
		CHECK(req->retired || req->op == EXPLORE_RECV || req->fate == EXPLORE_REFUSED ||
		      m->links[req->link].sides[req->end].destroyed);
	}
}

/* A request that names a freed region fails for a reason that the plan does not know. */
static void check_regions_outlive_requests(const struct explore_model *m)
{
	const struct explore_request *req, *user[EXPLORE_ENDS][EXPLORE_KEYS + 1] = {}, **last;
	const struct explore_action *action;

	for (action = m->actions; action < m->actions + m->nr_actions; action++) {
		req = &m->requests[action->request];
		last = &user[req->end][req->lkey];
		if (action->verb == EXPLORE_DO_AWAIT)
			memset(user, 0, sizeof(user));
		if (action->verb != EXPLORE_DO_POST)
			continue;
		CHECK(!req->replaces || !*last ||
		      m->links[(*last)->link].sides[req->end].destroyed);
		*last = req->fate == EXPLORE_REFUSED ? *last : req;
	}
}

TEST(explore_plan_waits_before_it_replaces_a_region)
{
	struct explore_model *m = model_on(ample_terms(false), EXPLORE_CLIENT);

	CHECK(explore_plan(m, parsed("reg_mr/sync/write:server:flaw=rkey/local_inv:chain/reg_mr")));
	check_regions_outlive_requests(m);
}

PROPERTY(explore_plan_replaces_only_idle_regions, 300)
{
	check_regions_outlive_requests(random_plan());
}
