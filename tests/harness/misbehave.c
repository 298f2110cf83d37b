// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Does one wrong thing when it is loaded, to show that tools/vm notices.
 * For a throw-away guest only.
 */
#include <linux/delay.h>
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/refcount.h>
#include <linux/slab.h>

static char *how = "";
module_param(how, charp, 0);
MODULE_PARM_DESC(how, "the name of a fault in the table");

static unsigned int seconds = 5;
module_param(seconds, uint, 0);
MODULE_PARM_DESC(seconds, "how long to sleep or spin");

static void warn(void)
{
	WARN_ON(1);
}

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

static void hit_breakpoint(void)
{
	asm volatile("int3");
}

static void hang(void)
{
	ssleep(seconds);
}

static void use_freed(void)
{
	char *object = kmalloc(32, GFP_KERNEL), *stale = object;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(object);
	if (stale)
		READ_ONCE(*stale);
}

static void shift_too_far(void)
{
	unsigned int bits = 40;

	OPTIMIZER_HIDE_VAR(bits);
	WRITE_ONCE(seconds, 1U << bits);
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void invert_locks(void)
{
	static DEFINE_MUTEX(one);
	static DEFINE_MUTEX(other);

	lock_both(&one, &other);
	lock_both(&other, &one);
}

static void sleep_in_atomic(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

/* Several, since a stale copy of a pointer hides its object from kmemleak. */
static void leak(void)
{
	int i;

	for (i = 0; i < 8; i++) {
		void *object = kmalloc(1234, GFP_KERNEL);

		OPTIMIZER_HIDE_VAR(object);
		barrier_data(object);
	}
}

static void unmap_unmapped(void)
{
	struct pci_dev *dev = pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL);

	if (dev)
		dma_unmap_page(&dev->dev, PAGE_SIZE, PAGE_SIZE, DMA_TO_DEVICE);
	pci_dev_put(dev);
}

static int __init misbehave_init(void)
{
	static const struct {
		const char *name;
		void (*commit)(void);
	} faults[] = {
		{ "warn", warn }, { "refcount", underflow_refcount }, { "overrun", overrun_slab },
		{ "oops", follow_null }, { "int3", hit_breakpoint }, { "sleep", hang },
		{ "spin", hog_cpu },
		/* Only the debug kernel notices the rest. */
		{ "freed", use_freed }, { "shift", shift_too_far }, { "locks", invert_locks },
		{ "atomic", sleep_in_atomic }, { "leak", leak }, { "dma", unmap_unmapped },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(how, faults[i].name)) {
			faults[i].commit();
			return 0;
		}
	}
	return *how ? -EINVAL : 0;
}
module_init(misbehave_init);

static void __exit misbehave_exit(void)
{
}
module_exit(misbehave_exit);

MODULE_DESCRIPTION("Kernel faults for the tests of tools/vm");
MODULE_LICENSE("Dual BSD/GPL");
