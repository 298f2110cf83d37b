// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * How much memory runs may take: max_memory_mb, and what the host has to spare. Drivers
 * allocate their queues in a way that wakes the OOM killer, so they must not be asked in vain.
 */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "core/task/budget.h"

/* For the rest of the host, and for threads, sockets and packets, which are not counted. */
#define RESERVE		SZ_16M

unsigned int krping_max_memory_mb;
static atomic64_t charged;
/* The part of that which the kernel's count of available memory may not show yet. */
static atomic64_t promised;

static u64 memory_cap(void)
{
	return (u64)READ_ONCE(krping_max_memory_mb) * SZ_1M;
}

static u64 spare_memory(void)
{
	u64 available = (u64)si_mem_available() << PAGE_SHIFT;

	return available > RESERVE ? available - RESERVE : 0;
}

/* The most that a run could have, if it were alone. */
u64 krping_memory_most(void)
{
	return min(memory_cap(), spare_memory());
}

/* @in_use and @pending are those of others. */
static int check(struct krping_worker *w, u64 bytes, u64 in_use, u64 pending)
{
	static const char advice[] = "lower the size, the depths or the number of connections";
	u64 spare = spare_memory();

	if (in_use + bytes > memory_cap())
		return krping_fail(w, -ENOMEM,
				   "%llu KiB more would pass max_memory_mb=%u (%llu KiB in use); %s, %s",
				   DIV_ROUND_UP_ULL(bytes, SZ_1K), READ_ONCE(krping_max_memory_mb),
				   in_use / SZ_1K, advice, "or raise it");
	if (pending + bytes > spare)
		return krping_fail(w, -ENOMEM, "%llu KiB more is past the %llu KiB that %s; %s",
				   DIV_ROUND_UP_ULL(bytes, SZ_1K),
				   (spare - min(spare, pending)) / SZ_1K, "the host has to spare",
				   advice);
	return 0;
}

/* All that @w has taken is now allocated, or never will be. */
void krping_memory_settle(struct krping_worker *w)
{
	atomic64_sub(w->promised, &promised);
	w->promised = 0;
}

/* Refuse at once what would otherwise fail after taking all that there is. */
int krping_check_memory(struct krping_worker *w, u64 bytes)
{
	krping_memory_settle(w);
	return check(w, bytes, atomic64_read(&charged), atomic64_read(&promised));
}

/* Call this before @bytes are allocated, and krping_return_memory() when they are freed. */
int krping_take_memory(struct krping_worker *w, u64 bytes)
{
	int err;

	krping_memory_settle(w);
	w->promised = bytes;
	err = check(w, bytes, atomic64_fetch_add(bytes, &charged),
		    atomic64_fetch_add(bytes, &promised));
	if (err) {
		krping_memory_settle(w);
		krping_return_memory(bytes);
	}
	return err;
}

void krping_return_memory(u64 bytes)
{
	atomic64_sub(bytes, &charged);
}
