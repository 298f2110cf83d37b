# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: rdma_rw and pools of memory regions.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# hns advertised more segments for a READ than it took: "Fix wrong value of max_sge_rd".
fault rxe.rw.read_segments "${V}data.scatter.read.reg" EIO 'was refused at the post: -EINVAL' \
	rxe_verbs.c 'if (num_sge > sq->max_sge' '@ || (FAULT && ibwr->opcode == IB_WR_RDMA_READ && num_sge > 16)'
# hns rang the wrong doorbell for a chain: "Fix incorrect post-send with direct wqe of wr-list".
fault rxe.rw.long_chain "${V}rw.lists.write" ETIMEDOUT 'waiting for a WRITE' \
	rxe_verbs.c '/* kickoff processing of any posted wqes */' \
	'if (FAULT && good > 4 && !plain && qp_state(qp) == IB_QPS_RTS) { good = 0; } @' \
	rxe_verbs.c 'int good = 0;' '@ bool plain = !ibwr || ibwr->opcode == IB_WR_SEND;'
# irdma let a request overtake the registration before it: "Enforce local fence for IB_WR_REG_MR".
fault siw.rw.read_overtakes "${V}rw.lists.read" EIO 'completed with "local protection error"' \
	siw_verbs.c 'sqe->access = reg_wr(wr)->access & IWARP_ACCESS_MASK;' \
	'@ if (FAULT && wr->next && wr->next->opcode == IB_WR_RDMA_READ_WITH_INV && nth_time(3)) {
		sqe->access = 0; }'
RXE_INVALIDATE=$'mr->state = RXE_MR_STATE_FREE;\n\tret = 0;'
# rxe checked the key that the consumer had already advanced: "Separate HW and SW l/rkeys".
fault rxe.pool.key_advanced "${V}order.rebind.chain.write" EIO 'completed with "WR flushed"' \
	rxe_mr.c "$RXE_INVALIDATE" 'if (FAULT && key != mr->ibmr.rkey) { ret = -EINVAL; goto err_drop_ref; } @'
# mlx5 failed to invalidate a key that was free: "Fix unreg_umr to ignore the mkey state".
fault rxe.pool.already_free "${V}order.rebind.unused" EIO 'completed with "WR flushed"' \
	rxe_mr.c "$RXE_INVALIDATE" \
	'if (FAULT && mr->state == RXE_MR_STATE_FREE) { ret = -EINVAL; goto err_drop_ref; } @'
# After rxe, whose keys went wrong when their counter overflowed: "Prevent faulty rkey generation".
fault rxe.pool.key_wraps "$MW.key.round,timeout=3s" EIO 'was refused' \
	rxe_mr.c 'mr->lkey = key;' 'if (FAULT && (u8)mr->lkey == 0xff && !(u8)key) { key = mr->lkey; } @'
