// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which of a port's counters have moved: its link's, and the driver's in hw_counters/. */
#include "core/fabric/hw_stats.h"
#include "core/fabric/port_stats.h"
#include "core/task/resource.h"

struct krping_hw_stats {
	struct krping_port port;
	u64 link_before[KRPING_PORT_COUNTERS], link_now[KRPING_PORT_COUNTERS];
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
struct krping_hw_stats *krping_hw_stats_open(struct krping_worker *w, struct rdma_cm_id *id)
{
	struct krping_hw_stats *stats = krping_resource_alloc(w, sizeof(*stats), &hw_stats_ops);
	struct ib_device *ib = id->device;

	if (!stats)
		return NULL;
	stats->port.ib = ib;
	stats->port.number = id->port_num;
	stats->port.net = id->route.addr.dev_addr.net;
	stats->port.ifindex = id->route.addr.dev_addr.bound_dev_if;
	memset(stats->link_before, 0xff, sizeof(stats->link_before));
	if (!ib->ops.alloc_hw_port_stats || !ib->ops.get_hw_stats)
		return stats;
	stats->before = ib->ops.alloc_hw_port_stats(ib, id->port_num);
	stats->now = ib->ops.alloc_hw_port_stats(ib, id->port_num);
	return stats;
}

/* Returns how many counters it has read. */
static int read_all(struct krping_hw_stats *stats, struct rdma_hw_stats *into)
{
	struct ib_device *ib = stats->port.ib;

	if (!into)
		return 0;
	return min(ib->ops.get_hw_stats(ib, into, stats->port.number, 0), into->num_counters);
}

void krping_hw_stats_mark(struct krping_hw_stats *stats)
{
	stats->marked = read_all(stats, stats->before);
	krping_port_stats_read(&stats->port, stats->link_before);
}

static void add_if_grown(struct krping_evidence *evidence, const char *name, u64 before, u64 now)
{
	struct krping_moved_counter *moved = &evidence->counters[evidence->nr_counters];

	if (now <= before || now == U64_MAX || evidence->nr_counters == KRPING_MOST_COUNTERS)
		return;
	strscpy(moved->name, name, sizeof(moved->name));
	moved->by = now - before;
	evidence->nr_counters++;
}

/* Add those that have grown since the mark. They count for all users of the port. */
void krping_hw_stats_moved(struct krping_hw_stats *stats, struct krping_evidence *evidence)
{
	int n = min(stats->marked, read_all(stats, stats->now)), i;

	for (i = 0; i < n; i++)
		add_if_grown(evidence, krping_hw_stat_name(stats->now, i), stats->before->value[i],
			     stats->now->value[i]);
	krping_port_stats_read(&stats->port, stats->link_now);
	for (i = 0; i < KRPING_PORT_COUNTERS; i++)
		add_if_grown(evidence, krping_port_counter_names[i], stats->link_before[i],
			     stats->link_now[i]);
}
