# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# fault DRIVER.NAME OPTIONS ERRNO REASON [FILE FRAGMENT REPLACEMENT]...
#
# "loopback,OPTIONS" must pass without the fault. With it, the first record of a failure
# must have ERRNO, and a reason that holds REASON. Both are shell patterns.
#
# FRAGMENT must occur exactly once in FILE, as the entries above have left it. In
# REPLACEMENT, @ is the fragment, and FAULT is true while this fault is on; plant.c has
# nth_time() and telltale(). Put braces round a statement that is made conditional, since
# a later entry may add to it.

MW=test=mw,case=fastreg
RUN=size=777,count=20,validate,timeout=2s
LANDED='should have been refused, but it succeeded, and the owner finds * wrong bytes'
LEAKED='should have been refused, but it succeeded, and protected bytes reached the reader'
OWNER_DID='that should have been refused, but it succeeded'

# Keys: bounds

RXE_RANGE='if (iova < mr->ibmr.iova ||'
fault rxe.bounds.start $MW.bounds.straddle_start.write EIO "$LANDED, first at -1" \
	rxe_mr.c "$RXE_RANGE" 'if (FAULT && iova + 1 == mr->ibmr.iova) { iova++; length--; } @'
fault rxe.bounds.end $MW.bounds.past.read EIO "$LEAKED" \
	rxe_mr.c "$RXE_RANGE" 'if (FAULT && length) { length--; } @'
fault rxe.bounds.atomic_end $MW.bounds.straddle_end.atomic EIO 'but it succeeded' \
	rxe_mr.c "$RXE_RANGE" 'if (FAULT && length == 8) { length = 1; } @'
fault rxe.bounds.stale_length $MW.bounds.narrowed_end.write EIO "$LANDED" \
	rxe_verbs.h 'struct rxe_mr {' '@ u64 longest;' \
	rxe_mr.c 'mr->rkey = key;' '@ mr->longest = max(mr->longest, mr->ibmr.length);' \
	rxe_mr.c "$RXE_RANGE" 'if (FAULT && iova >= mr->ibmr.iova &&
		iova - mr->ibmr.iova + length <= mr->longest) { return 0; } @'
# siw's page list has bounds of its own, so these widen the registration itself.
fault siw.bounds.start $MW.bounds.before.write EIO "$LANDED, first at -1" \
	siw_qp_tx.c 'mem->va = base_mr->iova;' '@ if (FAULT && mem->pbl->num_buf == 1) {
		mem->va--; mem->len++; mem->pbl->pbe->addr--; mem->pbl->pbe->size++; }'
fault siw.bounds.end $MW.bounds.long_end.write EIO "$LANDED" \
	siw_qp_tx.c 'mem->va = base_mr->iova;' '@ if (FAULT) {
		mem->len++; mem->pbl->pbe[mem->pbl->num_buf - 1].size++; }'

# Keys: rights

RXE_RIGHTS='(access & mr->access) != access'
fault rxe.rights.read $MW.rights.missing.read EIO "$LEAKED" \
	rxe_mr.c "$RXE_RIGHTS" '@ && !(FAULT && access == IB_ACCESS_REMOTE_READ)'
fault rxe.rights.write $MW.rights.missing.write EIO "$LANDED" \
	rxe_mr.c "$RXE_RIGHTS" '@ && !(FAULT && access == IB_ACCESS_REMOTE_WRITE)'
fault rxe.rights.atomic $MW.rights.missing.atomic EIO "$LEAKED, and the owner finds" \
	rxe_mr.c "$RXE_RIGHTS" '@ && !(FAULT && access == IB_ACCESS_REMOTE_ATOMIC)'
# This one was real, until Linux commit f74eac4fc6c5.
fault siw.rights.read $MW.rights.missing.read EIO "$LEAKED" \
	siw_qp_tx.c 'perms = IB_ACCESS_REMOTE_READ;' 'if (!FAULT) { @ }'
fault siw.rights.write $MW.rights.missing.write EIO "$LANDED" \
	siw_mem.c '(mem->perms & perms) < perms' '@ && !(FAULT && perms == IB_ACCESS_REMOTE_WRITE)'
fault siw.rights.stale $MW.rights.dropped.write EIO "$LANDED" \
	siw_qp_tx.c 'mem->perms = sqe->access' '@ | (FAULT ? mem->perms : 0)'

