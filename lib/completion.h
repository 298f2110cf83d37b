/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a completion must say. test=verbs and test=explore both judge by these rules. */
#ifndef KRPING_LIB_COMPLETION_H
#define KRPING_LIB_COMPLETION_H

#include "lib/cases.h"
#include "lib/text.h"

/* What every datagram's receive starts with. */
#define KRPING_GRH_BYTES	40

/* The values of enum ib_wc_status, ib_wc_opcode and ib_wc_flags, which user space does not have. */
enum krping_wc_status {
	KRPING_WC_SUCCESS,
	KRPING_WC_LOC_LEN_ERR,
	KRPING_WC_LOC_PROT_ERR		= 4,
	KRPING_WC_WR_FLUSH_ERR,
	KRPING_WC_REM_INV_REQ_ERR	= 9,
	KRPING_WC_REM_ACCESS_ERR,
	KRPING_WC_REM_OP_ERR,
	KRPING_WC_RETRY_EXC_ERR,
	KRPING_WC_RNR_RETRY_EXC_ERR,
};

/* These are our own, since the kernel's have changed. */
enum krping_wc_opcode {
	KRPING_WC_OTHER,
	KRPING_WC_SEND,
	KRPING_WC_RDMA_WRITE,
	KRPING_WC_RDMA_READ,
	KRPING_WC_COMP_SWAP,
	KRPING_WC_FETCH_ADD,
	KRPING_WC_LOCAL_INV,
	KRPING_WC_REG_MR,
	KRPING_WC_RECV,
	KRPING_WC_RECV_RDMA_WITH_IMM,
	KRPING_WC_OPCODES,
};

struct krping_wc {
	u32 status;
	const char *status_text;
	enum krping_wc_opcode opcode;
	u32 byte_len;
	bool with_imm, with_invalidate, with_grh;
	u32 imm, invalidated, src_qp;
};

enum krping_request_state {
	KRPING_UNPOSTED,
	KRPING_POSTED,
	KRPING_IMPLIED,		/* unsignalled, and a later one has completed */
	KRPING_COMPLETED,
	KRPING_DISCARDED,	/* with its queue pair's reset */
};

/* What can be wrong with a request, as far as InfiniBand's statuses tell it apart. */
enum krping_mistake {
	KRPING_BAD_LKEY,
	KRPING_BAD_RKEY,
	KRPING_SHORT_RECV,
	KRPING_BAD_RECV_KEY,
	KRPING_NO_RECV,
	KRPING_NO_ANSWER,
	KRPING_MISTAKES,
};

struct krping_statuses {
	enum krping_wc_status send, recv;
};

extern const struct krping_statuses krping_statuses[KRPING_MISTAKES];

const char *krping_out_of_turn(enum krping_request_state state);
enum krping_wc_opcode krping_completes_as(enum krping_opcode opcode);

/* Each returns whether @wc keeps its rule. If not, @did gets what the request did instead. */
bool krping_wc_has_status(const struct krping_wc *wc, enum krping_wc_status status,
			  struct seq_buf *did);
bool krping_wc_has_opcode(const struct krping_wc *wc, enum krping_wc_opcode opcode,
			  struct seq_buf *did);
bool krping_wc_has_len(const struct krping_wc *wc, u32 len, struct seq_buf *did);
bool krping_wc_tells_of(const struct krping_wc *wc, enum krping_opcode sent, u32 len, u32 word,
			struct seq_buf *did);
bool krping_wc_is_from(const struct krping_wc *wc, u32 qpn, bool roce, struct seq_buf *did);

#endif
