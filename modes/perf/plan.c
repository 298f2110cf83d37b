// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What follows from the settings of a latency or bandwidth test. */
#include "modes/perf/perf.h"

u32 perf_longest_piece(const struct krping_opts *opts, const u32 *limits)
{
	return min(krping_size(opts), krping_slice_most(opts, limits));
}

static enum ib_wr_opcode opcode(enum perf_op op, bool imm)
{
	switch (op) {
	case PERF_SEND:
		return imm ? IB_WR_SEND_WITH_IMM : IB_WR_SEND;
	case PERF_WRITE:
		return imm ? IB_WR_RDMA_WRITE_WITH_IMM : IB_WR_RDMA_WRITE;
	case PERF_READ:
		return IB_WR_RDMA_READ;
	default:
		return IB_WR_ATOMIC_FETCH_AND_ADD;
	}
}

/* Only a completion shows that all of a WRITE has been placed, so validate needs one. */
bool perf_needs_marks(const struct perf_test *test, const struct krping_opts *opts)
{
	return test->op == PERF_WRITE && opts->validate && !opts->imm;
}

bool perf_takes_receives(const struct perf_test *test, const struct krping_opts *opts)
{
	return test->op == PERF_SEND || opts->imm || perf_needs_marks(test, opts);
}

void perf_make_plan(struct perf_plan *plan, const struct perf_test *test,
		    const struct krping_opts *opts, const u32 *limits)
{
	plan->op = test->op;
	plan->opcode = opcode(test->op, opts->imm);
	plan->latency = test->latency;
	plan->ping_pong = test->latency && test->op <= PERF_WRITE;
	plan->marks = perf_needs_marks(test, opts);
	plan->receives = perf_takes_receives(test, opts);

	plan->size = krping_size(opts);
	plan->piece = perf_longest_piece(opts, limits);
	plan->pieces = DIV_ROUND_UP(plan->size, plan->piece);
	plan->last_piece = plan->size - (plan->pieces - 1) * plan->piece;

	/* In a ping-pong, the answer itself says that the receives are posted again. */
	plan->credits = plan->receives && !(plan->ping_pong && plan->pieces <= opts->rxdepth);
	plan->quantum = plan->receives ? DIV_ROUND_UP(opts->rxdepth, 2) : 0;

	/* A message has its full size in memory; with validate, so has each in flight. */
	plan->local_slices = max(plan->pieces, opts->validate ? opts->txdepth : 1);
	/* Soft iWARP may read a source after its completion, but not after its credit. */
	if (opts->validate && plan->receives)
		plan->local_slices = max(plan->local_slices, opts->rxdepth);
	plan->far_slices = plan->local_slices;
	if (plan->op == PERF_ATOMIC)
		plan->far_slices = 1;

	/* Two ping-pongs on one connection could not tell an answer from a question. */
	plan->threads = opts->threads * (plan->ping_pong && opts->duplex ? 2 : 1);
	plan->shape = (struct krping_shape) {
		.send		= opts->txdepth * (plan->marks ? 2 : 1) + PERF_NOTES,
		.recv		= plan->receives ? opts->rxdepth + PERF_NOTES : 1,
		.send_sge	= krping_given_or(opts->sge, 1),
		.recv_sge	= plan->op == PERF_SEND ? opts->sge : 1,
		.max_inline	= krping_given_or(opts->max_inline, 0),
	};
}
