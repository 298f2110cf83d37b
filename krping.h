/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A command's settings, which every layer reads, and their parser (getopt.c). */
#ifndef KRPING_H
#define KRPING_H

#include <linux/limits.h>
#include <linux/sizes.h>
#include <linux/types.h>

#include "lib/text.h"

#define KRPING_MAX_WRITE	SZ_64K
#define KRPING_MAX_SIZE		SZ_1G
#define KRPING_MAX_LIST		64
#define KRPING_MAX_OPS		16
#define KRPING_MAX_MIX		16
#define KRPING_MAX_IODEPTH	16384
#define KRPING_MAX_CLIENTS	1024	/* of one server, at one time */
#define KRPING_MAX_THREADS	256
#define KRPING_MAX_QPS		1024	/* of one end, over all its threads */
#define KRPING_MAX_DEPTH	SZ_1M
#define KRPING_MAX_SGE		64
#define KRPING_NAME_CHARS	64
#define KRPING_NAME_LEN		(4 * KRPING_NAME_CHARS + 1)	/* UTF-8 */
#define KRPING_WORD_LEN		65
#define KRPING_ADDR_LEN		64
#define KRPING_NETWORKS_LEN	256
#define KRPING_PROGRAM_LEN	2048
#define KRPING_OPTIONS_LEN	8192	/* all options at their longest, as a command */
#define KRPING_LINE_LEN		512	/* a reason, or a line of help */

#define KRPING_DEFAULT_PORT	7174
#define KRPING_DEFAULT_TIMEOUT	10000
#define KRPING_RETRY_MOST	7	/* and the default */

/* A number that the command left out has all bits set; a keyword is 0. */
#define krping_given(field)	((field) != (typeof(field))~0ULL)
#define krping_unset(field)	((field) = (typeof(field))~0ULL)

enum krping_verb {
	KRPING_NOTHING,		/* a blank line or a comment */
	KRPING_CLIENT,
	KRPING_SERVER,
	KRPING_LOOPBACK,
	KRPING_STOP,
	KRPING_AWAIT,
	KRPING_CLEAR,
	KRPING_HELP,
	KRPING_FOLLOW,
};

enum krping_mem_mode {
	KRPING_MEM_REG = 1,
	KRPING_MEM_MR,
	KRPING_MEM_DMA,
	KRPING_MEM_MW,
};

enum krping_cq_mode {
	KRPING_CQ_DIRECT = 1,
	KRPING_CQ_SOFTIRQ,
	KRPING_CQ_WORKQUEUE,
};

enum krping_txn_op {
	KRPING_TXN_SEND,
	KRPING_TXN_READ,
	KRPING_TXN_WRITE,
	KRPING_TXN_REPLY,
};

struct krping_list {
	u32 n;
	u32 v[KRPING_MAX_LIST];
};

/* See lib/rate.h. */
struct krping_rates {
	u32 n;
	u64 v[KRPING_MAX_LIST];
};

/* One field for each line of the table in getopt.c. Times are in ms, unless they say ns. */
struct krping_opts {
	u32 verb;
	char name[KRPING_NAME_LEN];
	char addr[KRPING_ADDR_LEN];
	char src[KRPING_ADDR_LEN];
	char dev[KRPING_WORD_LEN];
	char allow[KRPING_NETWORKS_LEN];
	u32 port, tos, reads, retry, rnr_retry, ack_timeout;
	u32 wait, timeout, cq, clients;
	struct krping_list cpu;		/* first and last of each range */
	bool background, verbose, poll, events, barrier;

	char test[KRPING_WORD_LEN];
	char cases[KRPING_WORD_LEN];
	struct krping_list size;
	u64 count, duration, seed;
	u32 warmup, mem_mode;
	u32 max_loss;			/* in parts per million */
	u32 txdepth, rxdepth, batch, signal, max_inline, sge, offset, qps, threads;
	bool validate, server_inv, read_inv, local_dma_lkey;
	bool duplex, reverse, srq, imm, ud;
	char mcast[KRPING_ADDR_LEN];
	struct krping_list ops;		/* enum krping_txn_op and size of each */
	struct krping_list iodepth;
	struct krping_list bssplit;	/* the size and the percentage of each */
	u32 rwmixread, capsule;
	struct krping_rates rate;
	u32 interval;
	u32 latency_percentile;		/* in parts per million */
	u64 latency_target_ns, max_latency_ns, max_stall_ns, min_rate;
	char program[KRPING_PROGRAM_LEN];
	bool risky, shrink;

	bool lenient;			/* no option: see krping_opts_restrict() */
};

static inline u32 krping_given_or(u32 value, u32 otherwise)
{
	return krping_given(value) ? value : otherwise;
}

static inline void krping_default(u32 *field, u32 value)
{
	if (!krping_given(*field))
		*field = value;
}

static inline bool krping_starts_run(const struct krping_opts *opts)
{
	return opts->verb >= KRPING_CLIENT && opts->verb <= KRPING_LOOPBACK;
}

/* Whether the server sees progress that the client does not: it initiates, or counts datagrams. */
static inline bool krping_server_measures(const struct krping_opts *opts)
{
	return opts->reverse || opts->duplex || opts->ud;
}

enum krping_opt_group {
	KRPING_OPTS_ALL,
	KRPING_OPTS_SETTINGS,	/* what a client tells its server */
	KRPING_OPTS_EITHER,	/* those of them that a server may ask for too */
};

void krping_opts_init(struct krping_opts *opts);
int krping_opts_parse(struct krping_opts *opts, char *line, struct seq_buf *why);
int krping_opts_parse_peer(struct krping_opts *opts, enum krping_opt_group group, char *line,
			   struct seq_buf *why);
int krping_opts_restrict(struct krping_opts *opts, const char *used, struct seq_buf *why);
void krping_opts_drop(struct krping_opts *opts, const char *used);
void krping_opts_format(const struct krping_opts *opts, enum krping_opt_group group,
			struct seq_buf *out);
bool krping_opts_help(unsigned int index, struct seq_buf *out);
bool krping_tests_help(unsigned int index, struct seq_buf *out);
void krping_explain_flag(const char *flag, const char *argument, struct seq_buf *why);

#endif
