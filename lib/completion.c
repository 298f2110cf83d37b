// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a completion must say. */
#include "lib/completion.h"

const struct krping_statuses krping_statuses[KRPING_MISTAKES] = {
	[KRPING_BAD_LKEY]	= { KRPING_WC_LOC_PROT_ERR },
	[KRPING_BAD_RKEY]	= { KRPING_WC_REM_ACCESS_ERR },
	[KRPING_SHORT_RECV]	= { KRPING_WC_REM_INV_REQ_ERR, KRPING_WC_LOC_LEN_ERR },
	[KRPING_BAD_RECV_KEY]	= { KRPING_WC_REM_OP_ERR, KRPING_WC_LOC_PROT_ERR },
	[KRPING_NO_RECV]	= { KRPING_WC_RNR_RETRY_EXC_ERR },
	[KRPING_NO_ANSWER]	= { KRPING_WC_RETRY_EXC_ERR },
};

/* What a request has done that completes in @state, which is not KRPING_POSTED. */
const char *krping_out_of_turn(enum krping_request_state state)
{
	static const char * const deeds[] = {
		[KRPING_UNPOSTED]	= "completed, although it was refused at the post",
		[KRPING_IMPLIED]	= "completed after a later request",
		[KRPING_COMPLETED]	= "completed twice",
		[KRPING_DISCARDED]	= "completed after its queue pair was reset",
	};

	return deeds[state];
}

enum krping_wc_opcode krping_completes_as(enum krping_opcode opcode)
{
	if (BIT_ULL(opcode) & VERBS_SENDS)
		return KRPING_WC_SEND;
	switch (opcode) {
	case KRPING_WR_RDMA_READ:
	case KRPING_WR_RDMA_READ_WITH_INV:
		return KRPING_WC_RDMA_READ;
	case KRPING_WR_ATOMIC_CMP_AND_SWP:
		return KRPING_WC_COMP_SWAP;
	case KRPING_WR_ATOMIC_FETCH_AND_ADD:
		return KRPING_WC_FETCH_ADD;
	case KRPING_WR_REG_MR:
		return KRPING_WC_REG_MR;
	case KRPING_WR_LOCAL_INV:
		return KRPING_WC_LOCAL_INV;
	default:
		return KRPING_WC_RDMA_WRITE;
	}
}

bool krping_wc_has_status(const struct krping_wc *wc, enum krping_wc_status status,
			  struct seq_buf *did)
{
	static const char * const names[] = {
		[KRPING_WC_SUCCESS]		= "success",
		[KRPING_WC_LOC_LEN_ERR]		= "local length error",
		[KRPING_WC_LOC_PROT_ERR]	= "local protection error",
		[KRPING_WC_WR_FLUSH_ERR]	= "WR flushed",
		[KRPING_WC_REM_INV_REQ_ERR]	= "remote invalid request error",
		[KRPING_WC_REM_ACCESS_ERR]	= "remote access error",
		[KRPING_WC_REM_OP_ERR]		= "remote operation error",
		[KRPING_WC_RETRY_EXC_ERR]	= "transport retry counter exceeded",
		[KRPING_WC_RNR_RETRY_EXC_ERR]	= "RNR retry counter exceeded",
	};

	if (wc->status == status)
		return true;
	return krping_reason(did, false, "should have completed with \"%s\", not \"%s\"",
			     names[status], wc->status_text);
}

bool krping_wc_has_opcode(const struct krping_wc *wc, enum krping_wc_opcode opcode,
			  struct seq_buf *did)
{
	static const char * const names[KRPING_WC_OPCODES] = {
		"of no kind that was posted", "IB_WC_SEND", "IB_WC_RDMA_WRITE", "IB_WC_RDMA_READ",
		"IB_WC_COMP_SWAP", "IB_WC_FETCH_ADD", "IB_WC_LOCAL_INV", "IB_WC_REG_MR",
		"IB_WC_RECV", "IB_WC_RECV_RDMA_WITH_IMM",
	};

	if (wc->opcode == opcode)
		return true;
	return krping_reason(did, false, "completed with opcode %s, not %s", names[wc->opcode],
			     names[opcode]);
}

/* A send queue's completion has a length only if it has fetched something. */
bool krping_wc_has_len(const struct krping_wc *wc, u32 len, struct seq_buf *did)
{
	if (wc->byte_len == len)
		return true;
	return krping_reason(did, false, "completed with byte_len %u, not %u", wc->byte_len, len);
}

static bool has_flag(bool has, bool due, const char *name, struct seq_buf *did)
{
	if (has == due)
		return true;
	return krping_reason(did, false, "completed %s %s", due ? "without" : "with a stray", name);
}

static bool has_word(u32 word, u32 due, const char *name, struct seq_buf *did)
{
	if (word == due)
		return true;
	return krping_reason(did, false, "completed with %s 0x%08x, not 0x%08x", name, word, due);
}

/* A receive's success must tell of a message of @len bytes that was @sent with @word. */
bool krping_wc_tells_of(const struct krping_wc *wc, enum krping_opcode sent, u32 len, u32 word,
			struct seq_buf *did)
{
	bool imm = BIT_ULL(sent) & VERBS_IMM, inv = sent == KRPING_WR_SEND_WITH_INV;
	enum krping_wc_opcode opcode = KRPING_WC_RECV;

	if (sent == KRPING_WR_RDMA_WRITE_WITH_IMM)
		opcode = KRPING_WC_RECV_RDMA_WITH_IMM;
	return krping_wc_has_opcode(wc, opcode, did) && krping_wc_has_len(wc, len, did) &&
	       has_flag(wc->with_imm, imm, "IB_WC_WITH_IMM", did) &&
	       has_flag(wc->with_invalidate, inv, "IB_WC_WITH_INVALIDATE", did) &&
	       (!imm || has_word(wc->imm, word, "immediate data", did)) &&
	       (!inv || has_word(wc->invalidated, word, "invalidated key", did));
}

/* A datagram's receive must also name the queue pair that has sent it. */
bool krping_wc_is_from(const struct krping_wc *wc, u32 qpn, bool roce, struct seq_buf *did)
{
	if (wc->src_qp != qpn)
		return krping_reason(did, false, "completed with src_qp %u, not %u", wc->src_qp,
				     qpn);
	if (roce && !wc->with_grh)
		return krping_reason(did, false,
				     "completed without IB_WC_GRH, which RoCE always has");
	return true;
}
