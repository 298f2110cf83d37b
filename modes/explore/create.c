// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The step create: an object comes and goes beside those of the program. */
#include <linux/delay.h>

#include "core/fabric/qp.h"
#include "modes/common/mapping.h"
#include "modes/common/object.h"
#include "modes/explore/explore.h"

/* Past this a limit is not tried, or one program would take as long as hundreds. */
#define MOST_ENTRIES	SZ_32K
#define MOST_PAGES	SZ_1K
#define FEW		4
#define NAP_US		100

static u32 advertised(const struct explorer *x, enum explore_object of)
{
	const struct ib_device_attr *dev = &x->s->path.ib->attrs;
	const u32 limits[] = {
		[EXPLORE_A_SQ]		= dev->max_qp_wr,
		[EXPLORE_A_RQ]		= dev->max_qp_wr,
		[EXPLORE_A_SEND_SGE]	= dev->max_send_sge,
		[EXPLORE_A_RECV_SGE]	= dev->max_recv_sge,
		[EXPLORE_A_CQ]		= dev->max_cqe,
		[EXPLORE_A_SRQ]		= dev->max_srq_wr,
		[EXPLORE_A_SRQ_SGE]	= dev->max_srq_sge,
		[EXPLORE_A_MR]		= dev->max_fast_reg_page_list_len,
	};

	return limits[of];
}

static u32 size_for(const struct explorer *x, const struct explore_step *step)
{
	u32 limit = advertised(x, step->of);

	switch (step->size) {
	case EXPLORE_NONE:
		return 0;
	case EXPLORE_MOST:
		if (step->of == EXPLORE_A_MR)
			return min_t(u32, limit, MOST_PAGES);
		return limit <= MOST_ENTRIES ? limit : SZ_1K;
	case EXPLORE_PAST:
		if (step->of == EXPLORE_A_MR && limit >= SZ_1M)
			return MOST_PAGES;
		/* One more may be within what it takes, and asking for that memory may warn. */
		return step->of == EXPLORE_A_CQ ? 2 * limit : limit + 1;
	default:
		return min(step->entries, limit);
	}
}

static void count_flush(struct krping_cq *cq, const struct ib_wc *wc)
{
	if (wc->wr_id != ++cq->extra[0] || wc->status != IB_WC_WR_FLUSH_ERR)
		krping_fail(cq->owner, -EIO, "receive %llu completed with \"%s\" in place %llu",
			    wc->wr_id, ib_wc_status_msg(wc->status), cq->extra[0]);
}

/* A query may admit to more than the creation did. */
static u32 granted_receives(struct krping_conn *conn)
{
	struct ib_qp_init_attr init = {};
	struct ib_qp_attr attr = {};

	ib_query_qp(conn->qp, &attr, IB_QP_CAP, &init);
	return max3(conn->cap.max_recv_wr, attr.cap.max_recv_wr, init.cap.max_recv_wr);
}

static void await_flush(struct explorer *x, struct krping_cq *cq, u32 posted)
{
	unsigned long deadline = jiffies + x->w->timeout;
	bool late = false;

	while (cq->extra[0] < posted && !explore_stopped(x)) {
		krping_catch_up(x->w);
		if (krping_cq_poll(cq))
			continue;
		if (late)
			krping_fail(x->w, -EIO, "only %llu of %u receives were flushed",
				    cq->extra[0], posted);
		usleep_range_state(NAP_US, 2 * NAP_US, TASK_IDLE);
		late = time_after(jiffies, deadline);
	}
}

/* It must take all that it has granted. It may take one more, but must flush all that it takes. */
static void fill_receives(struct explorer *x, u32 depth)
{
	u32 room = min_t(u32, 2 * depth + 64, x->s->path.ib->attrs.max_cqe - 1), granted, n;
	struct krping_plan plan = { { 1, depth, 1, 1 } };
	struct ib_recv_wr wr = {};
	struct krping_conn *conn;
	int err = 0;

	plan.cq = krping_cq_create(x->w, x->s->path.ib, KRPING_CQ_DIRECT, room, sizeof(u64));
	conn = krping_create_by_hand(x->s, &plan);
	if (!conn)
		return;
	plan.cq->on_wc = count_flush;
	krping_cq_withhold(plan.cq);
	krping_conn_expect(conn, KRPING_MAY_FAIL);
	if (krping_path_enter(x->s, conn, 0, &(struct krping_qp_path){}, IB_QPS_INIT))
		return;
	granted = min(granted_receives(conn), room - 1);
	for (n = 0; n <= granted && !err; n += !err) {
		wr.wr_id = n + 1;
		err = ib_post_recv(conn->qp, &wr, NULL);
		krping_progress(x->w);
	}
	if (n < granted)
		krping_fail(x->w, -EIO, "a queue of %u took only %u receives: %pe", granted, n,
			    ERR_PTR(err));
	krping_conn_break(conn);
	await_flush(x, plan.cq, n);
}

