// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The card's switches, and its complaints. */
#include <linux/module.h>

#include "card.h"

#define SHOWN	8

#define WAY(name, ...)	unsigned int way_##name
#include "ways.h"
#undef WAY

#define WAY(name, ...)	module_param_named(name, way_##name, uint, 0644)
#include "ways.h"

struct card_seen seen;
module_param_named(retry, seen.retry, uint, 0644);
module_param_named(rnr_retry, seen.rnr_retry, uint, 0644);
module_param_named(ack_timeout, seen.ack_timeout, uint, 0644);
module_param_named(inline_posts, seen.inline_posts, uint, 0644);
module_param_named(armings, seen.armings, uint, 0644);

static atomic_t complaints;
module_param_named(complaints, complaints.counter, int, 0644);
MODULE_PARM_DESC(complaints, "How often a consumer did what a card would not forgive");

int card_complain(const char *fmt, ...)
{
	va_list args;
	struct va_format text = { fmt, &args };

	va_start(args, fmt);
	if (atomic_inc_return(&complaints) <= SHOWN)
		pr_info("card: %pV\n", &text);
	va_end(args);
	return -EINVAL;
}

void card_check_node(const char *what, int node)
{
	if (way_node && node != way_node)
		card_complain("%s is on node %d", what, node);
}
