/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What other kernels lack or keep elsewhere. Kbuild puts this before every source, and
 * defines KRPING_HAVE_name for each function in its list that the headers declare.
 * Distributions backport, so nothing here asks for a version.
 */
#ifndef KRPING_COMPAT_H
#define KRPING_COMPAT_H

/* As in the sources that print, whose own definition comes after the headers below. */
#define pr_fmt(fmt) "krping: " fmt

/* Where this header exists, linux/kernel.h may no longer include it. */
#ifdef KRPING_HAVE_hex_to_bin
#include <linux/hex.h>
#endif

#include <linux/string.h>

#ifndef memset_startat
static inline void krping_memset_from(void *object, int value, size_t start, size_t size)
{
	memset(object + start, value, size - start);
}

#define memset_startat(object, value, member) ({					\
	typeof(object) whole = (object);						\
											\
	krping_memset_from(whole, value, offsetof(typeof(*whole), member), sizeof(*whole)); \
})
#endif

#ifndef KRPING_HAVE_usleep_range_state
#include <linux/hrtimer.h>
#include <linux/sched.h>

static inline void usleep_range_state(unsigned long min, unsigned long max, unsigned int state)
{
	ktime_t end = ktime_add_us(ktime_get(), min);

	do {
		__set_current_state(state);
	} while (schedule_hrtimeout_range(&end, (max - min) * NSEC_PER_USEC, HRTIMER_MODE_ABS));
}
#endif

#ifndef KRPING_HAVE_rdma_set_min_rnr_timer
#include <rdma/rdma_cm.h>

/* Such a connection manager always waits 655 ms after a "receiver not ready". */
static inline int rdma_set_min_rnr_timer(struct rdma_cm_id *id, u8 min_rnr_timer)
{
	return -EOPNOTSUPP;
}
#endif

#include <linux/kmsg_dump.h>

#ifdef KRPING_HAVE_kmsg_dump_iter
#define krping_kmsg_rewind	kmsg_dump_rewind
#else
#define kmsg_dump_iter		kmsg_dumper

static inline void krping_kmsg_rewind(struct kmsg_dumper *dumper)
{
	dumper->active = true;
	kmsg_dump_rewind(dumper);
}
#endif

#ifdef KRPING_HAVE_rdma_stat_desc
#define krping_hw_stat_name(stats, i)	((stats)->descs[i].name)
#else
#define krping_hw_stat_name(stats, i)	((stats)->names[i])
#define rdma_free_hw_stats_struct	kfree
#endif

#ifndef KRPING_HAVE_alloc_hw_port_stats
#include <rdma/ib_verbs.h>

#define alloc_hw_port_stats	alloc_hw_stats
#endif

#ifdef KRPING_HAVE_IBK_SG_GAPS_REG
#define krping_has_sg_gaps(ib)	((ib)->attrs.kernel_cap_flags & IBK_SG_GAPS_REG)
#else
#define krping_has_sg_gaps(ib)	((ib)->attrs.device_cap_flags & IB_DEVICE_SG_GAPS_REG)
#endif

#ifndef KRPING_HAVE_ib_resize_cq
#include <rdma/ib_verbs.h>

/* Later kernels let only user space resize a completion queue. */
static inline int ib_resize_cq(struct ib_cq *cq, int cqe)
{
	return -EOPNOTSUPP;
}
#endif

#ifndef KRPING_EXPORTS_stack_trace_save_tsk
#include <linux/stacktrace.h>

#define stack_trace_save_tsk(...)	0
#endif

/* Only the later updates of 5.10 have these two. */
#ifndef KRPING_HAVE_ibdev_to_node
#include <rdma/ib_verbs.h>

static inline int ibdev_to_node(struct ib_device *device)
{
	return device->dev.parent ? dev_to_node(device->dev.parent) : NUMA_NO_NODE;
}
#endif

#ifndef KRPING_HAVE_ib_uses_virt_dma
#include <rdma/ib_verbs.h>

static inline bool ib_uses_virt_dma(struct ib_device *device)
{
#ifdef CONFIG_DMA_VIRT_OPS
	return get_dma_ops(device->dma_device) == &dma_virt_ops;
#else
	return false;
#endif
}
#endif

#endif
