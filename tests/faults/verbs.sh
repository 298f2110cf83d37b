# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The faults that test=verbs must catch. table.sh says how to read an entry.
# They spare the control connection: SENDs of one segment by the DMA key, under 1 KiB.

V=test=verbs,timeout=3s,case=
MISMATCH='data mismatch in a sink'
GUARD='guard bytes were overwritten'

# Data

# Real, until "RDMA/siw: Fix length of first chunk in siw_try_1seg()", commit aac27aa8c5cf.
fault siw.data.page_edge "${V}data.page_edge.send.reg" EBADMSG "$MISMATCH" \
	siw_qp_tx.c 'unsigned long part = PAGE_SIZE - off;' \
	'@ if (FAULT && bytes - part < part) { part = bytes - part; }'
fault siw.data.short_padding "${V}data.lengths.write.reg" EBADMSG "$MISMATCH of 7 bytes" \
	siw_qp_tx.c 'memcpy(paddr, buffer + off, bytes);' \
	'@ if (FAULT && bytes == 7) { ((u8 *)paddr)[6] = 0; }'
fault siw.data.scatter_offset "${V}data.scatter.send" EBADMSG "$MISMATCH of * in 2 segments" \
	siw_qp_rx.c 'wqe->rqe.sge[i].laddr = rqe->sge[i].laddr' '@ + (FAULT && i == 1)'
fault siw.data.scatter_page_list "${V}data.scatter_keys.send" EIO 'a receive of * completed with' \
	siw_qp_rx.c 'mem = &wqe->mem[frx->sge_idx];' '@ if (FAULT && frx->sge_idx) { frx->pbl_idx = 9; }'
fault siw.data.last_segment "${V}data.gather.write.dma" EBADMSG "$MISMATCH" \
	siw_verbs.c 'sqe->opcode = SIW_OP_WRITE;' \
	'@ if (FAULT && wr->num_sge == SIW_MAX_SGE) { sqe->num_sge--; }'
# The server's news of the damage is slow, and SENDs are still queued. As on a card, they would
# fail with more than a flush if the server went away, and be blamed.
fault siw.data.inline_segments "${V}data.inline_gather.send" EBADMSG "$MISMATCH" \
	siw_verbs.c 'kbuf += core_sge->length;' 'if (!FAULT) { @ }' \
	siw_qp_tx.c 'if (tx_type <= SIW_OP_READ_RESPONSE)' \
	'if (FAULT) { msleep(tx_flags(wqe) & SIW_WQE_INLINE ? 10 : 50); } @' \
	siw_qp.c 'cqe->opcode = sqe->opcode;' \
	'@ if (FAULT && status && (sqe->flags & SIW_WQE_INLINE)) { status = SIW_WC_GENERAL_ERR; }'
fault siw.data.zero_copy "${V}data.unsignalled.write.dma" EBADMSG "$MISMATCH" \
	siw_qp_tx.c 'offset = sge->laddr & ~PAGE_MASK;' '@ if (FAULT) { offset &= ~3; }'
fault siw.data.zero_send "${V}data.zero.alone.send" ETIMEDOUT 'a receive of 0 bytes to complete' \
	siw_qp_rx.c 'srx->ddp_msn[RDMAP_UNTAGGED_QN_SEND]++;' '@ if (FAULT && !wqe->processed) { break; }'
RXE_COPY='if (dir == RXE_FROM_MR_OBJ)'
fault rxe.data.word_copy "${V}data.alignment.write.reg" EBADMSG "$GUARD, the first 1 before" \
	rxe_mr.c "$RXE_COPY" \
	'if (FAULT && dir == RXE_TO_MR_OBJ && page_offset % 8 == 5) { va[page_offset - 1] = 0; } @'
fault rxe.data.padding_placed "${V}data.lengths.read.reg" EBADMSG "$GUARD, the first 1 after" \
	rxe_mr.c "$RXE_COPY" \
	'if (FAULT && dir == RXE_TO_MR_OBJ && bytes % 4 == 3 && page_offset + bytes < PAGE_SIZE) {
		va[page_offset + bytes] = 0; } @'
fault rxe.data.same_page "${V}data.page_edge.read.reg" EBADMSG "$MISMATCH" \
	rxe_mr.c "$RXE_COPY" 'if (FAULT && index && !page_offset && length < 4) {
		va = page_address(info[-1].page); } @'
