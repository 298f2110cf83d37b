# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: posting from a completion handler.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# rxe reported a send before it freed the slot, so the handler found the queue full.
fault rxe.handler.send_slot "${V}handler.refill.softirq.write" EIO \
	'was refused in a completion handler: -ENOMEM' \
	rxe_comp.c 'queue_advance_consumer(qp->sq.queue, QUEUE_TYPE_FROM_CLIENT);' \
	'if (FAULT && post && qp_type(qp) == IB_QPT_RC && queue_full(qp->sq.queue, QUEUE_TYPE_FROM_CLIENT)) {
		rxe_cq_post(qp->scq, &cqe, 0); post = false; msleep(5); } @'
# The same bug of rxe, moved to the receive queue.
fault rxe.handler.receive_slot "${V}handler.receives" EIO \
	'was refused in a completion handler: -ENOMEM' \
	rxe_resp.c $'if (!qp->srq)\n\t\tqueue_advance_consumer' \
	'if (FAULT && !qp->srq && pkt && qp_type(qp) == IB_QPT_RC && !wc->status && wqe->dma.length > 1024 &&
		queue_count(qp->rq.queue, QUEUE_TYPE_FROM_CLIENT) == qp->rq.max_wr) {
		rxe_cq_post(qp->rcq, &cqe, bth_se(pkt)); msleep(5);
		queue_advance_consumer(qp->rq.queue, QUEUE_TYPE_FROM_CLIENT);
		qp->resp.wqe = NULL; goto finish; } @'
# rxe deadlocked on a local operation that a handler posted. Here it waits for the next post.
fault siw.handler.local_stalls "${V}handler.keys" ETIMEDOUT \
	'waiting for a LOCAL_INV of 0 bytes to complete' \
	siw_verbs.c 'if (wqe->wr_status != SIW_WR_IDLE' \
	'@ || (FAULT && in_serving_softirq() && sq_get_next(qp) &&
		(sq_get_next(qp)->opcode == SIW_OP_REG_MR || sq_get_next(qp)->opcode == SIW_OP_INVAL_STAG))'
# After irdma, which slept where it might not: "Fix sleep from invalid context BUG".
fault siw.handler.warning "${V}handler.shared" EIO "$COMPLAINED" \
	siw_verbs.c 'if (unlikely(!srq->is_kernel_res)) {' 'WARN_ON(FAULT && in_serving_softirq() && nth_time(1)); @'