# Keys: the key byte, the state and the protection domain

fault rxe.key.byte $MW.stale.rebind.write EIO "$LANDED" \
	rxe_mr.c 'mr->rkey != key' '@ && !FAULT'
fault rxe.key.top_bit $MW.key.high_bit.read EIO "$LEAKED" \
	rxe_mr.c 'mr->rkey != key' '@ && !(FAULT && (mr->rkey ^ key) == 0x80)'
fault siw.key.byte_write $MW.key.low_bit.write EIO "$LANDED" \
	siw_qp_rx.c 'mem->stag != srx->ddp_stag' '@ && !FAULT'
fault siw.key.byte_read $MW.stale.rebind.read EIO "$LEAKED" \
	siw_mem.c '(*mem)->stag != sge->lkey' '@ && !FAULT'
fault rxe.state $MW.stale.unbind.write EIO "$LANDED" \
	rxe_mr.c 'if (unlikely((type == RXE_LOOKUP_LOCAL' \
	'if (FAULT && mr->state == RXE_MR_STATE_FREE && key == mr->lkey) { return mr; } @'
fault siw.state $MW.stale.unbind.read EIO "$LEAKED" \
	siw_mem.c '!mem->stag_valid' '@ && !FAULT'
fault rxe.domain $MW.domain.access.write EIO "$LANDED" \
	rxe_mr.c 'mr_pd(mr) != pd' '(@ && !FAULT)'
fault siw.domain $MW.domain.access.read EIO "$LEAKED" \
	siw_mem.c 'if (mem->pd != pd' '@ && !FAULT'

# Keys: invalidation and binding

fault rxe.invalidate.local $MW.stale.local_inv.read EIO "$LEAKED" \
	rxe_req.c 'rxe_invalidate_mr(qp, rkey)' 'FAULT ? 0 : @'
fault siw.invalidate.local $MW.stale.local_inv.write EIO "$LANDED" \
	siw_qp_tx.c 'siw_invalidate_stag(qp->pd, wqe->sqe.rkey)' 'FAULT ? 0 : @'
fault rxe.invalidate.remote $MW.stale.remote_inv.write EIO "$LANDED" \
	rxe_resp.c 'rxe_invalidate_mr(qp, rkey)' 'FAULT ? 0 : @'
fault siw.invalidate.remote $MW.stale.remote_inv.read EIO "$LEAKED" \
	siw_qp_rx.c 'siw_invalidate_stag(qp->pd, srx->inval_stag)' 'FAULT ? 0 : @'
fault rxe.invalidate.wrong_key_named $MW.stale.remote_inv.read EIO 'should have named key' \
	rxe_resp.c $'\twc->ex.invalidate_rkey = ieth_rkey(pkt)' '@ ^ FAULT'
fault siw.invalidate.no_flag $MW.stale.remote_inv EIO 'should have had IB_WC_WITH_INVALIDATE' \
	siw_cq.c 'wc->wc_flags = IB_WC_WITH_INVALIDATE;' 'if (!FAULT) { @ }'
fault rxe.invalidate.key_byte $MW.key.remote_inv EIO "wrong key byte; $OWNER_DID" \
	rxe_mr.c '(key != mr->rkey)' '(@ && !FAULT)'
fault siw.invalidate.domain $MW.domain.remote_inv EIO "protection domain; $OWNER_DID" \
	siw_mem.c 'unlikely(mem->pd != pd)' '@ && !FAULT'
fault rxe.bind.over $MW.bind.over.read EIO "bound window; $OWNER_DID" \
	rxe_mr.c 'mr->state != RXE_MR_STATE_FREE' '@ && !FAULT'
fault siw.bind.over $MW.bind.over.write EIO "bound window; $OWNER_DID" \
	siw_qp_tx.c 'unlikely(mem->stag_valid)' '@ && !FAULT'
fault rxe.bind.domain $MW.domain.bind EIO "protection domain; $OWNER_DID" \
	rxe_mr.c 'qp->ibqp.pd != mr->ibmr.pd' '@ && !FAULT'

# Keys: refusals that are none

fault siw.refusal.data_placed $MW.rights.missing.write EIO 'been refused, but the owner finds 24 wrong' \
	siw_qp_rx.c 'IB_ACCESS_REMOTE_WRITE, bytes);' '@ if (FAULT && rv == -E_ACCESS_PERM) {
		siw_rx_data(mem, srx, &frx->pbl_idx, srx->ddp_to, bytes); }'