fault rxe.data.dma_page_edge "${V}data.page_edge.write.dma" EBADMSG "$MISMATCH" \
	rxe_mr.c 'dma_addr += bytes;' 'if (!FAULT || dir == RXE_TO_MR_OBJ || length > 100) { @ }'
fault rxe.data.mtu_multiple "${V}data.boundaries.write.reg" EBADMSG "$MISMATCH of 2048 bytes" \
	rxe_resp.c 'int data_len = payload_size(pkt);' \
	'@ if (FAULT && qp->resp.length == 2048 && qp->resp.resid == data_len) { data_len--; }'
fault rxe.data.many_segments "${V}data.gather.send.reg" EBADMSG "$MISMATCH" \
	rxe_verbs.c 'wqe->dma.num_sge	= num_sge;' \
	'@ if (FAULT && num_sge == 17) { swap(wqe->dma.sge[15], wqe->dma.sge[16]); }'
fault rxe.data.inline_late "${V}data.inline.write" EBADMSG "$MISMATCH of 512 bytes" \
	rxe_verbs.c 'p += sge->length;' '@ if (FAULT && sge->length == 512) { p[-1] = ~p[-1]; }'
fault rxe.data.completed_early "${V}data.reuse.send" EBADMSG "$MISMATCH of 100 bytes" \
	rxe_req.c 'err = finish_packet(qp, av, wqe, &pkt, skb, payload);' \
	'if (FAULT && payload == 100) {
		struct rxe_cqe early = { .ibwc = { .wr_id = wqe->wr.wr_id, .qp = &qp->ibqp } };

		wqe->wr.send_flags = 0; rxe_cq_post(qp->scq, &early, 0); msleep(200); } @'
fault rxe.data.rare "${V}data.soak.write" EBADMSG "$MISMATCH * (1 of * bytes are wrong)" \
	rxe_resp.c 'qp->resp.va += data_len;' \
	'if (FAULT && qp->resp.resid == data_len && nth_time(1500)) {
		*(u8 *)payload_addr(pkt) ^= 1;
		rxe_mr_copy(qp->resp.mr, qp->resp.va, payload_addr(pkt), 1, RXE_TO_MR_OBJ); } @'

# Completions

RXE_RECEIVED='/* have copy for srq and reference for !srq */'
SIW_OPCODE='wc->qp = cqe->base_qp;'
fault rxe.completion.opcode "${V}completion.fields.local_inv" EIO 'LOCAL_INV * completed with opcode' \
	rxe_comp.c 'return IB_WC_LOCAL_INV;' 'if (FAULT) { return IB_WC_REG_MR; } @'
fault rxe.completion.imm_length "${V}completion.fields.imm_write" EIO 'completed with byte_len' \
	rxe_resp.c "$RXE_RECEIVED" \
	'if (FAULT && wc->opcode == IB_WC_RECV_RDMA_WITH_IMM) { wc->byte_len = payload_size(pkt); } @'
fault rxe.completion.imm_swapped "${V}completion.fields.imm_send" EIO 'with immediate data' \
	rxe_req.c 'immdt_set_imm(pkt, ibwr->ex.imm_data' '@ ^ (FAULT ? cpu_to_be32(BIT(31)) : 0)'
fault rxe.completion.stray_flag "${V}completion.stale_flags.imm_send" EIO 'a stray IB_WC_WITH_IMM' \
	rxe_verbs.h 'struct rxe_resp_info {' '@ int flags;' \
	rxe_resp.c "$RXE_RECEIVED" 'if (FAULT) { wc->wc_flags |= qp->resp.flags; }
		qp->resp.flags = wc->wc_flags; @'
fault siw.completion.read_length "${V}completion.fields.read" EIO 'READ * completed with byte_len 0' \
	siw_cq.c "$SIW_OPCODE" '@ if (FAULT && cqe->opcode == SIW_OP_READ) { wc->byte_len = 0; }'
fault siw.completion.queue_pair "${V}completion.fields.write" EIO 'with the wrong queue pair' \
	siw_cq.c "$SIW_OPCODE" '@ if (FAULT && cqe->opcode == SIW_OP_WRITE) { wc->qp = NULL; }'
fault siw.completion.wr_id "${V}notify.context.softirq" EIO 'has the wr_id of no request' \
	siw_cq.c "$SIW_OPCODE" '@ if (FAULT && cqe->bytes == 17) { wc->wr_id = (u32)wc->wr_id; }'
