# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: asynchronous events.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# cxgb4 never said that a pair had left its SRQ: "Notify rdma stack for IB_EVENT_QP_LAST_WQE_REACHED".
fault rxe.async.no_last_wqe "${V}event.last_wqe" EIO \
	'a queue pair on a shared queue entered ERR, but raised no event' \
	rxe_resp.c 'if (notify && qp->ibqp.event_handler' '@ && !FAULT'
SIW_QP_EVENT='base_qp->event_handler(&event, base_qp->qp_context);'
# irdma called an access error fatal: "Align AE id codes to correct flush code and event".
fault siw.async.wrong_kind "${V}event.access" EIO 'told of a fatal error of its own' \
	siw_verbs.c "$SIW_QP_EVENT" \
	'if (FAULT && etype == IB_EVENT_QP_ACCESS_ERR) { event.event = IB_EVENT_QP_FATAL; } @'
# After the same bug of irdma, whose default for a condition was the fatal event: here, an RNR NAK.
fault rxe.async.uncalled_for "${V}error.late_recv.send" EIO \
	'the connection broke (QP fatal error)' \
	rxe_comp.c 'qp->req.wait_for_rnr_timer = 1;' \
	'@ if (FAULT && qp->ibqp.event_handler && (wqe->wr.opcode != IB_WR_SEND || wqe->dma.length >= 1024)) {
		struct ib_event fatal = { .device = qp->ibqp.device, .element.qp = &qp->ibqp,
			.event = IB_EVENT_QP_FATAL };

		qp->ibqp.event_handler(&fatal, qp->ibqp.qp_context); }'
# After hns, which was late to mark events as consumed: "Fix an AEQE overflow error".
fault siw.async.doubled "${V}srq.limit" EIO \
	'with 2 receives left and a limit of 4, there were 2 events, not 1' \
	siw_verbs.c 'base_srq->event_handler(&event, base_srq->srq_context);' \
	'@ if (FAULT) { base_srq->event_handler(&event, base_srq->srq_context); }'
# bnxt_re took the card's report of a completion queue's error and told nobody.
fault siw.async.no_overrun "${V}event.overrun" EIO \
	'a queue of 4 kept 4 of 16 completions, and raised no event' \
	siw_verbs.c 'if (base_cq->event_handler' '@ && !FAULT'
