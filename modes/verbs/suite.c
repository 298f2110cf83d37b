// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=verbs: the list of cases, and running one at each end. */
#include "lib/pattern.h"
#include "modes/modes.h"
#include "modes/verbs/verbs.h"

/* The part of timeout= that is enough for what must follow at once. */
#define GRACE_SHARE	5

static const struct verbs_case * const groups[] = {
	verbs_data, verbs_completion, verbs_notify, verbs_order, verbs_error, verbs_room,
	verbs_life, verbs_atomic, verbs_datagram, verbs_limit,
};

static const struct operation {
	enum ib_wr_opcode opcode;
	const char *name;
	u32 needs;
} operations[] = {
	{ IB_WR_SEND, "send" },
	{ IB_WR_RDMA_WRITE, "write" },
	{ IB_WR_RDMA_READ, "read", VERBS_NEEDS(READS) },
	{ IB_WR_SEND_WITH_IMM, "imm_send", VERBS_NEEDS(IMM) },
	{ IB_WR_RDMA_WRITE_WITH_IMM, "imm_write", VERBS_NEEDS(IMM) },
	{ IB_WR_SEND_WITH_INV, "inv_send" },
	{ IB_WR_RDMA_READ_WITH_INV, "inv_read", VERBS_NEEDS(READ_INV) },
	{ IB_WR_ATOMIC_CMP_AND_SWP, "swap", VERBS_NEEDS(ATOMICS) },
	{ IB_WR_ATOMIC_FETCH_AND_ADD, "add", VERBS_NEEDS(ATOMICS) },
	{ IB_WR_REG_MR, "reg_mr" },
	{ IB_WR_LOCAL_INV, "local_inv", VERBS_NEEDS(LOCAL_INV) },
};

static const char * const features[KRPING_ALL_LIMITS] = {
	[KRPING_LIMIT_SRQ_DEPTH]	= "shared receive queues",
	[KRPING_LIMIT_READS]		= "READs",
	[KRPING_LIMIT_ATOMICS]		= "atomics",
	[KRPING_LIMIT_IMM]		= "immediate data",
	[KRPING_LIMIT_UD]		= "datagrams",
	[KRPING_LIMIT_READ_INV]		= "READ_WITH_INV",
	[KRPING_LIMIT_LOCAL_INV]	= "LOCAL_INV",
};

/* A place in the list of all cases. Zeroes are before the first. */
struct cursor {
	u32 group;
	const struct verbs_case *c;
	u32 variant;		/* twice the operation's place, and one more for the DMA key */
	char name[KRPING_WORD_LEN];
	u64 id;			/* what the name goes by on the wire; never 0 */
};

static const struct operation *operation_at(const struct cursor *at)
{
	return &operations[at->variant / 2];
}

static bool dma_at(const struct cursor *at)
{
	return at->variant % 2;
}

static void name_case(struct cursor *at)
{
	struct seq_buf name = krping_text(at->name, sizeof(at->name));
	const char *c;

	seq_buf_printf(&name, "%s", at->c->name);
	if (at->c->ops)
		seq_buf_printf(&name, ".%s", operation_at(at)->name);
	if (at->c->keys)
		seq_buf_printf(&name, dma_at(at) ? ".dma" : ".reg");
	for (at->id = 0, c = at->name; *c; c++)
		at->id = krping_mix(at->id, *c);
	at->id |= 1;
}

static bool next_case(struct cursor *at)
{
	do {
		if (!at->c) {
			at->c = groups[0];
		} else if (++at->variant == 2 * ARRAY_SIZE(operations)) {
			at->variant = 0;
			at->c++;
		}
		if (!at->c->name) {
			if (++at->group == ARRAY_SIZE(groups))
				return false;
			at->c = groups[at->group];
		}
	} while (!verbs_is(operation_at(at)->opcode, at->c->ops ?: VERBS_SEND) ||
		 (dma_at(at) && !at->c->keys));
	name_case(at);
	return true;
}

static bool next_selected(struct cursor *at, const struct krping_opts *opts)
{
	while (next_case(at))
		if (krping_case_selected(opts, at->name))
			return true;
	return false;
}

static int verbs_check(const struct krping_mode *mode, struct krping_opts *opts,
		       struct seq_buf *why)
{
	static const char starts[] =
		"data., completion., notify., order., error., life., atomic., datagram. or limit.";
	struct cursor at = {};