fault siw.completion.unsignalled "${V}completion.unsignalled.reg_mr" EIO 'unsignalled REG_MR * gave a' \
	siw_verbs.c 'sqe->opcode = SIW_OP_REG_MR;' '@ if (FAULT) { sqe->flags |= SIW_WQE_SIGNALLED; }'
fault siw.completion.missing "${V}completion.signalled.local_inv" ETIMEDOUT 'a LOCAL_INV' \
	siw_verbs.c 'sqe->opcode = SIW_OP_INVAL_STAG;' '@ if (FAULT) { sqe->flags = 0; }'
fault siw.completion.signal_all "${V}completion.signal_all.write" '@(EIO|ETIMEDOUT)' 'WRITE' \
	siw_verbs.c '(qp->attrs.flags & SIW_SIGNAL_ALL_WR)' '(@ && !FAULT)'
fault rxe.completion.doubled "${V}completion.signalled.add" EIO 'FETCH_AND_ADD * completed twice' \
	rxe_cq.c "$RXE_COMPLETE" \
	'if (FAULT && cqe->ibwc.opcode == IB_WC_FETCH_ADD && nth_time(16)) { rxe_cq_post(cq, cqe, 0); } @'
fault rxe.completion.wrong_queue "${V}completion.two_queues" EIO 'on the wrong completion queue' \
	rxe_resp.c 'if (rxe_cq_post(qp->rcq' 'if (FAULT && qp->scq != qp->rcq) { rxe_cq_post(qp->scq, &cqe, 0); } else @'
fault siw.completion.poll_limit "${V}completion.poll_limit" EIO 'for 1 completions returned 2' \
	siw_verbs.c 'i < num_cqe' '@ + (FAULT && num_cqe == 1)'

# Notification

RXE_ARM='cq->notify |= flags & IB_CQ_SOLICITED_MASK;'
fault rxe.notify.stays_armed "${V}notify.one_shot.receiver" EIO 'although it was not armed again' \
	rxe_cq.c 'cq->notify = 0;' 'if (!FAULT) { @ }'
fault rxe.notify.unsolicited "${V}notify.unsolicited.receiver.send" EIO 'and none was' \
	rxe_verbs.c "$RXE_ARM" '@ if (FAULT) { cq->notify |= IB_CQ_NEXT_COMP; }'
fault rxe.notify.solicited_write "${V}notify.solicited.imm_write" EIO 'raised no event' \
	rxe_req.c 'bth_init(pkt, pkt->opcode, solicited' '@ && !(FAULT && (pkt->mask & RXE_WRITE_MASK))'
fault rxe.notify.narrowed "${V}notify.rearm.narrower" EIO 'raised no event' \
	rxe_verbs.c "$RXE_ARM" 'if (FAULT) { cq->notify = 0; } @'
fault rxe.notify.missed "${V}notify.missed.receiver" EIO 'said that it had missed nothing' \
	rxe_verbs.c 'if ((flags & IB_CQ_REPORT_MISSED_EVENTS) && !empty' \
	'@ && !(FAULT && ((struct rxe_cqe *)queue_head(cq->queue, QUEUE_TYPE_TO_ULP))->ibwc.byte_len > 4096)'
fault siw.notify.read "${V}notify.armed.sender.read" EIO 'READ * raised no event' \
	siw_qp.c 'notify = siw_cq_notify_now(cq, sqe_flags)' '@ && !(FAULT && cqe->opcode == SIW_OP_READ)'
fault siw.notify.flush "${V}notify.armed.flush" EIO 'raised no event' \
	siw_qp.c 'notify = siw_cq_notify_now(cq, SIW_WQE_SIGNALLED)' '@ && !(FAULT && status)'

# Ordering

fault rxe.order.fence "${V}order.fence.write" EBADMSG "$MISMATCH" \
	rxe_req.c 'return (wqe->wr.send_flags & IB_SEND_FENCE) &&' '@ !FAULT &&'
fault siw.order.fence "${V}order.fence.send" '@(EIO|EBADMSG)' "@($MISMATCH|an earlier READ)" \
	siw_verbs.c 'if (wr->send_flags & IB_SEND_FENCE' '@ && !FAULT'
