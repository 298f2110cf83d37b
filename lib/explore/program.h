/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A program of test=explore, and its text. docs/exploring.md says what each step does. */
#ifndef KRPING_LIB_EXPLORE_PROGRAM_H
#define KRPING_LIB_EXPLORE_PROGRAM_H

#include <linux/bits.h>
#include <linux/sizes.h>

#include "lib/text.h"

#define EXPLORE_STEPS		64
#define EXPLORE_TEXT_LEN	2048
#define EXPLORE_QPS		4
#define EXPLORE_KEYS		3	/* that a program may register at each end, from 1 */
#define EXPLORE_LONGEST		SZ_128K
#define EXPLORE_PAGE		SZ_4K
#define EXPLORE_SGE		32
/* Bytes of private data that a connect and a reject have room for, behind the greeting. */
#define EXPLORE_DATA_MOST	228
#define EXPLORE_REJECT_MOST	128
#define EXPLORE_ATTRS		80	/* room for all of explore_attrs[] */

enum explore_op {
	EXPLORE_SEND,
	EXPLORE_IMM_SEND,
	EXPLORE_INV_SEND,
	EXPLORE_WRITE,
	EXPLORE_IMM_WRITE,
	EXPLORE_READ,
	EXPLORE_INV_READ,
	EXPLORE_ADD,
	EXPLORE_SWAP,
	EXPLORE_REG_MR,
	EXPLORE_LOCAL_INV,
	EXPLORE_RECV,
	EXPLORE_OPEN,
	EXPLORE_SYNC,
	EXPLORE_PAUSE,
	EXPLORE_ARM,
	EXPLORE_QUERY,
	EXPLORE_RESIZE,
	EXPLORE_LIMIT,
	EXPLORE_RESET,
	EXPLORE_CREATE,
	EXPLORE_BREAK,
	EXPLORE_DISCONNECT,
	EXPLORE_DESTROY,
	EXPLORE_OPS,
};

#define EXPLORE_OP(name)	BIT(EXPLORE_##name)
#define EXPLORE_DATAGRAMS	(EXPLORE_OP(SEND) | EXPLORE_OP(IMM_SEND))
#define EXPLORE_SENDS		(EXPLORE_DATAGRAMS | EXPLORE_OP(INV_SEND))
#define EXPLORE_MESSAGES	(EXPLORE_SENDS | EXPLORE_OP(IMM_WRITE))
#define EXPLORE_WRITES		(EXPLORE_OP(WRITE) | EXPLORE_OP(IMM_WRITE))
#define EXPLORE_READS		(EXPLORE_OP(READ) | EXPLORE_OP(INV_READ))
#define EXPLORE_ATOMICS		(EXPLORE_OP(ADD) | EXPLORE_OP(SWAP))
#define EXPLORE_FETCHES		(EXPLORE_READS | EXPLORE_ATOMICS)
#define EXPLORE_ONE_SIDED	(EXPLORE_WRITES | EXPLORE_FETCHES)
#define EXPLORE_TRANSFERS	(EXPLORE_SENDS | EXPLORE_ONE_SIDED)
#define EXPLORE_KEY_OPS		(EXPLORE_OP(REG_MR) | EXPLORE_OP(LOCAL_INV))
#define EXPLORE_POSTS		(EXPLORE_TRANSFERS | EXPLORE_KEY_OPS | EXPLORE_OP(RECV))
#define EXPLORE_ENDINGS		(EXPLORE_OP(BREAK) | EXPLORE_OP(DISCONNECT) | EXPLORE_OP(DESTROY))

static inline bool explore_is(enum explore_op op, u32 ops)
{
	return BIT(op) & ops;
}

enum explore_flaw {
	EXPLORE_SOUND,
	EXPLORE_FLAW_LKEY,
	EXPLORE_FLAW_DOMAIN,
	EXPLORE_FLAW_READ_ONLY,
	EXPLORE_FLAW_RKEY,
	EXPLORE_FLAW_RKEY_BIT,
	EXPLORE_FLAW_PEER_DOMAIN,
	EXPLORE_FLAW_BEFORE,
	EXPLORE_FLAW_SHORT,
	EXPLORE_FLAW_MISALIGNED,
	EXPLORE_FLAW_SEGMENTS,
	EXPLORE_FLAW_UNRECEIVED,	/* these three need a connection that is opened for them */
	EXPLORE_FLAW_UNANSWERED,
	EXPLORE_FLAW_QKEY,
	EXPLORE_FLAWS,
};

