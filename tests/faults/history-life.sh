# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: the lifetimes of objects, and creations that fail.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# rxe leaked a region's reference on an error path: "Fix mr leak in RESPST_ERR_RNR". This lasts 15 s.
fault rxe.destroy.region_stalls "$MW.bounds.past.read,timeout=3s" ETIMEDOUT \
	'a verb blocked for *rxe_dereg_mr' \
	rxe_verbs.h 'struct rxe_mr {' '@ atomic_t leaked;' \
	rxe_resp.c 'if (mr_check_range(mr, va + qp->resp.offset, resid)) {' \
	'@ if (FAULT && (pkt->mask & RXE_READ_MASK) && !atomic_xchg(&mr->leaked, 1)) { rxe_get(mr); }' \
	rxe_verbs.c '/* See IBA 10.6.7.2.6 */' \
	'if (atomic_xchg(&mr->leaked, 1)) { if (FAULT) { msleep(15000); } rxe_put(mr); } @'
# erdma left an object behind: "complete object teardown when the destroy command fails".
fault siw.destroy.queue_stays "${V}event.overrun" EIO \
	'a completion queue is still there: destroying it returned -EBUSY' \
	siw_verbs.c 'siw_cq_flush(cq);' 'if (FAULT) {
		u32 i;

		for (i = 0; i < cq->num_cqe; i++) {
			if (cq->queue[i].flags && !cq->queue[i].status && cq->queue[i].opcode == SIW_OP_WRITE) {
				return -EBUSY; } } } @'
RXE_REFUSED='rxe_dbg_dev(rxe, "bad init attr, err = %d\n", err);'
# rxe did not undo all of a creation that failed: "Fix error unwind in rxe_create_qp()".
fault rxe.create.queue_held "${V}object.too_large" EIO \
	'a completion queue is still there: destroying it returned -EINVAL' \
	rxe_verbs.h 'num_wq;' '@ bool held_by_none;' \
	rxe_verbs.c "$RXE_REFUSED" '@ if (FAULT && init->send_cq && init->cap.max_send_wr > rxe->attr.max_qp_wr) {
		to_rcq(init->send_cq)->held_by_none = true; }' \
	rxe_verbs.c 'if (atomic_read(&cq->num_wq)' '@ || (FAULT && cq->held_by_none)'
# rxe warned while it cleaned up a half-made pair: "trying to register non-static key in rxe_qp_do_cleanup".
fault rxe.create.warning "${V}object.too_large" EIO "$COMPLAINED" \
	rxe_verbs.c "$RXE_REFUSED" '@ WARN_ON(FAULT && init->cap.max_recv_sge > rxe->attr.max_recv_sge);'
# irdma promised more requests than fitted: "Allow accurate reporting on QP max send/recv WR".
fault rxe.create.depth_overstated "${V}qp.granted" EIO 'was refused at the post: -ENOMEM' \
	rxe_qp.c 'init->cap.max_send_wr = qp->sq.max_wr;' '@ if (FAULT) { init->cap.max_send_wr++; }'
# After siw, which checked the wrong sizes: "Only check attrs->cap.max_send_wr in siw_create_qp".
fault siw.create.send_only "${V}qp.send_only" EIO \
	'cannot create a queue pair: the call returned -EINVAL' \
	siw_verbs.c 'if (attrs->cap.max_send_wr == 0' '@ || (FAULT && !attrs->cap.max_recv_wr && !attrs->srq)'
