// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting from a completion handler, which the RDMA core calls from a softirq or a workqueue. */
#include "modes/explore/explore.h"

static void post_next(struct explorer *x, struct explore_wr *wr)
{
	const struct explore_request *req = &x->m->requests[wr - x->wrs];
	int err = ib_post_send(x->o.conns[req->link]->qp, &wr->send, NULL);

	if (err) {
		x->o.refused = wr;
		x->o.refusal = err;
	}
	WRITE_ONCE(x->o.handled, x->o.handled + 1);
}

void explore_done(struct ib_cq *ib, struct ib_wc *wc)
{
	struct explore_wr *wr = container_of(wc->wr_cqe, struct explore_wr, cqe);
	struct krping_cq *cq = ib->cq_context;
	struct explorer *x = cq->context;

	if (READ_ONCE(wr->then) && !wc->status) {
		spin_lock_bh(&x->posting);
		if (wr->then && !x->o.closing && !x->o.refused)
			post_next(x, wr->then);
		WRITE_ONCE(wr->then, NULL);
		spin_unlock_bh(&x->posting);
	}
	krping_cq_deliver(cq, wc);
}

/* No other post may come before the handlers have made the @nr from @first on. */
void explore_await_handlers(struct explorer *x, const struct explore_action *first, u32 nr)
{
	bool late = false;
	char error[24];
	u32 seen = 0;

	while (seen < nr && !late && !READ_ONCE(x->o.refused) && !explore_stopped(x)) {
		late = explore_overdue(x, READ_ONCE(x->o.handled) > seen, explore_patience(x));
		seen = READ_ONCE(x->o.handled);
	}
	spin_lock_bh(&x->posting);
	x->o.handled = 0;
	spin_unlock_bh(&x->posting);
	if (x->o.refused) {
		snprintf(error, sizeof(error), "%pe", ERR_PTR(x->o.refusal));
		explore_refused(x->m, &x->m->requests[x->o.refused - x->wrs], error);
	} else if (late && seen < nr) {
		explore_blame(x->m, EXPLORE_RULE_MISSING,
			      &x->m->requests[x->m->requests[first[seen].request].trigger],
			      "never came to its completion handler");
	}
}

/* After this, no queue pair is destroyed under a handler. */
void explore_stop_handlers(struct explorer *x)
{
	spin_lock_bh(&x->posting);
	x->o.closing = true;
	spin_unlock_bh(&x->posting);
}
