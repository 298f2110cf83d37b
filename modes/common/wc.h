/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A driver's completion, in the terms of lib/completion.h. */
#ifndef KRPING_MODES_COMMON_WC_H
#define KRPING_MODES_COMMON_WC_H

#include <rdma/ib_verbs.h>

#include "lib/completion.h"

static_assert(KRPING_WC_LOC_PROT_ERR == (int)IB_WC_LOC_PROT_ERR);
static_assert(KRPING_WC_RNR_RETRY_EXC_ERR == (int)IB_WC_RNR_RETRY_EXC_ERR);

static inline struct krping_wc krping_wc_of(const struct ib_wc *wc)
{
	static const enum ib_wc_opcode opcodes[KRPING_WC_OPCODES] = {
		[KRPING_WC_SEND]		= IB_WC_SEND,
		[KRPING_WC_RDMA_WRITE]		= IB_WC_RDMA_WRITE,
		[KRPING_WC_RDMA_READ]		= IB_WC_RDMA_READ,
		[KRPING_WC_COMP_SWAP]		= IB_WC_COMP_SWAP,
		[KRPING_WC_FETCH_ADD]		= IB_WC_FETCH_ADD,
		[KRPING_WC_LOCAL_INV]		= IB_WC_LOCAL_INV,
		[KRPING_WC_REG_MR]		= IB_WC_REG_MR,
		[KRPING_WC_RECV]		= IB_WC_RECV,
		[KRPING_WC_RECV_RDMA_WITH_IMM]	= IB_WC_RECV_RDMA_WITH_IMM,
	};
	enum krping_wc_opcode opcode = KRPING_WC_OPCODES - 1;

	while (opcode && opcodes[opcode] != wc->opcode)
		opcode--;
	return (struct krping_wc) {
		.status		 = wc->status,
		.status_text	 = ib_wc_status_msg(wc->status),
		.opcode		 = opcode,
		.byte_len	 = wc->byte_len,
		.with_imm	 = wc->wc_flags & IB_WC_WITH_IMM,
		.with_invalidate = wc->wc_flags & IB_WC_WITH_INVALIDATE,
		.with_grh	 = wc->wc_flags & IB_WC_GRH,
		.imm		 = be32_to_cpu(wc->ex.imm_data),
		.invalidated	 = wc->ex.invalidate_rkey,
		.src_qp		 = wc->src_qp,
	};
}

#endif
