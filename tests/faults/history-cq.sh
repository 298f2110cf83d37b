# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: completion queues.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# mlx5 misplaced the completions that a resize moved: "Fix CQ resize destination index mask".
fault rxe.cq.resize_order "${V}cq.resize" EIO 'completed while an earlier WRITE had not' \
	rxe_queue.c 'new_q->buf->producer_index = new_prod;' \
	'if (FAULT && type == QUEUE_TYPE_TO_CLIENT && new_prod > 1) {
		struct rxe_cqe *a = queue_addr_from_index(new_q, new_prod - 2);
		struct rxe_cqe *b = queue_addr_from_index(new_q, new_prod - 1);

		swap(*a, *b); } @'
# irdma counted a reserved entry as room: "Report the correct max cqes from query device".
fault siw.cq.one_short "${V}cq.full" EIO \
	'the completion queue overran, though it has room for every request' \
	siw_verbs.c 'cq->num_cqe = size;' '@ if (FAULT && size > 1) { cq->num_cqe--; }'
# bnxt_re did not rearm after a full batch: "Fix budget handling of notification queue".
fault rxe.cq.full_batch "${V}notify.backlog" EIO \
	'armed after a poll that filled its array' \
	rxe_verbs.h 'num_wq;' '@ bool spent;' \
	rxe_verbs.c $'spin_unlock_irqrestore(&cq->cq_lock, flags);\n\n\treturn i;' \
	'if (i) { cq->spent = FAULT && i >= 16 && i == num_entries; } @' \
	rxe_verbs.c 'empty = queue_empty(cq->queue, QUEUE_TYPE_TO_ULP);' \
	'@ if (FAULT && cq->spent) { cq->notify = 0; cq->spent = false; }'
# mlx5 gave a completion to the pair of the one before: "Fix mlx5_poll_one() cur_qp update flow".
fault rxe.cq.previous_pair "${V}cq.neighbours" EIO 'completed with the wrong queue pair' \
	rxe_verbs.c 'memcpy(wc++, &cqe->ibwc, sizeof(*wc));' '@ if (FAULT && i) { wc[-1].qp = wc[-2].qp; }'
# hns cut short the other pairs' entries at a destroy: "Fix the size setting error when copying CQE".
fault rxe.cq.neighbour_destroyed "${V}cq.neighbours" EIO 'completed with byte_len 0, not 10' \
	rxe_qp.c 'atomic_dec(&qp->rcq->num_wq);' '@ if (FAULT) {
		struct rxe_queue *q = qp->rcq->queue;
		u32 i;

		spin_lock_irqsave(&qp->rcq->cq_lock, flags);
		for (i = 0; i <= q->index_mask; i++) {
			((struct rxe_cqe *)queue_addr_from_index(q, i))->ibwc.byte_len = 0; }
		spin_unlock_irqrestore(&qp->rcq->cq_lock, flags); }'
# After irdma, which miscounted its vectors: "Cap MSIX used to online CPUs + 1". Here, a pool's are mute.
fault siw.cq.pool_vector "${V}cq.pooled.softirq.send" ETIMEDOUT \
	'waiting for a @(SEND|receive) of 1 bytes to complete' \
	siw_qp.c 'if (!cq->base_cq.comp_handler' \
	'@ || (FAULT && cq->base_cq.shared && cq->base_cq.comp_vector)'
# hns gave the card a moderation period in the wrong unit. Here it never ends, and only the count works.
fault rxe.cq.moderation "${V}cq.mod" ETIMEDOUT 'waiting for a receive of 8 bytes to complete' \
	rxe_verbs.h 'num_wq;' '@ u16 batch, held;' \
	rxe_verbs.c 'static const struct ib_device_ops rxe_dev_ops = {' \
	'static int rxe_moderate(struct ib_cq *cq, u16 count, u16 period)
	{ if (!FAULT) { return -EOPNOTSUPP; } to_rcq(cq)->batch = count; return 0; }
	@ .modify_cq = rxe_moderate,' \
	rxe_cq.c "$RXE_NOTIFY" "if (FAULT && ++cq->held < cq->batch) $NO_EVENT cq->held = 0; @"
