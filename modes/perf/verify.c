// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What each piece must hold. A SEND's or a WRITE's pattern depends on its connection,
 * direction and number, so a lost, doubled or misplaced one fails as damage does.
 */
#include "modes/perf/perf.h"

/* What each atomic adds. It carries through all eight bytes. */
#define ATOMIC_STEP	0x0123456789abcdefULL

static u64 iteration(const struct perf_plan *plan, const struct perf_cursor *at)
{
	return plan->pieces == 1 ? at->n : div_u64(at->n, plan->pieces);
}

static u64 atomic_value(u64 key, u64 n)
{
	return key + n * ATOMIC_STEP;
}

static struct krping_pattern noise(const struct perf_flow *flow, u64 key, u64 n, bool poison)
{
	return krping_flip(krping_noise_or_ramp(krping_mix(key, n), flow->perf->ramp), poison);
}

static u64 load(const struct krping_slice *slice)
{
	u64 value;

	krping_buf_read(slice->buf, slice->offset, &value, sizeof(value));
	return value;
}

static void store(const struct krping_slice *slice, u64 value)
{
	krping_buf_write(slice->buf, slice->offset, &value, sizeof(value));
}

/* A READ's pattern is that of its source slice, which is written once. */
void perf_prepare_target(struct perf_flow *flow)
{
	const struct perf_plan *plan = &flow->perf->plan;
	u32 i;

	for (i = 0; i < flow->target.nr_slices; i++) {
		const struct krping_slice *slice = &flow->target.slices[i];

		if (plan->op == PERF_ATOMIC) {
			store(slice, atomic_value(flow->in_key, 0));
		} else if (flow->perf->validate) {
			krping_slice_fill(slice, plan->piece,
					  noise(flow, flow->in_key, i, plan->op == PERF_WRITE));
		} else {
			/* The latency loop watches the last byte count up from zero. */
			krping_buf_set(slice->buf, slice->offset, 0, plan->piece);
		}
		krping_progress(perf_worker(flow));
	}
}

/* With validate, every second one is a compare-and-swap that has the same effect. */
static void prepare_atomic(struct perf_flow *flow, struct ib_atomic_wr *wr,
			   const struct krping_slice *slice)
{
	u64 n = flow->posted.n, before = atomic_value(flow->out_key, n);
	bool compare = flow->perf->validate && (n & 1);

	wr->wr.opcode = compare ? IB_WR_ATOMIC_CMP_AND_SWP : IB_WR_ATOMIC_FETCH_AND_ADD;
	wr->compare_add = compare ? before : ATOMIC_STEP;
	wr->swap = before + ATOMIC_STEP;
	if (flow->perf->validate)
		store(slice, ~before);
}

/* For the piece that is about to be posted. */
void perf_prepare_piece(struct perf_flow *flow, union perf_wr *wr, u32 len)
{
	const struct perf_cursor *at = &flow->posted;
	const struct krping_slice *slice = &flow->local.slices[at->slice];
	enum perf_op op = flow->perf->plan.op;

	if (op == PERF_ATOMIC)
		prepare_atomic(flow, &wr->atomic, slice);
	else if (op == PERF_READ)
		krping_slice_fill(slice, len, noise(flow, flow->out_key, at->far_slice, true));
	else
		krping_slice_fill(slice, len, noise(flow, flow->out_key, at->n, false));
	krping_progress(perf_worker(flow));
}

static int check_atomic(struct perf_flow *flow, const char *name, u64 n, u64 expected, u64 found)
{
	if (likely(found == expected))
		return 0;
	return krping_fail(perf_worker(flow), -EBADMSG,
			   "data mismatch in %s at iteration %llu: expected %#llx, found %#llx",
			   name, n, expected, found);
}

/* For the oldest READ or atomic, which has completed. */
void perf_verify_completed(struct perf_flow *flow)
{
	const struct perf_plan *plan = &flow->perf->plan;
	const struct perf_cursor *at = &flow->completed;
	const struct krping_slice *slice = &flow->local.slices[at->slice];

	if (plan->op == PERF_ATOMIC)
		check_atomic(flow, "the value that an atomic returned", at->n,
			     atomic_value(flow->out_key, at->n), load(slice));
	else
		krping_slice_check(perf_worker(flow), slice, perf_piece_len(plan, at),
				   noise(flow, flow->out_key, at->far_slice, false),
				   "the data that was read", iteration(plan, at));
	krping_progress(perf_worker(flow));
}

/* For the SEND or WRITE that a receive, with slice number @index, has announced. */
void perf_verify_arrived(struct perf_flow *flow, struct perf_inbox *inbox, u32 index)
{
	const struct perf_plan *plan = &flow->perf->plan;
	const struct perf_cursor *at = &flow->arrived;
	bool write = plan->op == PERF_WRITE;
	const struct krping_pool *pool = write ? &flow->target : &inbox->pool;
	const struct krping_slice *slice = &pool->slices[write ? at->far_slice : index];

	krping_slice_check(perf_worker(flow), slice, perf_piece_len(plan, at),
			   noise(flow, flow->in_key, at->n, false),
			   write ? "the data that was written" : "the data that was received",
			   iteration(plan, at));
	/* For a SEND this is a guess at what comes next; a wrong one does no harm. */
	krping_slice_fill(slice, plan->piece,
			  noise(flow, flow->in_key, at->n + pool->nr_slices, true));
	krping_progress(perf_worker(flow));
}

/* A READ must have left its source alone. */
static int verify_target(struct perf_flow *flow, u64 n)
{
	const struct perf_plan *plan = &flow->perf->plan;
	struct krping_worker *w = perf_worker(flow);
	int err = 0;
	u32 i;

	for (i = 0; plan->op == PERF_READ && i < flow->target.nr_slices && !err; i++) {
		err = krping_slice_check(w, &flow->target.slices[i], plan->piece,
					 noise(flow, flow->in_key, i, false),
					 "the source of the READs", n);
		krping_progress(w);
	}
	if (err)
		return err;
	return krping_pool_check_guards(w, &flow->target, "the peer's target", n);
}

int perf_verify_end(struct perf_flow *flow)
{
	const struct perf *perf = flow->perf;
	u64 n = div_u64(max(flow->posted.n, flow->expected), perf->plan.pieces);
	int err = 0;

	if (perf->plan.op == PERF_ATOMIC && flow->answers)
		err = check_atomic(flow, "the final value of the atomics' target", flow->expected,
				   atomic_value(flow->in_key, flow->expected),
				   load(&flow->target.slices[0]));
	if (err || !perf->validate)
		return err;
	err = krping_pool_check_guards(perf_worker(flow), &flow->local, "the local buffer", n);
	if (err)
		return err;
	return verify_target(flow, n);
}
