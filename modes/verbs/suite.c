// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=verbs: the list of cases, and running one at each end. */
#include "lib/pattern.h"
#include "modes/modes.h"
#include "modes/verbs/verbs.h"

/* The part of timeout= that is enough for what must follow at once. */
#define GRACE_SHARE	5

static const struct verbs_case *const groups[] = {
	verbs_data,	verbs_completion, verbs_notify,	  verbs_order,	  verbs_error,
	verbs_room,	verbs_life,	  verbs_atomic,	  verbs_datagram, verbs_limit,
	verbs_qp,	verbs_srq,	  verbs_cq_cases, verbs_event,	  verbs_handler,
	verbs_recovery, verbs_map_cases,  verbs_rw,	  verbs_object,	  verbs_cm,
};

static_assert(KRPING_WR_RDMA_READ_WITH_INV == (int)IB_WR_RDMA_READ_WITH_INV);
static_assert(KRPING_WR_REG_MR == (int)IB_WR_REG_MR);

static const u32 operation_needs[IB_WR_REG_MR + 1] = {
	[IB_WR_RDMA_READ]		= VERBS_NEEDS(READS),
	[IB_WR_SEND_WITH_IMM]		= VERBS_NEEDS(IMM),
	[IB_WR_RDMA_WRITE_WITH_IMM]	= VERBS_NEEDS(IMM),
	[IB_WR_RDMA_READ_WITH_INV]	= VERBS_NEEDS(READ_INV),
	[IB_WR_ATOMIC_CMP_AND_SWP]	= VERBS_NEEDS(ATOMICS),
	[IB_WR_ATOMIC_FETCH_AND_ADD]	= VERBS_NEEDS(ATOMICS),
	[IB_WR_LOCAL_INV]		= VERBS_NEEDS(LOCAL_INV),
};

static const char * const features[KRPING_ALL_LIMITS] = {
	[KRPING_LIMIT_SRQ_DEPTH]	= "shared receive queues",
	[KRPING_LIMIT_READS]		= "READs",
	[KRPING_LIMIT_ATOMICS]		= "atomics",
	[KRPING_LIMIT_IMM]		= "immediate data",
	[KRPING_LIMIT_UD]		= "datagrams",
	[KRPING_LIMIT_MCAST]		= "multicast",
	[KRPING_LIMIT_READ_INV]		= "READ_WITH_INV",
	[KRPING_LIMIT_LOCAL_INV]	= "LOCAL_INV",
};

/* What a case goes by on the wire; never 0. */
static u64 id_of(const struct krping_case *c)
{
	const char *at;
	u64 id = 0;

	for (at = c->name; *at; at++)
		id = krping_mix(id, *at);
	return id | 1;
}

static const struct verbs_case *steps_of(const struct krping_rule *rule)
{
	const struct verbs_case *c;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(groups); i++)
		for (c = groups[i]; c->name; c++)
			if (!strcmp(c->name, rule->name))
				return c;
	return NULL;
}

static int verbs_check(const struct krping_mode *mode, struct krping_opts *opts,
		       struct seq_buf *why)
{
	if (!opts->lenient && opts->rnr_retry < KRPING_RETRY_MOST)
		return krping_invalid(why, "\"rnr_retry\": each case of test=verbs sets its own");
	return krping_suite_check(mode, opts, why);
}

static int verbs_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		      struct seq_buf *why)
{
	return krping_needs_fast_reg(limits, why);
}

/* Returns false, and has skipped the case, if a device lacks something for it. */
static bool choose(struct verbs_trial *t, const struct krping_case *c)
{
	unsigned long needs, limit;

	t->c = steps_of(c->rule);
	t->op = c->op;
	t->dma = c->dma;
	/* A case sees the same data whether it runs alone or among the others. */
	t->random = krping_mix(t->s->opts.seed, id_of(c));

	needs = t->c->needs | operation_needs[t->op];
	for_each_set_bit(limit, &needs, KRPING_ALL_LIMITS)
		if (!t->s->limits[limit])
			verbs_skip(t, "the device, or the peer's, has no %s", features[limit]);
	if (t->c->ib_only && t->terms.iwarp)
		verbs_skip(t, "iWARP leaves that to its CM and to TCP");
	if (t->dma && t->terms.iwarp && verbs_is(t->op, VERBS_FETCHING))
		verbs_skip(t, "on iWARP the sink of a READ needs a registered key");
	return verbs_ok(t);
}

