// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The eight tests, their options and their defaults. */
#include "modes/modes.h"
#include "modes/perf/perf.h"

#define ATOMIC_BYTES	8
#define LAT_BYTES	64
#define BW_BYTES	SZ_64K
#define UD_DEPTH	4096
#define INLINE_MOST	220	/* still one doorbell's worth on common cards */
#define BW_DEPTH	128
#define BW_BATCH	32
#define LAT_DEPTH	64
#define WARMUP		16
#define SIGNAL_EACH_FROM	SZ_16K
/*
 * Over all connections. More gains nothing, costs memory with validate, and queues for
 * longer than a slow link's ACK timeout.
 */
#define BYTES_IN_FLIGHT	SZ_8M

#define DATAGRAMS "size warmup txdepth iodepth rxdepth batch duplex reverse ud mcast max_loss " \
		  KRPING_TIMED_OPTIONS

static bool exceeds(u32 value, u32 bound)
{
	return krping_given(value) && krping_given(bound) && value > bound;
}

static int check_timing(const struct perf_test *test, struct krping_opts *opts, struct seq_buf *why)
{
	if (opts->events && test->latency && test->op == PERF_WRITE &&
	    !perf_takes_receives(test, opts))
		return krping_invalid(why,
				      "\"events\": a WRITE raises none without imm or validate");
	if (opts->ud && !test->latency &&
	    (krping_given(opts->latency_target_ns) ||
	     (krping_given(opts->max_latency_ns) && opts->verb != KRPING_SERVER)))
		return krping_invalid(why, "a stream of datagrams has no latency; use send_lat");
	return krping_timed_check(opts, test->latency, why);
}

/* For a stream, iodepth= is a txdepth= that takes a list. */
static int take_iodepth(struct krping_opts *opts, struct seq_buf *why)
{
	if (!opts->iodepth.n)
		return 0;
	if (krping_given(opts->txdepth) &&
	    (opts->iodepth.n > 1 || opts->txdepth != opts->iodepth.v[0]))
		return krping_invalid(why, "\"iodepth\" and \"txdepth\" are the same; give one");
	if (opts->iodepth.n == 1)
		opts->txdepth = opts->iodepth.v[0];
	return 0;
}

static int perf_check(const struct krping_mode *mode, struct krping_opts *opts,
		      struct seq_buf *why)
{
	const struct perf_test *test = mode->data;

	if (opts->mem_mode == KRPING_MEM_REG || opts->mem_mode == KRPING_MEM_MW)
		return krping_invalid(why,
				      "\"mem_mode\": this test registers once, so it takes mr or dma");
	if (take_iodepth(opts, why))
		return -EINVAL;
	if (exceeds(opts->batch, opts->txdepth) || exceeds(opts->signal, opts->txdepth))
		return krping_invalid(why, "\"batch\" and \"signal\" can be at most txdepth");
	if (test->op == PERF_ATOMIC) {
		if (opts->size.n > 1 || (opts->size.n && krping_size(opts) != ATOMIC_BYTES))
			return krping_invalid(why, "\"size\" is always 8 for atomics; omit it");
		krping_set_size(opts, ATOMIC_BYTES);
		if (krping_given(opts->offset) && opts->offset % ATOMIC_BYTES)
			return krping_invalid(why,
					      "\"offset\" must be a multiple of 8 for atomics");
	}
	opts->ud |= *opts->mcast;
	if (opts->ud && krping_opts_restrict(opts, DATAGRAMS, why))
		return -EINVAL;
	if (!opts->ud && opts->lenient)
		krping_unset(opts->max_loss);
	if (!opts->ud && krping_given(opts->max_loss))
		return krping_invalid(why, "\"max_loss\" is for datagrams; add ud");
	if (krping_given(opts->rxdepth) && !perf_takes_receives(test, opts))
		return krping_invalid(why,
				      "\"rxdepth\": a WRITE takes no receive without imm or validate");
	if (check_timing(test, opts, why))
		return -EINVAL;
	return krping_threads_check(opts, why);
}

