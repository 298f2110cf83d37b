// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Features that no attribute tells of, or that one promises in vain. The driver is asked
 * by a call that it can refuse. Requests go to a queue pair in the error state, as those
 * of ib_drain_qp() do, so nothing reaches the wire and no connection is at stake.
 */
#include "core/fabric/mr.h"
#include "core/fabric/probe.h"
#include "core/task/resource.h"

/* One request shows that the queue pair takes any, and one is the question. */
#define DEPTH	2

struct probe {
	struct krping_worker *w;
	struct ib_pd *pd;
	u32 port;
	struct krping_shape shape;
	struct ib_qp *qp;
	struct ib_cqe cqe;
};

static void probe_detach(void *object)
{
	struct probe *p = object;

	if (p->qp)
		ib_destroy_qp(p->qp);
}

static const struct krping_resource_ops probe_ops = { .detach = probe_detach };

static struct probe *probe_new(struct krping_worker *w, struct ib_pd *pd, u32 port)
{
	struct probe *p = krping_resource_alloc(w, sizeof(*p), &probe_ops);

	if (p)
		*p = (struct probe){ w, pd, port, { .send = DEPTH, .recv = 1, .send_sge = 1 } };
	return p;
}

/* Returns the driver's own errno. */
static int create_qp(struct probe *p, enum ib_qp_type type)
{
	const struct krping_shape *shape = &p->shape;
	struct ib_qp_init_attr attr = {
		.qp_type	= type,
		.sq_sig_type	= IB_SIGNAL_REQ_WR,
		.port_num	= p->port,
		.cap = {
			.max_send_wr	 = shape->send + 1,
			.max_recv_wr	 = shape->recv,
			.max_send_sge	 = shape->send_sge,
			.max_recv_sge	 = 1,
			.max_inline_data = shape->max_inline,
		},
	};
	struct krping_cq *cq;
	struct ib_qp *qp;

	cq = krping_cq_create(p->w, p->pd->device, KRPING_CQ_DIRECT, krping_shape_entries(shape),
			      0);
	if (!cq)
		return krping_error(p->w);
	krping_cq_close(cq);
	attr.send_cq = cq->ib;
	attr.recv_cq = cq->ib;
	qp = ib_create_qp(p->pd, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	p->qp = qp;
	p->shape.max_inline = attr.cap.max_inline_data;
	return 0;
}

/* Each driver has its own errnos for what it lacks. Any other failure answers nothing. */
static enum krping_answer judge(int err, bool einval_refuses)
{
	if (err == -EOPNOTSUPP || (err == -EINVAL && einval_refuses))
		return KRPING_REFUSED;
	return err ? KRPING_UNANSWERED : KRPING_ACCEPTED;
}

static int post(struct probe *p, struct ib_send_wr *wr)
{
	wr->wr_cqe = &p->cqe;
	wr->send_flags = IB_SEND_SIGNALED;
	return ib_post_send(p->qp, wr, NULL);
}

/* Returns whether there is a queue pair in the error state that takes requests. */
static bool open_qp(struct probe *p)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = p->port };
	int mask = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS;
	struct ib_rdma_wr write = { .wr.opcode = IB_WR_RDMA_WRITE };

	if (create_qp(p, IB_QPT_RC) || ib_modify_qp(p->qp, &attr, mask))
		return false;
	attr.qp_state = IB_QPS_ERR;
	return !ib_modify_qp(p->qp, &attr, IB_QP_STATE) && !post(p, &write.wr);
}

static enum krping_answer ask_for_atomics(struct probe *p)
{
	struct krping_buf *buf = krping_buf_alloc(p->w, p->pd->device, sizeof(u64),
						  KRPING_CONTIGUOUS);
	struct ib_sge sge;
	struct ib_atomic_wr add = {
		.wr = { .opcode = IB_WR_ATOMIC_FETCH_AND_ADD, .sg_list = &sge, .num_sge = 1 },
	};

	if (!buf || !open_qp(p))
		return KRPING_UNANSWERED;
	sge = krping_buf_sge(buf, p->pd, 0, sizeof(u64));
	/* EINVAL may only mean that this queue pair was never allowed an outstanding atomic. */
	return post(p, &add.wr) == -EOPNOTSUPP ? KRPING_REFUSED : KRPING_ACCEPTED;
}

static enum krping_answer ask_for_local_inv(struct probe *p)
{
	struct krping_mr *mr = krping_mr_alloc(p->w, p->pd, PAGE_SIZE);

	if (!mr || !open_qp(p))
		return KRPING_UNANSWERED;
	return judge(post(p, krping_mr_unbind(mr)), true);
}

static enum krping_answer ask(struct probe *p, unsigned int feature)
{
	switch (feature) {
	case KRPING_LIMIT_RC:
		return judge(create_qp(p, IB_QPT_RC), true);
	case KRPING_LIMIT_UD:
		return judge(create_qp(p, IB_QPT_UD), false);
	case KRPING_LIMIT_ATOMICS:
		return ask_for_atomics(p);
	default:
		return ask_for_local_inv(p);
	}
}

/**
 * krping_probe() - clear a limit if the driver refuses its feature
 * @w: holds the device
 * @pd: on the device
 * @port: its port
 * @feature: KRPING_LIMIT_RC, _UD, _ATOMICS or _LOCAL_INV
 * @limits: from krping_dev_describe()
 *
 * Without a clear answer the limit stands, and the test that needs the feature finds out.
 * A driver logs each refusal, so an answer is kept. iWARP is not asked: it must have RC
 * and LOCAL_INV, and only its CM can take a queue pair through its states.
 *
 * Return: 0 or an errno.
 */
int krping_probe(struct krping_worker *w, struct ib_pd *pd, u32 port, unsigned int feature,
		 u32 *limits)
{
	enum krping_answer *kept = krping_dev_answer(pd->device, feature);
	enum krping_answer answer = READ_ONCE(*kept);
	struct krping_scope scope = krping_scope(w);
	struct probe *p;

	if (!limits[feature] || rdma_protocol_iwarp(pd->device, port))
		return 0;
	if (answer == KRPING_UNANSWERED) {
		p = probe_new(w, pd, port);
		if (p)
			answer = ask(p, feature);
		krping_release(w, scope);
		if (krping_error(w))
			return krping_error(w);
		WRITE_ONCE(*kept, answer);
	}
	if (answer == KRPING_REFUSED)
		limits[feature] = 0;
	return 0;
}

/* The most inline data that a queue pair of @shape can have: @works or more, and less than its. */
u32 krping_probe_inline(struct krping_worker *w, struct ib_pd *pd, u32 port,
			const struct krping_shape *shape, u32 works)
{
	struct krping_scope scope = krping_scope(w);
	u32 fails = shape->max_inline;
	struct probe *p;

	while (fails - works > 1 && (p = probe_new(w, pd, port))) {
		u32 bytes = works + (fails - works) / 2;

		p->shape.send = shape->send;
		p->shape.send_sge = shape->send_sge;
		p->shape.max_inline = bytes;
		if (!create_qp(p, IB_QPT_RC) && p->shape.max_inline >= bytes)
			works = bytes;
		else
			fails = bytes;
		krping_release(w, scope);
	}
	return works;
}