static void run_steps(struct verbs_trial *t)
{
	if (!t->c->bare)
		verbs_open(t, NULL);
	if (verbs_ok(t))
		t->c->run(t);
	verbs_close(t);
	krping_await_cause(t->w);
	if (t->c->large && krping_error_code(t->w->error) == -ENOMEM)
		t->w->error->cause.v.err = -EOPNOTSUPP;
}

/* A driver that loses all completions of a kind must not cost timeout= in every case. */
static void lose_patience(struct verbs_trial *t)
{
	if (krping_error_code(t->w->error) == -ETIMEDOUT)
		t->w->timeout = max(t->w->timeout / 2, t->grace);
}

static struct verbs_trial *start(struct krping_session *s)
{
	struct verbs_trial *t = krping_alloc(&s->worker, sizeof(*t));

	if (!t)
		return NULL;
	t->s = s;
	t->w = &s->worker;
	t->side = s->client ? VERBS_CLIENT : VERBS_SERVER;
	t->timeout = t->w->timeout;
	t->grace = t->timeout / GRACE_SHARE + 1;
	return verbs_agree(t) ? NULL : t;
}

static void lead_case(void *trial, const struct krping_case *c)
{
	struct verbs_trial *t = trial;

	memset_startat(t, 0, c);
	if (!choose(t, c))
		return;
	t->announced = true;
	/* Without the announcement there would be no verdict to wait for. */
	if (verbs_announce(t, id_of(c)))
		krping_error_forward(t->w->error, t->w->cancel);
	run_steps(t);
	if (!verbs_tell_verdict(t))
		verbs_hear_verdict(t, t->w->error);
	lose_patience(t);
}

static int settle(void *trial, struct krping_watch *watch)
{
	return ((struct verbs_trial *)trial)->announced ? krping_watch_hear(watch) : 0;
}

static int finish(void *trial)
{
	struct verbs_trial *t = trial;

	t->w->timeout = t->timeout;
	return verbs_announce(t, 0);
}

static int verbs_client(struct krping_session *s)
{
	static const struct krping_suite_ops ops = { NULL, lead_case, settle, finish };
	struct verbs_trial *t = start(s);

	return t ? krping_suite_run(s, &ops, t) : krping_error(&s->worker);
}

static int follow_case(struct verbs_trial *t, struct krping_catch *catch, u64 id)
{
	struct krping_case c = { &krping_verbs_catalog };
	struct krping_scope scope = krping_scope(t->w);
	bool found = false;
	int err;

	memset_startat(t, 0, c);
	krping_catch_begin(t->w, catch);
	while (!found && krping_case_next(&c, ""))
		found = id_of(&c) == id;
	if (!found)
		verbs_skip(t, "the server's release lacks the case");
	else if (choose(t, &c))
		run_steps(t);
	err = verbs_tell_verdict(t);
	lose_patience(t);

	/* The client may be waiting for a connection, and deaf until that is refused. */
	krping_refuse_requests(t->s, t->w, "the case is over");
	/*
	 * After a failure the client may still be at its steps. Were the connections to go now,
	 * its requests would fail, and it would blame the device for that.
	 */
	if (!err && !verbs_ok(t) && !t->unanswered)
		err = verbs_hear_verdict(t, &catch->error);
	krping_release(t->w, scope);
	krping_catch_end(t->w, catch);
	return err ? err : verbs_hear_verdict(t, &catch->error);
}

static int verbs_server(struct krping_session *s)
{
	struct krping_catch *catch = krping_alloc(&s->worker, sizeof(*catch));
	struct krping_watch *watch = krping_watch_create(s);
	struct verbs_trial *t = start(s);
	int err;
	u64 id;

	if (!t)
		return krping_error(&s->worker);
	do {
		err = verbs_await_case(t, &id);
		if (err || !id)
			break;
		krping_evidence_restart(s);
		krping_watch_begin(watch);
		err = follow_case(t, catch, id);
		krping_watch_end(watch);
		if (!err)
			err = krping_watch_tell(watch);
	} while (!err);
	t->w->timeout = t->timeout;
	return err;
}

const struct krping_mode krping_verbs = {
	.name		= "verbs",
	.options	= "case count seed",
	.invalidates	= true,
	.watches	= true,
	.check		= verbs_check,
	.tune		= verbs_tune,
	.client		= verbs_client,
	.server		= verbs_server,
	.data		= &krping_verbs_catalog,
};
