// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Linked into each faulty driver: which of its faults is on, and when it strikes. */
#include <linux/atomic.h>
#include <linux/moduleparam.h>

#include "plant.h"

/* No message of the control connection is this long, and it fits in one packet. */
#define TELLTALE_LEN	777
#define TELLTALE_TURN	5

static unsigned int fault;
static atomic_t times;

bool planted(unsigned int number)
{
	return READ_ONCE(fault) == number;
}

/* True once: at the @n-th call since the fault was turned on. */
bool nth_time(unsigned int n)
{
	return atomic_inc_return(&times) == n;
}

/* True once, for a payload in the middle of a run with size=777. */
bool telltale(size_t len)
{
	return len == TELLTALE_LEN && nth_time(TELLTALE_TURN);
}

static int set_fault(const char *text, const struct kernel_param *param)
{
	atomic_set(&times, 0);
	return param_set_uint(text, param);
}

static const struct kernel_param_ops fault_ops = { .set = set_fault, .get = param_get_uint };
module_param_cb(fault, &fault_ops, &fault, 0644);
MODULE_PARM_DESC(fault, "The planted fault to turn on, by its place in the table; 0 for none");
