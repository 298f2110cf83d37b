// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=mw: every rule, for each kind of window that the peer has, by each operation. */
#include "modes/modes.h"
#include "modes/mw/mw.h"

static int mw_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		   struct seq_buf *why)
{
	int err = krping_needs_fast_reg(limits, why);

	if (err)
		return err;
	return krping_needs(limits[KRPING_LIMIT_READS], "READs", why);
}

/* Kinds that the peer does not serve are left out, unless nothing else was asked for. */
static bool wanted(void *trial, const struct krping_case *c)
{
	const struct mw_trial *t = trial;

	return !t->picky || (t->served & BIT(c->kind));
}

static void run_case(void *trial, const struct krping_case *c)
{
	size_t index = c->rule - krping_mw_catalog.rules;
	struct mw_trial *t = trial;

	if (!(t->served & BIT(c->kind)))
		krping_fail(t->w, -EOPNOTSUPP, "%s windows need %s as the server",
			    krping_mw_kinds[c->kind],
			    c->kind == KRPING_MW_FASTREG ? "the module" : "krping-mw-peer");
	if (!(t->present & BIT(c->kind)))
		krping_fail(t->w, -EOPNOTSUPP, "the peer's device has no %s memory windows",
			    krping_mw_kinds[c->kind]);
	if (c->op == MW_ATOMIC && !t->s->limits[KRPING_LIMIT_ATOMICS])
		krping_fail(t->w, -EOPNOTSUPP, "the device, or the peer's, has no atomics");

	t->c = &mw_cases[index];
	t->kind = c->kind;
	t->op = c->op;
	t->at = t->c->at;
	if (t->op == MW_ATOMIC)
		t->at = (struct mw_range){ ALIGN_DOWN(t->at.offset + max(t->at.len, 8ULL) - 8, 8),
					   8 };
	/* A case sees the same data whether it runs alone or among the others. */
	t->seed = krping_mix(t->s->opts.seed, index * MW_OPS + t->op);
	if (!mw_begin(t))
		t->c->run(t);
}

static int finish(void *trial)
{
	return mw_ask(trial, &(struct krping_mw_request){ .op = KRPING_MW_END });
}

static int mw_client(struct krping_session *s)
{
	static const struct krping_suite_ops ops = { wanted, run_case, mw_settle, finish };
	struct krping_mw_request offer = { .op = KRPING_MW_OFFER };
	struct krping_case c = { &krping_mw_catalog };
	struct krping_worker *w = &s->worker;
	struct mw_trial *t = krping_alloc(w, sizeof(*t));

	if (!t)
		return krping_error(w);
	t->s = s;
	t->w = w;
	t->iwarp = rdma_protocol_iwarp(s->path.ib, s->path.port);
	/* The last page takes the probes. */
	t->buf = krping_buf_alloc(w, s->path.ib, KRPING_MW_REGION_LEN + SZ_4K, KRPING_SCATTERED);
	if (mw_ask(t, &offer))
		return krping_error(w);
	t->served = t->reply.key;
	t->present = t->reply.addr;
	while (!t->picky && krping_case_next(&c, s->opts.cases))
		t->picky = t->served & BIT(c.kind);
	return krping_suite_run(s, &ops, t);
}

const struct krping_mode krping_mw = {
	.name		= "mw",
	.options	= "case count seed",
	.invalidates	= true,
	.watches	= true,
	.check		= krping_suite_check,
	.tune		= mw_tune,
	.client		= mw_client,
	.server		= mw_serve,
	.data		= &krping_mw_catalog,
};
