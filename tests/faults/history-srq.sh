# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: shared receive queues.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# bnxt_re did not arm a queue that was already low: "Fix to remove workload check in SRQ limit path".
fault rxe.srq.armed_when_low "${V}srq.armed_early" EIO \
	'with 0 receives left and a limit of 4, there were 0 events, not 1' \
	rxe_srq.c 'srq->limit = attr->srq_limit' \
	'@ * !(FAULT && queue_count(q, QUEUE_TYPE_FROM_CLIENT) <= attr->srq_limit)'
# bnxt_re enabled the event only for a queue made with a limit: "Fix to do SRQ armena by default".
fault siw.srq.armed_later "${V}srq.limit" EIO \
	'with 2 receives left and a limit of 4, there were 0 events, not 1' \
	siw_verbs.c $'\t\tsrq->limit = attrs->srq_limit;' \
	'if (FAULT && !srq->limit) { srq->armed = false; } @'
# bnxt_re could not read a queue's limit back: "Fix query SRQ failure".
fault siw.srq.query "${V}srq.limit" EIO \
	'a shared queue of 32 receives with limit 4 is said to have 32 of 1 segments, and limit 0' \
	siw_verbs.c 'attrs->srq_limit = srq->limit;' '@ if (FAULT) { attrs->srq_limit = 0; }'
# bnxt_re claimed to have resized a queue, and had not: "Return error for SRQ resize".
fault rxe.srq.resize_ignored "${V}srq.resize" EIO \
	'a shared queue of 128 receives with limit 0 is said to have 31 of 1 segments, and limit 0' \
	rxe_srq.c 'struct mminfo __user *mi = NULL;' '@ if (FAULT) { mask &= ~IB_SRQ_MAX_WR; }'
# rxe lost its place in a queue that it resized: "Fix resize_finish() in rxe_queue.c".
fault rxe.srq.resize_wrapped "${V}srq.resize" ETIMEDOUT 'waiting for a' \
	rxe_queue.c 'while ((prod - cons) & q->index_mask) {' \
	'if (FAULT && type == QUEUE_TYPE_FROM_CLIENT && prod < cons) { prod = 0; } @'
RXE_SRQ_TAKEN='queue_advance_consumer(q, QUEUE_TYPE_FROM_CLIENT);'
# rxe copied too little of a shared receive, and so lost segments.
fault rxe.srq.segments "${V}srq.segments" EIO 'completed with "remote invalid request error"' \
	rxe_resp.c "$RXE_SRQ_TAKEN" 'if (FAULT && num_sge > 1) { qp->resp.wqe->dma.num_sge = 1; } @'
# bnxt_re misread all but a ring's start: "Fix the page details for the srq created by kernel consumers".
fault rxe.srq.second_page "${V}srq.deep" EIO 'completed with "* operation error"' \
	rxe_resp.c "$RXE_SRQ_TAKEN" \
	'if (FAULT && num_sge && queue_get_consumer(q, QUEUE_TYPE_FROM_CLIENT) >= 128) {
		qp->resp.wqe->dma.sge[0].lkey ^= 1; } @'