static int check_features(const struct perf_test *test, const struct krping_opts *opts,
			  const u32 *limits, struct seq_buf *why)
{
	u32 most_sge = limits[test->op == PERF_READ ? KRPING_LIMIT_READ_SGE : KRPING_LIMIT_SGE];
	int err = krping_needs_fast_reg(limits, why);

	if (opts->srq && test->op == PERF_SEND)
		most_sge = min(most_sge, limits[KRPING_LIMIT_SRQ_SGE]);
	if (!err && test->op == PERF_ATOMIC)
		err = krping_needs(limits[KRPING_LIMIT_ATOMICS], "atomics", why);
	if (!err && test->op >= PERF_READ)
		err = krping_needs(limits[KRPING_LIMIT_READS], "READs", why);
	if (!err && opts->imm)
		err = krping_needs(limits[KRPING_LIMIT_IMM], "immediate data", why);
	if (!err && opts->srq)
		err = krping_needs(limits[KRPING_LIMIT_SRQ_DEPTH], "shared receive queues", why);
	if (err)
		return err;
	return krping_within("sge", opts->sge, most_sge, why);
}

static int tune_depths(const struct perf_test *test, struct krping_opts *opts, const u32 *limits,
		       struct seq_buf *why)
{
	u32 most = limits[KRPING_LIMIT_DEPTH] - 1 - PERF_NOTES;
	u32 most_tx = perf_needs_marks(test, opts) ? most / 2 : most, most_rx = most;
	u32 in_flight = BYTES_IN_FLIGHT / perf_longest_piece(opts, limits) /
			(opts->qps * opts->threads);
	/* The connections of a thread share a completion queue, and receive twice as deep. */
	u32 share = limits[KRPING_LIMIT_CQ_DEPTH] / opts->qps / 6;
	u32 depth = test->latency ? LAT_DEPTH : BW_DEPTH;
	int err;

	if (opts->validate && test->latency)
		depth = 2;
	if (opts->srq)
		most_rx = max_t(u32, limits[KRPING_LIMIT_SRQ_DEPTH] / opts->qps, PERF_NOTES + 1) -
			  PERF_NOTES;
	depth = max(min3(depth, in_flight, share), 2U);
	krping_default(&opts->txdepth, max3(min(depth, most_tx), krping_given_or(opts->batch, 1),
					    krping_given_or(opts->signal, 1)));
	if (perf_takes_receives(test, opts))
		krping_default(&opts->rxdepth, min(opts->validate ? max(depth, opts->txdepth) :
						   2 * depth, most_rx));
	if (!test->latency)
		krping_default(&opts->batch, clamp_t(u32, opts->txdepth / 4, 1, BW_BATCH));
	/* A completion costs little beside a long message, and frees its buffer sooner. */
	if (test->op <= PERF_WRITE && perf_longest_piece(opts, limits) >= SIGNAL_EACH_FROM)
		krping_default(&opts->signal, 1);
	if (test->latency && test->op >= PERF_READ)
		krping_default(&opts->signal, 1);
	krping_default(&opts->signal, test->latency ? max(opts->txdepth / 2, 1U) : opts->batch);
	err = krping_within("txdepth", opts->txdepth, most_tx, why);
	if (err)
		return err;
	return krping_within("rxdepth", opts->rxdepth, most_rx, why);
}

static int tune_datagrams(const struct perf_test *test, struct krping_opts *opts, const u32 *limits,
			  struct seq_buf *why)
{
	u32 mtu = limits[KRPING_LIMIT_MTU], most = limits[KRPING_LIMIT_DEPTH] - 1;
	int err = krping_needs(limits[KRPING_LIMIT_UD] && mtu, "datagrams (UD)", why);

