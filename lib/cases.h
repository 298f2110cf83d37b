/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The names and rules of the suites' cases, for the module and for the command.
 *
 * A line of a table in lib/cases/ is CASE(name, rule, variants, function, ...). It makes a
 * case for each of its variants, called [KIND.]name[.OPERATION][.reg|.dma]. No case's name may
 * be the start of another's, so that case= can pick any one alone. What follows the function
 * is for the suite's own struct.
 */
#ifndef KRPING_LIB_CASES_H
#define KRPING_LIB_CASES_H

#include <linux/bits.h>
#include <linux/types.h>

#define KRPING_CASE_LEN		65

/* The values of enum ib_wr_opcode, which user space does not have. */
enum krping_opcode {
	KRPING_WR_RDMA_WRITE,
	KRPING_WR_RDMA_WRITE_WITH_IMM,
	KRPING_WR_SEND,
	KRPING_WR_SEND_WITH_IMM,
	KRPING_WR_RDMA_READ,
	KRPING_WR_ATOMIC_CMP_AND_SWP,
	KRPING_WR_ATOMIC_FETCH_AND_ADD,
	KRPING_WR_LOCAL_INV,
	KRPING_WR_SEND_WITH_INV		= 9,
	KRPING_WR_RDMA_READ_WITH_INV	= 11,
	KRPING_WR_REG_MR		= 32,
};

/* Variants. In test=mw, a line that names no operation or no kind has all. */
#define VERBS_OP(name)		BIT_ULL(KRPING_WR_##name)
#define VERBS_SEND		VERBS_OP(SEND)
#define VERBS_WRITE		VERBS_OP(RDMA_WRITE)
#define VERBS_READ		VERBS_OP(RDMA_READ)
#define VERBS_ADD		VERBS_OP(ATOMIC_FETCH_AND_ADD)
#define VERBS_SWAP		VERBS_OP(ATOMIC_CMP_AND_SWP)
#define VERBS_BASIC		(VERBS_SEND | VERBS_WRITE | VERBS_READ)
#define VERBS_IMM		(VERBS_OP(SEND_WITH_IMM) | VERBS_OP(RDMA_WRITE_WITH_IMM))
#define VERBS_INV		(VERBS_OP(SEND_WITH_INV) | VERBS_OP(RDMA_READ_WITH_INV))
#define VERBS_ATOMIC		(VERBS_ADD | VERBS_SWAP)
#define VERBS_SENDS		(VERBS_SEND | VERBS_OP(SEND_WITH_IMM) | VERBS_OP(SEND_WITH_INV))
#define VERBS_RECEIVED		(VERBS_SENDS | VERBS_IMM)
#define VERBS_FETCHING		(VERBS_READ | VERBS_OP(RDMA_READ_WITH_INV) | VERBS_ATOMIC)
#define VERBS_MOVING		(VERBS_BASIC | VERBS_IMM | VERBS_INV | VERBS_ATOMIC)
#define VERBS_EVERY		(VERBS_MOVING | VERBS_OP(REG_MR) | VERBS_OP(LOCAL_INV))
#define VERBS_KEYS		BIT_ULL(40)	/* by registered keys, and by the DMA key */
#define KRPING_KIND(kind)	BIT_ULL(48 + (kind))

struct krping_rule {
	const char *name, *text;
	u64 variants;
};

struct krping_operation {
	u32 code;
	const char *name;
};

/* Each list ends with an empty entry. */
struct krping_catalog {
	const struct krping_rule *rules;
	const struct krping_operation *operations;
	const char * const *kinds;	/* or NULL */
};

extern const struct krping_catalog krping_mw_catalog, krping_verbs_catalog;
extern const char * const krping_mw_kinds[];

/* One case. With only its catalog set, it is the place before the first. */
struct krping_case {
	const struct krping_catalog *catalog;
	const struct krping_rule *rule;
	u32 kind, variant;
	u32 op;			/* the code of its operation, or of the catalog's first */
	bool dma;
	char name[KRPING_CASE_LEN];
};

bool krping_case_next(struct krping_case *c, const char *prefix);

#endif