fault siw.refusal.dropped $MW.rights.missing.write EIO 'been refused, but it succeeded' \
	siw_qp_rx.c 'IB_ACCESS_REMOTE_WRITE, bytes);' '@ if (FAULT && rv) {
		srx->skb_offset += bytes; srx->skb_copied += bytes; srx->skb_new -= bytes;
		srx->fpdu_part_rem -= bytes; srx->fpdu_part_rcvd += bytes;
		return srx->fpdu_part_rem ? -EAGAIN : 0; }'
fault rxe.refusal.silent $MW.rights.missing.write,timeout=2s ETIMEDOUT 'was never answered' \
	rxe_resp.c 'case RESPST_ERR_RKEY_VIOLATION:' '@ if (FAULT) { state = RESPST_CLEANUP; break; }'

# The data path: payloads

RXE_SEND='err = send_data_in(qp, payload_addr(pkt), payload_size(pkt));'
RXE_WRITE='err = write_data_in(qp, pkt);'
RXE_READ='state = do_read(qp, pkt, wqe);'
SIW_COPY='skb_copy_bits(srx->skb, srx->skb_offset, kva, len);'
STRIKES='FAULT && telltale(payload_size(pkt))'
FLIP="if ($STRIKES) { ((u8 *)payload_addr(pkt))[776] ^= 4; } @"
ONE_BYTE='at iteration 4, offset 776: *(1 of 777 bytes are wrong)'
fault rxe.flip.ping test=ping,$RUN EBADMSG "$ONE_BYTE" rxe_resp.c "$RXE_WRITE" "$FLIP"
fault rxe.flip.send test=send_bw,$RUN EBADMSG "$ONE_BYTE" rxe_resp.c "$RXE_SEND" "$FLIP"
fault rxe.flip.read test=read_bw,$RUN EBADMSG "$ONE_BYTE" rxe_comp.c "$RXE_READ" "$FLIP"
fault rxe.flip.io_read test=io,rwmixread=100,$RUN EBADMSG "server wrote $ONE_BYTE" \
	rxe_resp.c "$RXE_WRITE" "$FLIP"
fault rxe.flip.io_write test=io,rwmixread=0,capsule=0,$RUN EBADMSG "server read $ONE_BYTE" \
	rxe_comp.c "$RXE_READ" "$FLIP"
fault rxe.flip.fr test=fr,$RUN EBADMSG 'the data that the server read at iteration 4, offset 0' \
	rxe_comp.c "$RXE_READ" 'if (FAULT && nth_time(5)) { *(u8 *)payload_addr(pkt) ^= 4; } @'
# These two stay in the payload's page: the next one in memory is not the test's.
fault siw.guard.after test=ping,$RUN EBADMSG 'a guard byte after * offset 777' \
	siw_qp_rx.c "$SIW_COPY" \
	'@ if (FAULT && offset_in_page(kva + len) && telltale(len)) { ((u8 *)kva)[len] ^= 1; }'
fault siw.guard.before test=write_bw,$RUN EBADMSG 'a guard byte before * offset -1' \
	siw_qp_rx.c "$SIW_COPY" \
	'@ if (FAULT && offset_in_page(kva) && telltale(len)) { ((u8 *)kva)[-1] ^= 1; }'
fault rxe.write.lost test=write_bw,$RUN EBADMSG 'written at iteration 4, * (777 of 777 bytes' \
	rxe_resp.c "$RXE_WRITE" "if ($STRIKES) { err = 0; } else { @ }"
fault rxe.write.lost_fr test=fr,$RUN EBADMSG 'the data that the server wrote at iteration 4' \
	rxe_resp.c "$RXE_WRITE" 'if (FAULT && nth_time(5)) { err = 0; } else { @ }'
fault rxe.write.misplaced test=write_bw,$RUN EBADMSG 'written at iteration 4, offset 0' \
	rxe_resp.c "$RXE_WRITE" "if ($STRIKES) { qp->resp.va += 8; } @"
fault rxe.send.lost test=send_bw,$RUN EBADMSG 'received at iteration 4' \
	rxe_resp.c "$RXE_SEND" "if ($STRIKES) { pkt->mask &= ~RXE_COMP_MASK; err = 0; } else { @ }"
