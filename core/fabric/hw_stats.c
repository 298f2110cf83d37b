// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A port's counters, as sysfs has them in hw_counters/. */
#include "core/fabric/hw_stats.h"
#include "core/task/resource.h"

struct krping_hw_stats {
	struct ib_device *ib;
	u32 port;
	struct rdma_hw_stats *before, *now;
	int marked;		/* how many of @before the driver has filled in */
};

static void hw_stats_free(void *object)
{
	struct krping_hw_stats *stats = object;

	if (stats->before)
		rdma_free_hw_stats_struct(stats->before);
	if (stats->now)
		rdma_free_hw_stats_struct(stats->now);
}

static const struct krping_resource_ops hw_stats_ops = { .free = hw_stats_free };

/* @w holds the device. One that has no counters is no failure: none of them will move. */
struct krping_hw_stats *krping_hw_stats_open(struct krping_worker *w, struct ib_device *ib,
					     u32 port)
{
	struct krping_hw_stats *stats = krping_resource_alloc(w, sizeof(*stats), &hw_stats_ops);

	if (!stats || !ib->ops.alloc_hw_port_stats || !ib->ops.get_hw_stats)
		return stats;
	stats->ib = ib;
	stats->port = port;
	stats->before = ib->ops.alloc_hw_port_stats(ib, port);
	stats->now = ib->ops.alloc_hw_port_stats(ib, port);
	return stats;
}

/* Returns how many counters it has read. */
static int read_all(struct krping_hw_stats *stats, struct rdma_hw_stats *into)
{
	if (!into)
		return 0;
	return min(stats->ib->ops.get_hw_stats(stats->ib, into, stats->port, 0),
		   into->num_counters);
}

void krping_hw_stats_mark(struct krping_hw_stats *stats)
{
	stats->marked = read_all(stats, stats->before);
}

/* Add those that have grown since the mark. They count for all users of the port. */
void krping_hw_stats_moved(struct krping_hw_stats *stats, struct krping_evidence *evidence)
{
	int n = min(stats->marked, read_all(stats, stats->now)), i;

	for (i = 0; i < n && evidence->nr_counters < KRPING_MOST_COUNTERS; i++) {
		struct krping_moved_counter *moved = &evidence->counters[evidence->nr_counters];

		if (stats->now->value[i] <= stats->before->value[i])
			continue;
		strscpy(moved->name, krping_hw_stat_name(stats->now, i), sizeof(moved->name));
		moved->by = stats->now->value[i] - stats->before->value[i];
		evidence->nr_counters++;
	}
}