# As mlx5 did, until commit 074fca3a18e7.
fault rxe.order.fenced_invalidate "${V}order.fenced_invalidate" EIO 'READ * should have succeeded' \
	rxe_req.c 'if (wqe->wr.opcode == IB_WR_LOCAL_INV)' \
	'if (FAULT && wqe->wr.opcode == IB_WR_LOCAL_INV) { return 0; } @'
fault siw.order.sink_stays_valid "${V}order.sink_invalidated" EIO 'invalid after a READ_WITH_INV' \
	siw_qp_rx.c 'siw_invalidate_stag(qp->pd, wqe->sqe.sge[0].lkey)' 'FAULT ? 0 : @'
# The WRITE's data follows the SEND's completion by 50 ms.
fault rxe.order.write_held_back "${V}order.write_before.send" EBADMSG "$MISMATCH of 16 bytes" \
	rxe_verbs.h 'struct rxe_resp_info {' '@ u8 held[16]; u64 held_va; struct rxe_mr *held_mr;' \
	rxe_resp.c "$RXE_WRITE" 'if (FAULT && payload_size(pkt) == 16) {
		memcpy(qp->resp.held, payload_addr(pkt), 16); err = 0;
		qp->resp.held_va = qp->resp.va; qp->resp.held_mr = qp->resp.mr; rxe_get(qp->resp.mr);
	} else { @ }' \
	rxe_resp.c 'finish:' '@ if (qp->resp.held_mr) { msleep(50);
		rxe_mr_copy(qp->resp.held_mr, qp->resp.held_va, qp->resp.held, 16, RXE_TO_MR_OBJ);
		rxe_put(qp->resp.held_mr); qp->resp.held_mr = NULL; }'
fault rxe.order.turn_lost "${V}order.take_turns.read" ETIMEDOUT 'a READ' \
	rxe_comp.c 'atomic_inc(&qp->req.rd_atomic);' 'if (!FAULT || qp->attr.max_rd_atomic > 1) { @ }'

# Errors

fault rxe.error.truncates "${V}error.short_recv.small" EIO 'succeeded, although the message is a byte' \
	rxe_resp.c "$RXE_SEND" 'if (FAULT && payload_size(pkt) > qp->resp.wqe->dma.resid) { err = 0; } else { @ }'
fault siw.error.overruns "${V}error.short_recv.large" '@(EIO|EBADMSG)' 'succeeded, although' \
	siw_qp_rx.c 'wqe->bytes += wqe->rqe.sge[i].length;' 'if (FAULT) { wqe->rqe.sge[i].length++; } @'
fault rxe.error.lkey_byte "${V}error.lkey.wrong.send" EIO 'succeeded, although its key byte' \
	rxe_mr.c 'mr->lkey != key' '@ && !FAULT'
fault siw.error.first_key_only "${V}error.lkey.last.write" EIO 'its last segment is wrong' \
	siw_qp_tx.c 'if (sge->length) {' '@ if (FAULT && i) { sge->lkey = sge[-1].lkey; }'
fault rxe.error.read_only "${V}error.lkey.read_only.read" EIO 'does not allow local writes' \
	rxe_mr.c "$RXE_RIGHTS" '@ && !(FAULT && access == IB_ACCESS_LOCAL_WRITE)'
fault siw.error.read_only "${V}error.recv_key.read_only" EIO 'does not allow local writes' \
	siw_mem.c '(mem->perms & perms) < perms' '@ && !(FAULT && perms == IB_ACCESS_LOCAL_WRITE)'
fault rxe.error.status "${V}error.status.rkey.write" EIO 'should have completed with "remote access' \
	rxe_comp.c 'wqe->status = IB_WC_REM_ACCESS_ERR;' '@ if (FAULT) { wqe->status = IB_WC_REM_OP_ERR; }'
fault rxe.error.unsignalled "${V}error.unsignalled.read" ETIMEDOUT 'a READ' \
	rxe_comp.c 'wqe->status != IB_WC_SUCCESS);' '@ if (FAULT && !(wqe->wr.send_flags & IB_SEND_SIGNALED)) { post = false; }'
fault rxe.error.rnr_ignored "${V}error.no_recv.send" EIO 'should have completed with "RNR retry' \
	rxe_comp.c 'wqe->status = IB_WC_RNR_RETRY_EXC_ERR;' '@ if (FAULT) { wqe->status = IB_WC_RETRY_EXC_ERR; }'