	if (!err && *opts->mcast)
		err = krping_needs(limits[KRPING_LIMIT_MCAST], "multicast", why);
	if (err)
		return err;
	if (!opts->size.n)
		krping_set_size(opts, test->latency ? LAT_BYTES : mtu);
	if (krping_size(opts) > mtu)
		return krping_reason(why, -EINVAL,
				     "size=%u is past the MTU; a datagram holds %u bytes or less",
				     krping_size(opts), mtu);
	krping_timed_defaults(opts, test->latency ? WARMUP : 0);
	krping_default(&opts->txdepth,
		       max(min_t(u32, BW_DEPTH, most), krping_given_or(opts->batch, 1)));
	/* Depth lets a receiver fall behind while its sender waits for an acknowledgment. */
	krping_default(&opts->rxdepth, min_t(u32, test->latency ? LAT_DEPTH : UD_DEPTH, most));
	if (!test->latency)
		krping_default(&opts->batch, clamp_t(u32, opts->txdepth / 4, 1, BW_BATCH));
	err = krping_within("txdepth", opts->txdepth, most, why);
	if (err)
		return err;
	return krping_within("rxdepth", opts->rxdepth, most, why);
}

static int perf_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		     struct seq_buf *why)
{
	const struct perf_test *test = mode->data;
	int err = check_features(test, opts, limits, why);
	u32 size;

	if (err)
		return err;
	if (opts->ud)
		return tune_datagrams(test, opts, limits, why);
	if (!opts->size.n)
		krping_set_size(opts, test->latency ? LAT_BYTES : BW_BYTES);
	size = krping_size(opts);
	if (opts->srq && !perf_takes_receives(test, opts))
		return krping_invalid(why,
				      "\"srq\": a WRITE takes no receive without imm or validate");
	if (!opts->mem_mode)
		opts->mem_mode = KRPING_MEM_MR;
	krping_threads_defaults(opts, size <= SZ_64K ? WARMUP : 1);
	krping_default(&opts->offset, 0);
	if (test->op != PERF_ATOMIC)
		krping_default(&opts->sge, 1);
	if (test->op <= PERF_WRITE)
		krping_default(&opts->max_inline, size <= INLINE_MOST ? size : 0);
	return tune_depths(test, opts, limits, why);
}

static int perf_run(struct krping_session *s)
{
	return s->opts.ud ? perf_run_datagrams(s) : perf_run_connected(s);
}

#define COMMON	KRPING_TIMED_OPTIONS " size warmup mem_mode local_dma_lkey txdepth signal offset " \
		"qps threads duplex reverse"
#define STREAM	" batch iodepth"
#define PUSHES	COMMON " sge inline imm srq rxdepth"

#define PERF_MODE(what, operation, is_latency, takes)					\
	{										\
		.name		= what,							\
		.options	= takes,						\
		.check		= perf_check,						\
		.tune		= perf_tune,						\
		.client		= perf_run,						\
		.server		= perf_run,						\
		.data		= &(const struct perf_test){ operation, is_latency },	\
	}

const struct krping_mode
	krping_send_lat = PERF_MODE("send_lat", PERF_SEND, true, PUSHES " ud mcast max_loss"),
	krping_write_lat = PERF_MODE("write_lat", PERF_WRITE, true, PUSHES),
	krping_read_lat = PERF_MODE("read_lat", PERF_READ, true, COMMON " sge"),
	krping_atomic_lat = PERF_MODE("atomic_lat", PERF_ATOMIC, true, COMMON),
	krping_send_bw = PERF_MODE("send_bw", PERF_SEND, false, PUSHES STREAM " ud mcast max_loss"),
	krping_write_bw = PERF_MODE("write_bw", PERF_WRITE, false, PUSHES STREAM),
	krping_read_bw = PERF_MODE("read_bw", PERF_READ, false, COMMON STREAM " sge"),
	krping_atomic_bw = PERF_MODE("atomic_bw", PERF_ATOMIC, false, COMMON STREAM);
