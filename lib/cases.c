// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Listing the cases of a suite. */
#include <linux/kernel.h>
#include <linux/string.h>

#include "lib/cases.h"
#include "lib/window.h"

#define OPERATIONS	(VERBS_KEYS - 1)

#define CASE(name, rule, variants, ...)	{ name, rule, variants }

static const struct krping_rule mw_rules[] = {
#include "lib/cases/mw.h"
	{}
};

static const struct krping_rule verbs_rules[] = {
#include "lib/cases/data.h"
#include "lib/cases/completion.h"
#include "lib/cases/notify.h"
#include "lib/cases/order.h"
#include "lib/cases/error.h"
#include "lib/cases/room.h"
#include "lib/cases/life.h"
#include "lib/cases/cm.h"
#include "lib/cases/srq.h"
#include "lib/cases/atomic.h"
#include "lib/cases/datagram.h"
#include "lib/cases/map.h"
#include "lib/cases/rw.h"
#include "lib/cases/handler.h"
#include "lib/cases/cq.h"
#include "lib/cases/qp.h"
#include "lib/cases/event.h"
#include "lib/cases/recovery.h"
#include "lib/cases/object.h"
#include "lib/cases/limit.h"
	{}
};

static const struct krping_operation mw_operations[] = {
	{ 0, "read" }, { 1, "write" }, { 2, "atomic" }, {}
};

static const struct krping_operation verbs_operations[] = {
	{ KRPING_WR_SEND, "send" },
	{ KRPING_WR_RDMA_WRITE, "write" },
	{ KRPING_WR_RDMA_READ, "read" },
	{ KRPING_WR_SEND_WITH_IMM, "imm_send" },
	{ KRPING_WR_RDMA_WRITE_WITH_IMM, "imm_write" },
	{ KRPING_WR_SEND_WITH_INV, "inv_send" },
	{ KRPING_WR_RDMA_READ_WITH_INV, "inv_read" },
	{ KRPING_WR_ATOMIC_CMP_AND_SWP, "swap" },
	{ KRPING_WR_ATOMIC_FETCH_AND_ADD, "add" },
	{ KRPING_WR_REG_MR, "reg_mr" },
	{ KRPING_WR_LOCAL_INV, "local_inv" },
	{}
};

const char * const krping_mw_kinds[] = { "fastreg", "type1", "type2", NULL };
const struct krping_catalog krping_mw_catalog = { mw_rules, mw_operations, krping_mw_kinds };
const struct krping_catalog krping_verbs_catalog = { verbs_rules, verbs_operations };

/* A variant's number is twice its operation's place, and one more for the DMA key. */
static bool advance(struct krping_case *c)
{
	const struct krping_catalog *catalog = c->catalog;

	if (!c->rule) {
		c->rule = catalog->rules;
	} else if (!catalog->operations[++c->variant / 2].name) {
		c->variant = 0;
		c->rule++;
	}
	if (c->rule->name)
		return true;
	c->rule = catalog->rules;
	return catalog->kinds && catalog->kinds[++c->kind];
}

/* Returns false if the rule has no such variant. */
static bool describe(struct krping_case *c)
{
	const struct krping_operation *operation = &c->catalog->operations[c->variant / 2];
	const char * const *kinds = c->catalog->kinds;
	u64 variants = c->rule->variants;
	size_t len = 0;

	c->op = operation->code;
	c->dma = c->variant % 2;
	if (kinds && !(variants & OPERATIONS))
		variants |= OPERATIONS;
	if (variants & OPERATIONS ? !(variants & BIT_ULL(c->op)) : c->variant > 1)
		return false;
	if (variants >= KRPING_KIND(0) && !(variants & KRPING_KIND(c->kind)))
		return false;
	if (c->dma && !(variants & VERBS_KEYS))
		return false;

	if (kinds)
		len = scnprintf(c->name, sizeof(c->name), "%s.", kinds[c->kind]);
	len += scnprintf(c->name + len, sizeof(c->name) - len, "%s", c->rule->name);
	if (variants & OPERATIONS)
		len += scnprintf(c->name + len, sizeof(c->name) - len, ".%s", operation->name);
	if (variants & VERBS_KEYS)
		scnprintf(c->name + len, sizeof(c->name) - len, c->dma ? ".dma" : ".reg");
	return true;
}

/* Move to the next case whose name starts with @prefix. Returns false if there is none. */
bool krping_case_next(struct krping_case *c, const char *prefix)
{
	while (advance(c))
		if (describe(c) && !strncmp(c->name, prefix, strlen(prefix)))
			return true;
	return false;
}
