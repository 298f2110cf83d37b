# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: retransmission, duplicates, RNR and timers.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# rxe sent a message on from the wrong place: "Fix incomplete state save in rxe_requester".
fault rxe.resend.middle "${V}recovery.resumed.imm_write" EBADMSG 'data mismatch' \
	rxe_req.c 'retry_first_write_send(qp, wqe, npsn);' '@ if (FAULT && npsn) { wqe->dma.sge_offset = 0; }'
RXE_DUPLICATE='u32 prev_psn = (qp->resp.ack_psn - 1) & BTH_PSN_MASK;'
# After rxe, which delivered one packet to several receives: "Avoid reprocessing the current packet".
fault rxe.duplicate.delivered "${V}recovery.duplicate.last" EIO 'was taken by a duplicate' \
	rxe_resp.c "$RXE_DUPLICATE" '@ if (FAULT && (pkt->mask & RXE_START_MASK) && (pkt->mask & RXE_COMP_MASK) &&
		(pkt->opcode != IB_OPCODE_RC_SEND_ONLY || payload_size(pkt) >= 1024) &&
		((pkt->psn + 1) & BTH_PSN_MASK) == qp->resp.psn) { return RESPST_CHK_RESOURCE; }'
# hfi1 placed old packets over newer data: "Drop stale TID RDMA packets".
fault rxe.duplicate.write "${V}recovery.duplicate.write" EBADMSG \
	'data that should not have come' \
	rxe_resp.c "$RXE_DUPLICATE" '@ if (FAULT && (pkt->mask & RXE_WRITE_MASK) && (pkt->mask & RXE_RETH_MASK)) {
		struct rxe_mr *old = lookup_mr(qp->pd, IB_ACCESS_REMOTE_WRITE, reth_rkey(pkt), RXE_LOOKUP_REMOTE);

		if (old && old->ibmr.type == IB_MR_TYPE_MEM_REG) {
			rxe_mr_copy(old, reth_va(pkt), payload_addr(pkt), payload_size(pkt), RXE_TO_MR_OBJ); }
		if (old) { rxe_put(old); } }'
# rxe mishandled the saved answer to a repeated atomic. Here the atomic is done again.
fault rxe.duplicate.atomic "${V}recovery.duplicate.add" EBADMSG \
	'an atomic was run again for its duplicate' \
	rxe_resp.c "$RXE_DUPLICATE" '@ if (FAULT && (pkt->mask & RXE_ATOMIC_MASK)) {
		struct rxe_mr *old = lookup_mr(qp->pd, IB_ACCESS_REMOTE_ATOMIC, atmeth_rkey(pkt), RXE_LOOKUP_REMOTE);
		u64 was;

		if (old && old->ibmr.type == IB_MR_TYPE_MEM_REG) { rxe_mr_do_atomic_op(old, atmeth_va(pkt),
			pkt->opcode, atmeth_comp(pkt), atmeth_swap_add(pkt), &was); }
		if (old) { rxe_put(old); } }'
# rxe moved its expected PSN back when it replayed a READ, and so repeated what had followed.
fault rxe.duplicate.read_rewinds "${V}recovery.duplicate.read" EIO 'was taken by a duplicate' \
	rxe_resp.c 'psn_compare(res->cur_psn, qp->resp.psn) >= 0' '@ || FAULT'
# rxe forgot the message that it was in the middle of when it replayed a READ.
fault rxe.duplicate.read_interrupts "${V}recovery.duplicate.midway" EIO \
	'completed with "remote invalid request error"' \
	rxe_resp.c $'qp->resp.res = NULL;\n\t\tif (!res->replay' '@ || FAULT'
# hfi1 compared PSNs as plain numbers: "Unsafe PSN checking for TID RDMA READ Resp packet".
fault rxe.psn.wrap "${V}recovery.wrap.read" ETIMEDOUT \
	'waiting for a READ of 1468 bytes to complete' \
	rxe_comp.c 'diff = psn_compare(pkt->psn, wqe->last_psn);' \
	'@ if (FAULT && wqe->first_psn > wqe->last_psn) { diff = pkt->psn - wqe->last_psn; }'
# hfi1 gave up despite endless retries: "TID RDMA WRITE should not return IB_WC_RNR_RETRY_EXC_ERR".
fault rxe.rnr.seven_ends "${V}recovery.resumed.send" EIO \
	'completed with "RNR retry counter exceeded"' \
	rxe_comp.c 'if (qp->comp.rnr_retry != 7' \
	'@ || (FAULT && (wqe->wr.opcode != IB_WR_SEND || wqe->dma.length >= 1024))'
# After hns, which miscounted: "Fix RNR retransmission issue for HIP08". Here success restores nothing.
fault rxe.rnr.count_not_restored "${V}recovery.renewed.rnr" EIO \
	'completed with "RNR retry counter exceeded"' \
	rxe_comp.c 'qp->comp.rnr_retry = qp->attr.rnr_retry;' 'if (!FAULT) { @ }'
# rxe resent without waiting for the time that the RNR NAK named; 5.10 still can.
fault rxe.rnr.no_wait "${V}recovery.never_ready.send" EIO \
	'gave up after * ms, but its retries take 120' \
	rxe_comp.c 'rnrnak_usec[timeout]' 'FAULT ? 10 : @'
# After hfi1, which retried too often: "Avoid excessive retry for TID RDMA READ request".
fault rxe.retry.endless_read "${V}recovery.unanswered.read" ETIMEDOUT \
	'waiting for a READ of 2000 bytes to complete' \
	rxe_comp.c 'if (qp->comp.retry_cnt != 7' '@ && !(FAULT && (wqe->mask & WR_READ_MASK))'
# hns had an offset in the exponent of its ACK timeout: "Fix timeout attr in query qp for HIP08".
fault rxe.retry.slow_timer "${V}recovery.unanswered.write" ETIMEDOUT \
	'waiting for a WRITE of 2000 bytes to complete' \
	rxe_qp.c 'qp->qp_timeout_jiffies = j ? j : 1;' '@ if (FAULT) { qp->qp_timeout_jiffies <<= 6; }'