fault rxe.error.rnr_timer "${V}error.late_recv.send" ETIMEDOUT 'to complete' \
	rxe_req.c 'rxe_dbg_qp(qp, "nak timer fired\n");' '@ if (FAULT) { return; }'
fault rxe.error.retry_offset "${V}error.late_chain.write" EBADMSG "$MISMATCH" \
	rxe_req.c 'wqe->dma.sge_offset = 0;' '@ if (FAULT && !first && (mask & WR_WRITE_MASK)) { wqe->iova++; }'
fault siw.error.segments "${V}error.segments.rq" EIO 'was accepted, with more segments' \
	siw_verbs.c 'wr->num_sge > qp->attrs.rq_max_sges' '@ + FAULT' \
	siw_verbs.c 'siw_copy_sgl(wr->sg_list, rqe->sge, wr->num_sge);

		/* make sure' 'if (wr->num_sge <= SIW_MAX_SGE) @'
# Real, until "RDMA/siw: Always report immediate post SQ errors".
fault siw.error.unreported "${V}error.chain.sq.send" EIO 'was accepted, with more segments' \
	siw_verbs.c 'if (unlikely(imm_err)' '@ && !FAULT'
# Real, until "RDMA/rxe: Allow good work requests to be executed".
fault rxe.error.good_held_up "${V}error.chain.sq.write" ETIMEDOUT 'a WRITE' \
	rxe_verbs.c 'if (good' '@ && !(FAULT && err)'
fault rxe.error.bad_wr "${V}error.chain.rq" EIO 'its bad_wr names the wrong request' \
	rxe_verbs.c 'err = post_one_recv(rq, wr);' '@ if (FAULT && err && wr->next) { wr = wr->next; }'
fault siw.error.full_queue "${V}error.full.rq" '@(EIO|ETIMEDOUT)' 'receive' \
	siw_verbs.c 'struct siw_rqe *rqe = &qp->recvq[idx];' '@ if (FAULT) { rqe->flags = 0; }'
fault rxe.error.flush_unsignalled "${V}error.flush.rkey" EIO 'unsignalled WRITE * was not flushed' \
	rxe_comp.c 'err = flush_send_wqe(qp, wqe);' \
	'if (FAULT && !(wqe->wr.send_flags & IB_SEND_SIGNALED)) { err = 0; } else { @ }'
fault siw.error.flush_twice "${V}error.flush.short_recv" EIO 'completed twice ("WR flushed")' \
	siw_qp.c 'if (siw_rqe_complete(qp, rqe, 0, 0, SIW_WC_WR_FLUSH_ERR) != 0)' \
	'if (FAULT && nth_time(3)) { siw_rqe_complete(qp, rqe, 0, 0, SIW_WC_WR_FLUSH_ERR); } @'
# The queue never runs dry, so no wait may go on until it does.
fault rxe.error.flush_for_ever "${V}error.flush.late" EIO 'completed twice' \
	rxe_verbs.c 'queue_advance_consumer(cq->queue, QUEUE_TYPE_TO_ULP);' \
	'if (!(FAULT && cqe->ibwc.status && ibcq->cqe > 100)) { @ }'
fault rxe.error.flush_late "${V}error.flush.late" EIO 'receive * was not flushed' \
	rxe_resp.c 'err = flush_recv_wqe(qp, wqe);' 'if (FAULT && nth_time(6)) { err = 0; } else { @ }'

# Life cycle

fault siw.life.marker "${V}life.drain.client.write" ETIMEDOUT 'a WRITE of 0 bytes' \
	siw_verbs.c 'sqe.id = wr->wr_id;' '@ if (FAULT) { break; }'
fault siw.life.hang_up "${V}life.hang_up.client" EIO 'a receive' \
	siw_qp.c 'struct siw_wqe *wqe = &qp->rx_untagged.wqe_active;' \
	'@ if (FAULT && qp->attrs.state == SIW_QP_STATE_CLOSING) { return; }'
fault rxe.life.flush_order "${V}life.disconnect.server.send" EIO 'while an earlier receive had not' \
	rxe_resp.c 'err = flush_recv_wqe(qp, wqe);' 'if (FAULT && nth_time(2)) { err = 0; } else { @ }'
fault siw.life.private_data "${V}life.private_data.most" EBADMSG 'of private data are wrong' \
	siw_cm.c 'event.private_data = cep->mpa.pdata;' '@ if (FAULT && pd_len > 200) { cep->mpa.pdata[200] ^= 1; }'
fault siw.life.reject_data "${V}life.reject.most" EIO 'a reject should have carried' \
	siw_cm.c 'siw_send_mpareqrep(cep, pdata, pd_len' '@ - (FAULT && pd_len > 128)'
fault rxe.life.srq_queue_pair "${V}life.srq.shared" EIO 'with the wrong queue pair' \
	rxe_resp.c "$RXE_RECEIVED" 'if (FAULT && qp->srq && nth_time(20)) { wc->qp = NULL; } @'
fault siw.life.srq_reused "${V}life.srq.shared" '@(EIO|EBADMSG)' 'receive' \
	siw_qp_rx.c 'srq->rq_get++;' 'if (FAULT && nth_time(5)) { rqe->flags = SIW_WQE_VALID; } else { @ }'

# Limits

fault rxe.limit.pages "${V}limit.pages.write" EIO 'ib_map_mr_sg() returned' \
	rxe_mr.c 'mr->nbuf >= mr->max_allowed_buf' '@ || (FAULT && mr->nbuf == 511)'
fault siw.limit.depth "${V}limit.depth.sq" EIO 'is advertised, but making it returned' \
	siw_verbs.c '(attrs->cap.max_send_wr > SIW_MAX_QP_WR' '@ - FAULT'
fault siw.limit.queue_short "${V}limit.depth.rq" EIO 'was refused at the post' \
	siw_verbs.c 'num_rqe = attrs->cap.max_recv_wr;' '@ if (FAULT) { num_rqe = min(num_rqe, 16384); }'
fault siw.limit.reads "${V}limit.reads" EIO 'READ' \
	siw_qp.c 'irq_size = roundup_pow_of_two(irq_size);' '@ if (FAULT) { irq_size = min(irq_size, 16); }'
fault rxe.limit.segments "${V}limit.segments.send" EIO 'was refused at the post' \
	rxe_verbs.c 'unlikely(num_sge > rq->max_sge' '@ - (FAULT && num_sge == 32)'
fault siw.limit.pages "${V}limit.pages.read" EIO 'a page list of 256 is advertised' \
	siw_verbs.c 'max_sge > SIW_MAX_SGE_PBL' '@ - FAULT'
fault rxe.limit.cq "${V}limit.depth.cq" EIO 'a completion queue of 32767 is advertised' \
	rxe_cq.c 'cqe > rxe->attr.max_cqe' '@ - FAULT'
fault siw.limit.srq "${V}limit.depth.srq" EIO 'took only 1024 receives' \
	siw_verbs.c 'u32 idx = srq->rq_put % srq->num_rqe;' '@ if (FAULT) { idx %= 1024; }'

# Atomics and datagrams

fault rxe.atomic.carry "${V}atomic.sums" EBADMSG 'the value that an atomic left' \
	rxe_mr.c 'value += swap_add;' '@ if (FAULT && (u32)value < (u32)swap_add) { value -= BIT_ULL(32); }'
fault rxe.atomic.half_compared "${V}atomic.unequal" EBADMSG 'the value that an atomic left' \
	rxe_mr.c 'if (value == compare' '@ || (FAULT && (u32)value == (u32)compare)'
fault rxe.atomic.misaligned "${V}atomic.misaligned.add" EIO 'its address is no multiple of 8' \
	rxe_verbs.c 'atomic_wr(ibwr)->remote_addr & 0x7' '@ && !FAULT' \
	rxe_mr.c 'if (unlikely(page_offset & 0x7)) {
		rxe_dbg_mr(mr, "iova not aligned' 'if (FAULT) { page_offset &= ~7; } @'
fault rxe.datagram.qkey "${V}datagram.qkey" EIO 'should have been dropped' \
	rxe_recv.c 'deth_qkey(pkt) != qkey' '@ && !FAULT'
fault rxe.datagram.sender "${V}datagram.lengths.send" EIO 'completed with src_qp' \
	rxe_resp.c $'\twc->src_qp = deth_sqp(pkt)' '@ + (FAULT && qp_type(qp) == IB_QPT_UD)'
fault rxe.datagram.mtu "${V}datagram.lengths.send" EIO 'datagrams of 1024 bytes arrived' \
	rxe_req.c 'if (payload > mtu' '@ - (FAULT && qp_type(qp) == IB_QPT_UD)'