enum explore_right { EXPLORE_DENY_READ = 1, EXPLORE_DENY_WRITE, EXPLORE_DENY_ATOMIC };
enum explore_context { EXPLORE_DIRECT, EXPLORE_SOFTIRQ, EXPLORE_WORKQUEUE };
enum explore_handle { EXPLORE_AH_PATH, EXPLORE_AH_REPLY, EXPLORE_AH_CLASS };
enum explore_remap { EXPLORE_MAP_GAP = 1, EXPLORE_MAP_LONG, EXPLORE_MAP_BLOCK, EXPLORE_MAP_LARGE };
enum explore_size { EXPLORE_SOME, EXPLORE_NONE, EXPLORE_MOST, EXPLORE_PAST };

/* What a create step varies. */
enum explore_object {
	EXPLORE_A_SQ,
	EXPLORE_A_RQ,
	EXPLORE_A_SEND_SGE,
	EXPLORE_A_RECV_SGE,
	EXPLORE_A_CQ,
	EXPLORE_A_SRQ,
	EXPLORE_A_SRQ_SGE,
	EXPLORE_A_MR,
};

/* How a buffer lies in memory. */
struct explore_shape {
	u32 sge, skew, dma, mixed, backwards, hollow;
};

/* After @op, one field for each line of explore_attrs[]. */
struct explore_step {
	enum explore_op op;
	u32 qp, server, len, times, grow, refill;
	struct explore_shape own, peer;
	u32 slack, lkey, rkey, at, relay, same;
	u32 unsignalled, fence, solicited, inlined, chain, late, miss, flaw, ah;
	u32 key, local, deny, offset, pieces, zero_based, remap;
	u32 depth, reads, signal_all, two_cqs, join, shared, context, lazy, batch, moderate;
	u32 by_hand, psn, mtu, ack_timeout, deaf, retry, rnr_retry, rnr_timer;
	u32 data, rejected, one_way, datagram;
	u32 missed, ms, level, early, back, of, size, entries;
};

/* The length of a step's last request. */
static inline u32 explore_longest(const struct explore_step *step)
{
	return step->len + (step->times - 1) * step->grow;
}

/* Whether a connection that is opened so may run out of retries through nobody's fault. */
static inline bool explore_is_impatient(const struct explore_step *how)
{
	return how->deaf || how->ack_timeout || how->retry || how->rnr_retry;
}

struct explore_program {
	u32 nr;
	struct explore_step steps[EXPLORE_STEPS];
};

/**
 * struct explore_attr - something that a step may say
 * @name: in the text
 * @offset: of its field
 * @ops: the steps that take it
 * @most: its largest value; 1 makes it a flag
 * @least: its smallest
 * @fallback: its value if it is left out
 * @words: the names of its values from 1 on, or NULL for a number
 */
struct explore_attr {
	const char *name;
	size_t offset;
	u32 ops;
	u32 most, least, fallback;
	const char * const *words;
};

/* It ends with an empty entry. */
extern const struct explore_attr explore_attrs[];
extern const char * const explore_op_names[EXPLORE_OPS];

static inline u32 *explore_field(const struct explore_step *step, const struct explore_attr *attr)
{
	return (u32 *)((char *)step + attr->offset);
}

const struct explore_attr *explore_attr_of(const struct explore_step *step, const u32 *field);
void explore_step_init(struct explore_step *step, enum explore_op op);
void explore_cut(struct explore_program *program, u32 first, u32 count);
bool explore_parse(struct explore_program *program, const char *text, struct seq_buf *why);
void explore_format_step(const struct explore_step *step, struct seq_buf *out);
bool explore_format(const struct explore_program *program, char *text);

#endif
