// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=mw: every rule, for each kind of window that the peer has, by each operation. */
#include "modes/modes.h"
#include "modes/mw/mw.h"

static const char * const kind_names[KRPING_MW_KINDS] = { "fastreg", "type1", "type2" };

/* A place in the list of all cases. */
struct cursor {
	enum krping_mw_kind kind;
	const struct mw_case *c;
	enum mw_op op;
	char name[KRPING_WORD_LEN];
};

static bool among(u8 set, unsigned int member)
{
	return !set || (set & BIT(member));
}

/* Move to the next case that @opts select. A cursor of zeroes is before the first. */
static bool next_case(struct cursor *at, const struct krping_opts *opts)
{
	for (;;) {
		if (!at->c) {
			at->c = mw_cases;
		} else if (++at->op == MW_OPS) {
			at->op = 0;
			at->c++;
		}
		if (!at->c->name) {
			at->c = mw_cases;
			if (++at->kind == KRPING_MW_KINDS)
				return false;
		}
		snprintf(at->name, sizeof(at->name), "%s.%s.%s", kind_names[at->kind], at->c->name,
			 mw_op_name(at->op));
		if (among(at->c->kinds, at->kind) && among(at->c->ops, at->op) &&
		    krping_case_selected(opts, at->name))
			return true;
	}
}

static bool selects_any(const struct krping_opts *opts, u64 kinds)
{
	struct cursor at = {};

	while (next_case(&at, opts))
		if (kinds & BIT(at.kind))
			return true;
	return false;
}

static int mw_check(const struct krping_mode *mode, struct krping_opts *opts,
		    struct seq_buf *why)
{
	return selects_any(opts, U64_MAX) ? 0 :
	       krping_no_such_case(opts, "fastreg., type1. or type2.", why);
}

static int mw_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		   struct seq_buf *why)
{
	int err = krping_needs_fast_reg(limits, why);

	if (err)
		return err;
	return krping_needs(limits[KRPING_LIMIT_READS], "READs", why);
}

static int run_case(struct mw_trial *t, const struct cursor *at, u64 served, u64 present)
{
	int err;

	if (!(served & BIT(at->kind)))
		return krping_fail(t->w, -EOPNOTSUPP, "%s windows need %s as the server",
				   kind_names[at->kind],
				   at->kind == KRPING_MW_FASTREG ? "the module" : "krping-mw-peer");
	if (!(present & BIT(at->kind)))
		return krping_fail(t->w, -EOPNOTSUPP, "the peer's device has no %s memory windows",
				   kind_names[at->kind]);
	if (at->op == MW_ATOMIC && !t->s->limits[KRPING_LIMIT_ATOMICS])
		return krping_fail(t->w, -EOPNOTSUPP, "the device, or the peer's, has no atomics");
	t->c = at->c;
	t->kind = at->kind;
	t->op = at->op;
	t->at = at->c->at;
	if (at->op == MW_ATOMIC)
		t->at = (struct mw_range){ ALIGN_DOWN(t->at.offset + max(t->at.len, 8ULL) - 8, 8),
					   8 };
	/* A case sees the same data whether it runs alone or among the others. */
	t->seed = krping_mix(t->s->opts.seed, (at->c - mw_cases) * MW_OPS + at->op);
	err = mw_begin(t);
	if (!err)
		at->c->run(t);
	return err;
}

static int run_cases(struct mw_trial *t, struct krping_suite *suite, u64 served, u64 present)
{
	const struct krping_opts *opts = &t->s->opts;
	/* Kinds that the peer does not serve are left out, unless nothing else was asked for. */
	bool picky = selects_any(opts, served);
	struct cursor at = {};
	int err = 0;

	while (!err && next_case(&at, opts)) {
		if (picky && !(served & BIT(at.kind)))
			continue;
		krping_case_begin(suite, t->s);
		run_case(t, &at, served, present);
		err = krping_case_end(suite, at.name, at.c->rule);
	}
	return err;
}

static int mw_client(struct krping_session *s)
{
	struct krping_worker *w = &s->worker;
	struct krping_suite *suite = krping_alloc(w, sizeof(*suite));
	struct mw_trial *t = krping_alloc(w, sizeof(*t));
	u64 served, present, done;
	int err;

	if (!t)
		return krping_error(w);
	t->s = s;
	t->w = w;
	t->iwarp = rdma_protocol_iwarp(s->path.ib, s->path.port);
	/* The last page takes the probes. */
	t->buf = krping_buf_alloc(w, s->path.ib, KRPING_MW_REGION_LEN + SZ_4K, KRPING_SCATTERED);
	err = mw_ask(t, &(struct krping_mw_request){ .op = KRPING_MW_OFFER });
	served = t->reply.key;
	present = t->reply.addr;
	for (done = 0; !err && krping_suite_again(&s->opts, done); done++)
		err = run_cases(t, suite, served, present);
	if (!err)
		err = mw_ask(t, &(struct krping_mw_request){ .op = KRPING_MW_END });
	if (err)
		return err;
	return krping_suite_end(suite);
}

const struct krping_mode krping_mw = {
	.name		= "mw",
	.options	= "case count seed",
	.invalidates	= true,
	.check		= mw_check,
	.tune		= mw_tune,
	.client		= mw_client,
	.server		= mw_serve,
};
