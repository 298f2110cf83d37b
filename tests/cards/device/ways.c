// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The card's switches, and its complaints. */
#include <linux/module.h>

#include "card.h"

#define SHOWN	8

struct card_ways ways;

#define WAY(name, text)					\
	module_param_named(name, ways.name, uint, 0644);	\
	MODULE_PARM_DESC(name, text);
#include "ways.h"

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
	if (ways.node && node != ways.node)
		card_complain("%s is on node %d", what, node);
}