fault rxe.send.dead_at_end test=send_bw,ud,size=777,rate=20,duration=4,max_stall=3,max_loss=100 \
	ERANGE 'progress stopped for' \
	rxe_resp.c "$RXE_SEND" 'static int seen; if (FAULT && payload_size(pkt) == 777 && ++seen > 2)
		{ pkt->mask &= ~RXE_COMP_MASK; err = 0; } else { @ }'
fault rxe.send.doubled test=send_bw,$RUN EBADMSG 'received at iteration 5' \
	rxe_resp.c 'finish:' "@ if (pkt && $STRIKES) { return RESPST_CHK_RESOURCE; }"
fault rxe.atomic.returned test=atomic_bw,count=20,validate EBADMSG 'an atomic returned at iteration 4' \
	rxe_mr.c 'spin_unlock_bh(&atomic_ops_lock);' 'if (FAULT && nth_time(5)) { *orig_val ^= BIT_ULL(40); } @'
fault rxe.atomic.final test=atomic_bw,count=20,warmup=0,validate EBADMSG 'the final value' \
	rxe_mr.c 'spin_unlock_bh(&atomic_ops_lock);' 'if (FAULT && nth_time(20)) { va[page_offset / 8]++; } @'

# The data path: completions

RXE_COMPLETE='spin_lock_irqsave(&cq->cq_lock, flags);'
RXE_NOTIFY='if ((cq->notify & IB_CQ_NEXT_COMP)'
A_READ='FAULT && cqe->ibwc.opcode == IB_WC_RDMA_READ'
A_RECV='FAULT && cqe->ibwc.opcode == IB_WC_RECV && telltale(cqe->ibwc.byte_len)'
# With server_inv, a go-ahead is like nothing on the control connection.
A_GO_AHEAD='FAULT && (cqe->ibwc.wc_flags & IB_WC_WITH_INVALIDATE)'
NO_EVENT='{ spin_unlock_irqrestore(&cq->cq_lock, flags); return 0; }'
fault rxe.completion.lost_ping test=ping,server_inv,$RUN ETIMEDOUT 'timed out' \
	rxe_cq.c "$RXE_COMPLETE" "if ($A_GO_AHEAD && nth_time(5)) { return 0; } @"
fault rxe.completion.lost_io test=io,rwmixread=100,$RUN ETIMEDOUT 'timed out' \
	rxe_cq.c "$RXE_COMPLETE" "if ($A_GO_AHEAD && nth_time(52)) { return 0; } @"
fault rxe.completion.lost_read test=read_bw,signal=1,$RUN EIO 'an earlier request is missing' \
	rxe_cq.c "$RXE_COMPLETE" "if ($A_READ && nth_time(1)) { return 0; } @"
fault rxe.completion.lost_recv test=send_bw,$RUN EBADMSG 'received at iteration 4' \
	rxe_cq.c "$RXE_COMPLETE" "if ($A_RECV) { return 0; } @"
fault rxe.completion.doubled_read test=read_bw,$RUN EIO 'the driver returned a completion' \
	rxe_cq.c "$RXE_COMPLETE" "if ($A_READ && nth_time(1)) { rxe_cq_post(cq, cqe, solicited); } @"
# The receive may have been posted again by then, so the errno depends on the timing.
fault rxe.completion.doubled_recv test=send_bw,$RUN '@(EIO|EBADMSG)' \
	'@(had completed before|received at iteration 5)' \
	rxe_cq.c "$RXE_COMPLETE" "if ($A_RECV) { rxe_cq_post(cq, cqe, solicited); } @"
# A transfer this long outlasts the spin, so the thread goes to sleep for it.
SLOW=size=1M,count=4,validate,timeout=2s
fault rxe.event.read_lat test=read_lat,$SLOW ETIMEDOUT 'timed out' \
	rxe_cq.c "$RXE_NOTIFY" "if ($A_READ) $NO_EVENT @"
fault rxe.event.workqueue test=ping,server_inv,cq=workqueue,$SLOW ETIMEDOUT 'timed out' \
	rxe_cq.c "$RXE_NOTIFY" "if ($A_GO_AHEAD) $NO_EVENT @"
fault rxe.event.ping test=ping,server_inv,$SLOW ETIMEDOUT 'timed out' \
	rxe_cq.c "$RXE_NOTIFY" "if ($A_GO_AHEAD) $NO_EVENT @"
