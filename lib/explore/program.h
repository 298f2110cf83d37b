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
	EXPLORE_BREAK,
	EXPLORE_DISCONNECT,
	EXPLORE_DESTROY,
	EXPLORE_OPS,
};

#define EXPLORE_OP(name)	BIT(EXPLORE_##name)
#define EXPLORE_SENDS		(EXPLORE_OP(SEND) | EXPLORE_OP(IMM_SEND) | EXPLORE_OP(INV_SEND))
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
	EXPLORE_FLAWS,
};

enum explore_right { EXPLORE_DENY_READ = 1, EXPLORE_DENY_WRITE, EXPLORE_DENY_ATOMIC };
enum explore_context { EXPLORE_DIRECT, EXPLORE_SOFTIRQ, EXPLORE_WORKQUEUE };

/* How a buffer lies in memory. */
struct explore_shape {
	u32 sge, skew, dma, mixed, backwards, hollow;
};

/* After @op, one field for each line of explore_attrs[]. */
struct explore_step {
	enum explore_op op;
	u32 qp, server, len, times;
	struct explore_shape own, peer;
	u32 slack, lkey, rkey, at, relay, same;
	u32 unsignalled, fence, solicited, inlined, chain, late, miss, flaw;
	u32 key, local, deny, offset, pieces;
	u32 depth, reads, signal_all, two_cqs, join, shared, context, lazy;
	u32 by_hand, psn, mtu, ack_timeout, deaf;
	u32 missed, ms, level;
};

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
