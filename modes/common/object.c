// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Making an object of a given size, and destroying it again. Each try returns the driver's answer,
 * which is the caller's to judge; but an object that was made must be as large as was asked for.
 */
#include "modes/common/object.h"

static void too_small(struct krping_session *s, const char *what)
{
	krping_fail(&s->worker, -EIO, "%s was made smaller than was asked for, not refused", what);
}

int krping_try_qp(struct krping_session *s, struct ib_cq *cq, struct ib_qp_cap asked)
{
	struct ib_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = asked, .qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR, .port_num = s->path.port,
	};
	struct ib_qp *qp = ib_create_qp(s->pd, &attr);

	if (IS_ERR(qp))
		return PTR_ERR(qp);
	if (attr.cap.max_send_wr < asked.max_send_wr || attr.cap.max_recv_wr < asked.max_recv_wr ||
	    attr.cap.max_send_sge < asked.max_send_sge ||
	    attr.cap.max_recv_sge < asked.max_recv_sge)
		too_small(s, "a queue pair");
	ib_destroy_qp(qp);
	return 0;
}

/* No message takes these receives, so they need no memory. */
static void fill_srq(struct krping_worker *w, struct ib_srq *srq, u32 depth)
{
	struct ib_recv_wr wr = {};
	int err = 0;
	u32 n;

	for (n = 0; n < depth && !err; n += !err) {
		err = ib_post_srq_recv(srq, &wr, NULL);
		krping_progress(w);
	}
	if (err)
		krping_fail(w, -EIO, "a shared queue of %u took only %u receives: %pe", depth, n,
			    ERR_PTR(err));
}

int krping_try_srq(struct krping_session *s, u32 depth, u32 segs, bool fill)
{
	struct ib_srq_init_attr init = {
		.attr = { .max_wr = depth, .max_sge = segs }, .srq_type = IB_SRQT_BASIC
	};
	struct ib_srq *srq = ib_create_srq(s->pd, &init);

	if (IS_ERR(srq))
		return PTR_ERR(srq);
	if (fill)
		fill_srq(&s->worker, srq, depth);
	else if (init.attr.max_wr < depth || init.attr.max_sge < segs)
		too_small(s, "a shared queue");
	ib_destroy_srq(srq);
	return 0;
}

int krping_try_cq(struct krping_session *s, u32 entries)
{
	struct ib_cq *cq = ib_create_cq(s->path.ib, NULL, NULL, NULL,
					&(struct ib_cq_init_attr){ .cqe = entries });

	if (IS_ERR(cq))
		return PTR_ERR(cq);
	/* A ring of 2^n entries may report one fewer. */
	if (cq->cqe < entries - is_power_of_2(entries))
		too_small(s, "a completion queue");
	ib_destroy_cq(cq);
	return 0;
}

int krping_try_mr(struct krping_session *s, u32 pages)
{
	struct ib_mr *mr = ib_alloc_mr(s->pd, IB_MR_TYPE_MEM_REG, pages);

	if (IS_ERR(mr))
		return PTR_ERR(mr);
	ib_dereg_mr(mr);
	return 0;
}

/* Does nothing unless @err is set. */
void krping_not_made(struct krping_session *s, const char *what, u32 size, int err)
{
	if (err)
		krping_fail(&s->worker, -EIO, "%s of %u is advertised, but making it returned %pe",
			    what, size, ERR_PTR(err));
}
