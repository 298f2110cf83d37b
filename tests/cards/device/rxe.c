// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the card needs of rxe's insides. */
#include "../rxe.h"
#include "card.h"

void soft_init(struct ib_device *ib)
{
	if (way_opa_mtu)
		to_rdev(ib)->port.mtu_cap = SZ_8K;
}

void soft_fetch(struct ib_qp *qp)
{
	rxe_sched_task(&to_rqp(qp)->send_task);
}

void soft_disarm(struct ib_cq *cq)
{
	WRITE_ONCE(to_rcq(cq)->notify, 0);
}

/* rxe_verbs.c calls this in place of rxe_sched_task(). */
void card_rxe_doorbell(struct rxe_task *task)
{
	if (task != &task->qp->send_task || !card_fetch_later(&task->qp->ibqp))
		rxe_sched_task(task);
}
