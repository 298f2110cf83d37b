// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the card needs of siw's insides. */
#include "../siw.h"
#include "card.h"

void soft_init(struct ib_device *ib)
{
}

void soft_fetch(struct ib_qp *qp)
{
	siw_sq_start(to_siw_qp(qp));
}

void soft_disarm(struct ib_cq *cq)
{
	WRITE_ONCE(to_siw_cq(cq)->notify->flags, SIW_NOTIFY_NOT);
}

/* siw_verbs.c calls this in place of siw_sq_start(). */
int card_siw_doorbell(struct siw_qp *qp)
{
	return card_fetch_later(&qp->base_qp) ? 0 : siw_sq_start(qp);
}
