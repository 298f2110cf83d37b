/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef KRPING_CORE_TASK_CPUTIME_H
#define KRPING_CORE_TASK_CPUTIME_H

#include <linux/kernel_stat.h>
#include <linux/sched.h>

/* How long this thread has run so far, in ns. It may lag by a tick. */
static inline u64 krping_thread_time(void)
{
	return READ_ONCE(current->se.sum_exec_runtime);
}

/* How long all CPUs together have been busy so far, in ns, as /proc/stat counts it. */
static inline u64 krping_host_time(void)
{
	struct kernel_cpustat used;
	u64 busy = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		kcpustat_cpu_fetch(&used, cpu);
		busy += used.cpustat[CPUTIME_USER] + used.cpustat[CPUTIME_NICE] +
			used.cpustat[CPUTIME_SYSTEM] + used.cpustat[CPUTIME_IRQ] +
			used.cpustat[CPUTIME_SOFTIRQ];
	}
	return busy;
}

#endif