/* One page stands for all, since the list is never registered. */
static void fill_region(struct explorer *x, u32 pages)
{
	u32 page = krping_mr_page_size(x->s->path.ib), i;
	struct krping_mr *mr = krping_mr_alloc(x->w, x->s->pd, (size_t)pages * page);
	struct scatterlist *sg;

	if (!mr)
		return;
	for_each_sg(mr->sgt.sgl, sg, pages, i) {
		sg_dma_address(sg) = krping_buf_dma(x->flat, 0);
		sg_dma_len(sg) = page;
	}
	krping_map_list(x->w, mr, &(struct krping_sg_list){ mr->sgt.sgl, pages, 0, page });
}

/* Returns the driver's answer. */
static int try(struct explorer *x, const struct explore_action *action, u32 size, bool legal)
{
	struct ib_cq *cq = x->o.cqs[action->cq]->ib;
	struct krping_session *s = x->s;

	switch (explore_step_at(x, action)->of) {
	case EXPLORE_A_SQ:
		return krping_try_qp(s, cq, (struct ib_qp_cap){ size, FEW, 1, 1 });
	case EXPLORE_A_RQ:
		return krping_try_qp(s, cq, (struct ib_qp_cap){ FEW, size, 1, !!size });
	case EXPLORE_A_SEND_SGE:
		return krping_try_qp(s, cq, (struct ib_qp_cap){ FEW, FEW, size, 1 });
	case EXPLORE_A_RECV_SGE:
		return krping_try_qp(s, cq, (struct ib_qp_cap){ FEW, FEW, 1, size });
	case EXPLORE_A_CQ:
		return krping_try_cq(s, size);
	case EXPLORE_A_SRQ:
		return krping_try_srq(s, size, 1, legal);
	case EXPLORE_A_SRQ_SGE:
		return krping_try_srq(s, FEW, size, legal);
	default:
		return krping_try_mr(s, size);
	}
}

/* A large queue may need more memory in one piece than there is; a page list does not. */
static void visit(struct explorer *x, const struct explore_action *action)
{
	static const char * const names[] = {
		"a send queue", "a receive queue", "a gather list", "a scatter list",
		"a completion queue", "a shared queue", "a shared scatter list", "a page list",
	};
	const struct explore_step *step = explore_step_at(x, action);
	bool legal = step->size != EXPLORE_PAST, region = step->of == EXPLORE_A_MR;
	u32 size = size_for(x, step);
	void *account = krping_alloc(x->w, 0);
	int err;

	if (!account || (legal && krping_charge(x->w, account, krping_queue_bytes(size, 1, 0))))
		return;
	err = try(x, action, size, legal);
	if (!size && err && err != -ENOMEM)
		krping_fail_call(x->w, err, "create a queue pair that only sends");
	else if (legal && (err != -ENOMEM || region))
		krping_not_made(x->s, names[step->of], size, err);
	if (legal && !err && region)
		fill_region(x, size);
	else if (legal && !err && size && step->of == EXPLORE_A_RQ)
		fill_receives(x, size);
}

/* A want of memory ends only this step. */
void explore_create(struct explorer *x, const struct explore_action *action)
{
	static const u8 subjects[] = {
		[EXPLORE_A_CQ] = EXPLORE_OF_CQ, [EXPLORE_A_SRQ] = EXPLORE_OF_SRQ,
		[EXPLORE_A_SRQ_SGE] = EXPLORE_OF_SRQ, [EXPLORE_A_MR] = EXPLORE_OF_KEY,
	};
	struct krping_scope scope = krping_scope(x->w);
	struct krping_catch *catch = krping_alloc(x->w, sizeof(*catch));
	int err;

	if (!catch)
		return;
	explore_doing(x, subjects[explore_step_at(x, action)->of], EXPLORE_BY_CREATE);
	krping_catch_begin(x->w, catch);
	visit(x, action);
	err = krping_catch_end(x->w, catch);
	if (err && err != -ENOMEM)
		krping_error_forward(&catch->error, x->w->error);
	krping_release(x->w, scope);
}
