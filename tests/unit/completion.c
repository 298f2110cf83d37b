// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a completion must say. */
#include "lib/completion.h"
#include "unit.h"

/* What is wrong with @wc as the receive of 5 bytes that were @sent with the word 7, or "". */
static char *fault(struct krping_wc wc, enum krping_opcode sent)
{
	struct seq_buf *did = new_text(128);
	bool ok = krping_wc_tells_of(&wc, sent, 5, 7, did);

	CHECK(ok == !did->len && !text_is_full(did));
	return did->buffer;
}

TEST(completion_of_a_receive)
{
	struct krping_wc wc = {
		.opcode = KRPING_WC_RECV, .byte_len = 5, .imm = 1, .invalidated = 2,
	};

	CHECK_STR(fault(wc, KRPING_WR_SEND), "");
	CHECK_STR(fault(wc, KRPING_WR_SEND_WITH_IMM), "completed without IB_WC_WITH_IMM");
	CHECK_STR(fault(wc, KRPING_WR_SEND_WITH_INV), "completed without IB_WC_WITH_INVALIDATE");
	wc.byte_len = 6;
	CHECK_STR(fault(wc, KRPING_WR_SEND), "completed with byte_len 6, not 5");
}

TEST(completion_with_immediate_data)
{
	struct krping_wc wc = {
		.opcode = KRPING_WC_RECV, .byte_len = 5, .with_imm = true, .imm = 7,
	};

	CHECK_STR(fault(wc, KRPING_WR_SEND_WITH_IMM), "");
	CHECK_STR(fault(wc, KRPING_WR_SEND), "completed with a stray IB_WC_WITH_IMM");
	CHECK_STR(fault(wc, KRPING_WR_RDMA_WRITE_WITH_IMM),
		  "completed with opcode IB_WC_RECV, not IB_WC_RECV_RDMA_WITH_IMM");
	wc.opcode = KRPING_WC_RECV_RDMA_WITH_IMM;
	CHECK_STR(fault(wc, KRPING_WR_RDMA_WRITE_WITH_IMM), "");
	wc.imm = 0x07000000;
	CHECK_STR(fault(wc, KRPING_WR_RDMA_WRITE_WITH_IMM),
		  "completed with immediate data 0x07000000, not 0x00000007");
}

TEST(completion_with_an_invalidation)
{
	struct krping_wc wc = { .opcode = KRPING_WC_RECV, .byte_len = 5, .with_invalidate = true };

	CHECK_HAS(fault(wc, KRPING_WR_SEND_WITH_INV), "invalidated key 0x00000000, not 0x00000007");
	wc.invalidated = 7;
	CHECK_STR(fault(wc, KRPING_WR_SEND_WITH_INV), "");
	CHECK_STR(fault(wc, KRPING_WR_SEND), "completed with a stray IB_WC_WITH_INVALIDATE");
}

TEST(completion_opcodes)
{
	static const u8 rows[][2] = {
		{ KRPING_WR_SEND, KRPING_WC_SEND },
		{ KRPING_WR_SEND_WITH_IMM, KRPING_WC_SEND },
		{ KRPING_WR_SEND_WITH_INV, KRPING_WC_SEND },
		{ KRPING_WR_RDMA_WRITE, KRPING_WC_RDMA_WRITE },
		{ KRPING_WR_RDMA_WRITE_WITH_IMM, KRPING_WC_RDMA_WRITE },
		{ KRPING_WR_RDMA_READ, KRPING_WC_RDMA_READ },
		{ KRPING_WR_RDMA_READ_WITH_INV, KRPING_WC_RDMA_READ },
		{ KRPING_WR_ATOMIC_CMP_AND_SWP, KRPING_WC_COMP_SWAP },
		{ KRPING_WR_ATOMIC_FETCH_AND_ADD, KRPING_WC_FETCH_ADD },
		{ KRPING_WR_REG_MR, KRPING_WC_REG_MR },
		{ KRPING_WR_LOCAL_INV, KRPING_WC_LOCAL_INV },
	};
	struct krping_wc wc = {};
	struct seq_buf *did;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		CHECK_INT(krping_completes_as(rows[i][0]), rows[i][1]);
		did = new_text(128);
		CHECK(!krping_wc_has_opcode(&wc, rows[i][1], did));
		CHECK_HAS(did->buffer, "of no kind that was posted, not IB_WC_");
	}
}

/* The numbers are those of enum ib_wc_status. */
TEST(completion_statuses)
{
	static const struct krping_statuses want[KRPING_MISTAKES] = {
		[KRPING_BAD_LKEY] = { 4 }, [KRPING_BAD_RKEY] = { 10 },
		[KRPING_SHORT_RECV] = { 9, 1 }, [KRPING_BAD_RECV_KEY] = { 11, 4 },
		[KRPING_NO_RECV] = { 13 }, [KRPING_NO_ANSWER] = { 12 },
	};
	struct krping_wc wc = { 21, "general error" };
	struct seq_buf *did = new_text(128);

	CHECK_MEM(krping_statuses, want, sizeof(want));
	CHECK(!krping_wc_has_status(&wc, KRPING_WC_REM_ACCESS_ERR, did));
	CHECK_STR(did->buffer,
		  "should have completed with \"remote access error\", not \"general error\"");
	wc.status = 5;
	CHECK(krping_wc_has_status(&wc, KRPING_WC_WR_FLUSH_ERR, did));
}

TEST(completion_out_of_turn)
{
	CHECK_HAS(krping_out_of_turn(KRPING_UNPOSTED), "refused at the post");
	CHECK_HAS(krping_out_of_turn(KRPING_IMPLIED), "after a later request");
	CHECK_HAS(krping_out_of_turn(KRPING_COMPLETED), "twice");
	CHECK_HAS(krping_out_of_turn(KRPING_DISCARDED), "reset");
}
