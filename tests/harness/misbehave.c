// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Does one wrong thing when it is loaded, to show that tools/vm notices.
 * For a throw-away guest only.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/refcount.h>
#include <linux/slab.h>

static char *how = "";
module_param(how, charp, 0);
MODULE_PARM_DESC(how, "warn, refcount, overrun, oops, int3, sleep or spin");

static unsigned int seconds = 5;
module_param(seconds, uint, 0);
MODULE_PARM_DESC(seconds, "how long to sleep or spin");

static void underflow_refcount(void)
{
	refcount_t count = REFCOUNT_INIT(1);

	refcount_dec(&count);
}

static void overrun_slab(void)
{
	char *object = kmalloc(32, GFP_KERNEL);

	OPTIMIZER_HIDE_VAR(object);
	if (object)
		WRITE_ONCE(object[32], 1);
	kfree(object);
}

static void follow_null(void)
{
	int *nowhere = NULL;

	OPTIMIZER_HIDE_VAR(nowhere);
	WRITE_ONCE(*nowhere, 1);
}

static void hog_cpu(void)
{
	unsigned long end = jiffies + seconds * HZ;

	preempt_disable();
	while (time_before(jiffies, end))
		cpu_relax();
	preempt_enable();
}

static int __init misbehave_init(void)
{
	if (!strcmp(how, "warn"))
		WARN_ON(1);
	else if (!strcmp(how, "refcount"))
		underflow_refcount();
	else if (!strcmp(how, "overrun"))
		overrun_slab();
	else if (!strcmp(how, "oops"))
		follow_null();
	else if (!strcmp(how, "int3"))
		asm volatile("int3");
	else if (!strcmp(how, "sleep"))
		ssleep(seconds);
	else if (!strcmp(how, "spin"))
		hog_cpu();
	else if (*how)
		return -EINVAL;
	return 0;
}
module_init(misbehave_init);

static void __exit misbehave_exit(void)
{
}
module_exit(misbehave_exit);

MODULE_DESCRIPTION("Kernel faults for the tests of tools/vm");
MODULE_LICENSE("Dual BSD/GPL");
