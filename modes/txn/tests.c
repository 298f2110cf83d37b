// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* test=txn and test=io: their options and their defaults. */
#include "modes/modes.h"
#include "modes/txn/txn.h"

#define IO_DEPTH	32
#define IO_SIZE		SZ_4K
#define IO_READS	50
/* What nvmet offers its hosts. */
#define IO_CAPSULE	SZ_4K

static int txn_check(const struct krping_mode *mode, struct krping_opts *opts, struct seq_buf *why)
{
	if (opts->bssplit.n && opts->size.n)
		return krping_invalid(why, "\"size\" and \"bssplit\" exclude each other; give one");
	if (krping_timed_check(opts, true, why))
		return -EINVAL;
	return krping_threads_check(opts, why);
}

/* The deepest that the queues allow, if a command takes so many requests and receives. */
static u32 deepest(const struct krping_opts *opts, const u32 *limits, u32 requests, u32 recvs)
{
	u32 completions = max(limits[KRPING_LIMIT_CQ_DEPTH] / opts->qps, 1U) - 1;

	return max(min((limits[KRPING_LIMIT_DEPTH] - 1) / requests,
		       completions / (requests + recvs)), 1U);
}

static int txn_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		    struct seq_buf *why)
{
	static const struct krping_list nvme_read = {
		6, { KRPING_TXN_SEND, 64, KRPING_TXN_WRITE, SZ_4K, KRPING_TXN_REPLY, 16 }
	};
	int err = krping_payload_tune(opts, limits, why);
	u32 i, most, steps;

	if (!err && opts->read_inv)
		err = krping_needs(limits[KRPING_LIMIT_READ_INV], "READ_WITH_INV", why);
	if (!opts->ops.n)
		opts->ops = nvme_read;
	krping_threads_defaults(opts, 4);
	for (i = 0; i < opts->ops.n && !err; i += 2) {
		most = min(krping_payload_most(opts, limits), limits[KRPING_LIMIT_MSG_BYTES]);
		if (opts->ops.v[i] == KRPING_TXN_SEND)
			most -= TXN_KEYS_MOST;
		if (opts->iodepth.v[0] > 1 && opts->ops.v[i] != KRPING_TXN_READ &&
		    opts->ops.v[i] != KRPING_TXN_WRITE)
			most -= sizeof(struct txn_trailer);
		err = krping_within("ops", opts->ops.v[i + 1], most, why);
	}
	if (err)
		return err;
	steps = opts->ops.n / 2 + 2;
	return krping_within("iodepth", opts->iodepth.v[0],
			     deepest(opts, limits, TXN_STEP_REQUESTS * steps, steps), why);
}

static u32 largest_size(const struct krping_opts *opts)
{
	u32 size = krping_size(opts), i;

	for (i = 0; i < opts->bssplit.n; i += 2)
		size = max(size, opts->bssplit.v[i]);
	return size;
}

static int io_tune(const struct krping_mode *mode, struct krping_opts *opts, const u32 *limits,
		   struct seq_buf *why)
{
	int err = krping_payload_tune(opts, limits, why);
	u32 size, most;

	if (!err)
		err = krping_needs(limits[KRPING_LIMIT_READS], "READs", why);
	if (err)
		return err;
	if (!opts->size.n && !opts->bssplit.n)
		krping_set_size(opts, IO_SIZE);
	opts->server_inv = true;
	krping_default(&opts->rwmixread, IO_READS);
	krping_default(&opts->capsule, IO_CAPSULE);
	krping_threads_defaults(opts, IO_DEPTH);
	size = largest_size(opts);
	most = min(krping_payload_most(opts, limits), limits[KRPING_LIMIT_MSG_BYTES]);
	err = krping_within(opts->bssplit.n ? "bssplit" : "size", size, most, why);
	if (!err && opts->capsule > IO_CAPSULE)
		err = krping_within("capsule", opts->capsule, most / 2, why);
	if (err)
		return err;
	most = deepest(opts, limits, max_t(u32, txn_rw_requests(limits, size) + 1, TXN_IO_REQUESTS),
		       1);
	if (!opts->iodepth.n)
		opts->iodepth = (struct krping_list){ 1, { min_t(u32, IO_DEPTH, most) } };
	return krping_within("iodepth", opts->iodepth.v[0], most, why);
}

const struct krping_mode krping_txn = {
	.name		= "txn",
	.options	= KRPING_PAYLOAD_OPTIONS " ops iodepth warmup qps threads "
			  KRPING_TIMED_OPTIONS,
	.invalidates	= true,
	.check		= txn_check,
	.tune		= txn_tune,
	.client		= txn_run,
	.server		= txn_run,
};

const struct krping_mode krping_io = {
	.name		= "io",
	.options	= "size bssplit rwmixread iodepth capsule mem_mode server_inv warmup "
			  KRPING_TIMED_OPTIONS " qps threads",
	.invalidates	= true,
	.check		= txn_check,
	.tune		= io_tune,
	.client		= txn_run,
	.server		= txn_run,
};
