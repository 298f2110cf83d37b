# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: flushes and ib_drain_qp().
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

RXE_POST='full = queue_full(sq->queue, QUEUE_TYPE_FROM_ULP);'
A_MARKER='FAULT && qp_state(qp) == IB_QPS_ERR && ibwr->opcode == IB_WR_RDMA_WRITE && !ibwr->num_sge'
# irdma never flushed the marker of a pair that had worked: "Fix drain SQ hang with no completion".
fault rxe.drain.send_marker "${V}life.ib_drain.client.write" EIO \
	'ib_drain_qp() would never have returned: its send was not flushed' \
	rxe_verbs.h 'cleanup_work;' '@ bool worked;' \
	rxe_verbs.c "$RXE_POST" "if ($A_MARKER && qp->worked) { return 0; }
		if (length >= 1024 || (length && ibwr->opcode != IB_WR_SEND)) { qp->worked = true; } @"
# rxe did not flush a receive that was posted after the error. Here, if the queue had run empty.
fault rxe.drain.receive_marker "${V}life.ib_drain.idle" EIO \
	'ib_drain_qp() would never have returned: its receive was not flushed' \
	rxe_verbs.h 'cleanup_work;' '@ bool starved, erred;' \
	rxe_qp.c $'void rxe_qp_error(struct rxe_qp *qp)\n{' \
	'@ if (FAULT && qp->attr.dest_qp_num && qp->rq.queue && !qp->erred) {
		qp->starved = queue_empty(qp->rq.queue, QUEUE_TYPE_FROM_CLIENT); } qp->erred = true;' \
	rxe_verbs.c 'spin_lock_irqsave(&rq->producer_lock, flags);' \
	'if (FAULT && qp->starved && qp_state(qp) == IB_QPS_ERR && wr && !wr->num_sge) { return 0; } @'
# cxgb4 completed the marker at once, ahead of requests that it had yet to flush.
fault rxe.drain.overtakes "${V}life.ib_drain.client.write" EIO \
	'completed while an earlier WRITE had not' \
	rxe_req.c 'req_ret = rxe_requester(qp);' \
	'if (FAULT && qp->valid && qp_state(qp) == IB_QPS_ERR &&
		!queue_empty(qp->sq.queue, QUEUE_TYPE_FROM_CLIENT)) { msleep(50); } @' \
	rxe_verbs.c "$RXE_POST" "if ($A_MARKER) {
		struct rxe_cqe marker = { .ibwc = { .wr_id = ibwr->wr_id, .qp = &qp->ibqp,
			.status = IB_WC_WR_FLUSH_ERR } };

		return rxe_cq_post(qp->scq, &marker, 0); } @"
# cxgb4 flushed only the first request of a chain that was posted after the error.
fault siw.drain.chain "${V}error.flush.late" EIO 'was not flushed after the error' \
	siw_verbs.c $'rv = siw_sqe_complete(qp, &sqe, 0,\n\t\t\t\t\t      SIW_WC_WR_FLUSH_ERR);' \
	'@ if (FAULT && !rv) { break; }'
# rxe warned in a flush: "Fix the qp flush warnings in req". Here, only while it waits after an RNR NAK.
fault rxe.drain.warning "${V}recovery.abandoned" EIO "$COMPLAINED" \
	rxe_comp.c '/* send queue never got created. nothing to do. */' \
	'WARN_ON(FAULT && notify && qp->req.wait_for_rnr_timer && !queue_empty(q, q->type)); @'