	if (!opts->lenient && opts->rnr_retry < KRPING_RETRY_MOST)
		return krping_invalid(why, "\"rnr_retry\": each case of test=verbs sets its own");
	return next_selected(&at, opts) ? 0 : krping_no_such_case(opts, starts, why);
}

static int verbs_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		      struct seq_buf *why)
{
	return krping_needs_fast_reg(limits, why);
}

static void reset(struct verbs_trial *t)
{
	memset_startat(t, 0, c);
}

/* Returns false, and has skipped the case, if a device lacks something for it. */
static bool choose(struct verbs_trial *t, const struct cursor *at)
{
	unsigned long needs = at->c->needs | operation_at(at)->needs, limit;

	t->c = at->c;
	t->op = operation_at(at)->opcode;
	t->dma = dma_at(at);
	/* A case sees the same data whether it runs alone or among the others. */
	t->random = krping_mix(t->s->opts.seed, at->id);
	for_each_set_bit(limit, &needs, KRPING_ALL_LIMITS)
		if (!t->s->limits[limit])
			verbs_skip(t, "the device, or the peer's, has no %s", features[limit]);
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
static void lose_patience(struct verbs_trial *t, const struct krping_error *verdict)
{
	if (krping_error_code(verdict) == -ETIMEDOUT)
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
	t->grace = t->w->timeout / GRACE_SHARE + 1;
	return verbs_agree(t) ? NULL : t;
}

static int lead_case(struct verbs_trial *t, struct krping_suite *suite, const struct cursor *at)
{
	reset(t);
	krping_case_begin(suite, t->s);
	if (choose(t, at)) {
		/* Without the announcement there would be no verdict to wait for. */
		if (verbs_announce(t, at->id))
			krping_case_give_up(t->s);
		run_steps(t);
		if (!verbs_tell_verdict(t))
			verbs_hear_verdict(t, &suite->catch.error);
	}
	lose_patience(t, &suite->catch.error);
	return krping_case_end(suite, at->name, at->c->rule);
}

static int verbs_client(struct krping_session *s)
{
	struct krping_suite *suite = krping_alloc(&s->worker, sizeof(*suite));
	unsigned long timeout = s->worker.timeout;
	struct verbs_trial *t = start(s);
	int err = krping_error(&s->worker);
	u64 done;

	for (done = 0; !err && krping_suite_again(&s->opts, done); done++) {
		struct cursor at = {};

		while (!err && next_selected(&at, &s->opts))
			err = lead_case(t, suite, &at);
	}
	s->worker.timeout = timeout;
	if (!err)
		err = verbs_announce(t, 0);
	if (err)
		return err;
	return krping_suite_end(suite);
}

static int follow_case(struct verbs_trial *t, struct krping_suite *suite, u64 id)
{
	struct krping_session *s = t->s;
	struct cursor at = {};
	int err;

	reset(t);
	krping_case_begin(suite, s);
	while (at.id != id && next_case(&at))
		;
	if (at.id != id)
		verbs_skip(t, "the server's release lacks the case");
	else if (choose(t, &at))
		run_steps(t);
	err = verbs_tell_verdict(t);
	lose_patience(t, &suite->catch.error);
	/* The client may be waiting for a connection, and deaf until that is refused. */
	krping_refuse_requests(s, t->w, "the case is over");
	/*
	 * After a failure the client may still be at its steps. Were the connections to go now,
	 * its requests would fail, and it would blame the device for that.
	 */
	if (!err && !verbs_ok(t) && !t->unanswered)
		err = verbs_hear_verdict(t, &suite->catch.error);
	krping_release(t->w, suite->scope);
	krping_catch_end(t->w, &suite->catch);
	if (err)
		return err;
	return verbs_hear_verdict(t, &suite->catch.error);
}

static int verbs_server(struct krping_session *s)
{
	struct krping_suite *suite = krping_alloc(&s->worker, sizeof(*suite));
	unsigned long timeout = s->worker.timeout;
	struct verbs_trial *t = start(s);
	int err = krping_error(&s->worker);
	u64 id;

	while (!err) {
		err = verbs_await_case(t, &id);
		if (err || !id)
			break;
		err = follow_case(t, suite, id);
	}
	s->worker.timeout = timeout;
	return err;
}

const struct krping_mode krping_verbs = {
	.name		= "verbs",
	.options	= "case count seed",
	.invalidates	= true,
	.check		= verbs_check,
	.tune		= verbs_tune,
	.client		= verbs_client,
	.server		= verbs_server,
};
