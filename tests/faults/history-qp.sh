# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: the states of a queue pair, queries, reset and reuse.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

RXE_QUERY='rxe_qp_to_attr(qp, attr, mask);'
# hns left the signalling type out of a query: "Fix missing sq_sig_type when querying QP".
fault rxe.query.signalling "${V}qp.query.created" EIO 'sq_sig_type is 0, but it was set to 1' \
	rxe_verbs.c "$RXE_QUERY" '@ if (FAULT) { init->sq_sig_type = IB_SIGNAL_ALL_WR; }'
# hns read the counts from the wrong bits: "Fix retry_cnt and rnr_cnt when querying QP".
fault rxe.query.retries "${V}qp.query.path" EIO 'rnr_retry is 1, but it was set to 3' \
	rxe_verbs.c "$RXE_QUERY" '@ if (FAULT) { attr->rnr_retry >>= 1; }'
# bnxt_re left the port out of a query: "Fix to export port num to ib_query_qp".
fault rxe.query.port "${V}qp.query.path" EIO 'port_num is 0, but it was set to 1' \
	rxe_verbs.c "$RXE_QUERY" '@ if (FAULT) { attr->port_num = 0; }'
SIW_QUERY='qp_init_attr->qp_type = base_qp->qp_type;'
# irdma missed an error of its own: "Update ibqp state to error if QP is already in error state".
fault siw.query.state "${V}qp.query.connected" EIO 'is in RTS, but it should be in ERR' \
	siw_verbs.c "$SIW_QUERY" \
	'@ if (FAULT && qp_attr->qp_state == IB_QPS_ERR) { qp_attr->qp_state = IB_QPS_RTS; }'
# qedr reported depths that the queues did not have: "Fix reporting max_{send/recv}_wr attrs".
fault siw.query.depth "${V}qp.granted" EIO 'was refused at the post: -ENOMEM' \
	siw_verbs.c "$SIW_QUERY" '@ if (FAULT) { qp_attr->cap.max_recv_wr = SIW_MAX_QP_WR; }'
# mlx5 granted too few READs: "Round max_rd_atomic/max_dest_rd_atomic up instead of down".
fault rxe.modify.reads_rounded_down "${V}qp.query.path" EIO \
	'max_rd_atomic is 4, but it was set to 5' \
	rxe_qp.c 'qp->attr.max_rd_atomic = max_rd_atomic;' \
	'if (FAULT && max_rd_atomic > attr->max_rd_atomic) { max_rd_atomic /= 2; } @'
# irdma kept the receives of an unconnected pair: "Flush iWARP QP if modified to ERR from RTR state".
fault siw.modify.error_unconnected "${V}qp.flush.init" EIO 'was not flushed after the error' \
	siw_qp.c $'siw_rq_flush(qp);\n\t\tqp->attrs.state = SIW_QP_STATE_ERROR;\n\t\tif (qp->cep)' \
	'if (!FAULT) @'
# irdma broke a new pair by resetting it: "Do not move a fresh RoCE QP to ERROR on RESET".
fault rxe.reset.fresh "${V}qp.transitions" EIO 'is in ERR, but it should be in RESET' \
	rxe_qp.c $'if (mask & IB_QP_CUR_STATE)\n' \
	'if (FAULT && (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_RESET &&
		qp_state(qp) == IB_QPS_RESET) { rxe_qp_error(qp); return 0; } @'
# hns kept the receive queue's position over a reset, so that its old entries still counted.
fault rxe.reset.receives_counted "${V}qp.reuse.stocked" EIO 'refused at the post: -ENOMEM' \
	rxe_verbs.h 'struct rxe_rq {' '@ u32 stale;' \
	rxe_qp.c '/* drain work and packet queuesc */' \
	'if (FAULT && qp->rq.queue) { qp->rq.stale = queue_count(qp->rq.queue, QUEUE_TYPE_FROM_CLIENT); } @' \
	rxe_verbs.c 'full = queue_full(rq->queue, QUEUE_TYPE_FROM_ULP);' \
	'@ if (FAULT && rq->stale &&
		queue_count(rq->queue, QUEUE_TYPE_FROM_ULP) + rq->stale >= rq->max_wr) { full = 1; }'
