// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The device that a client has reached: what it can do, and its completions. */
#include <fcntl.h>
#include <unistd.h>

#include "tools/mw-peer/peer.h"

#define CQ_DEPTH	128
#define TASKLET_US	20000

int device_open(struct device *dev, struct rdma_cm_id *id)
{
	int err;

	dev->verbs = id->verbs;
	err = ibv_query_device(dev->verbs, &dev->attr);
	if (!err)
		err = ibv_query_port(dev->verbs, id->port_num, &dev->port);
	if (err)
		return -err;
	dev->pd = ibv_alloc_pd(dev->verbs);
	if (!dev->pd)
		return -errno;
	dev->channel = ibv_create_comp_channel(dev->verbs);
	if (!dev->channel || fcntl(dev->channel->fd, F_SETFL, O_NONBLOCK))
		return -errno;
	dev->cq = ibv_create_cq(dev->verbs, CQ_DEPTH, NULL, dev->channel, 0);
	return dev->cq ? -ibv_req_notify_cq(dev->cq, 0) : -errno;
}

void device_close(struct device *dev)
{
	if (dev->cq) {
		/* In Linux 6.1 rxe frees the queue even if its event's tasklet has yet to run. */
		usleep(TASKLET_US);
		ibv_destroy_cq(dev->cq);
	}
	if (dev->channel)
		ibv_destroy_comp_channel(dev->channel);
	if (dev->pd)
		ibv_dealloc_pd(dev->pd);
}

/* libibverbs has no READ_WITH_INV, and registers a region of any size in one go. */
void device_limits(const struct device *dev, u64 *limits)
{
	bool iwarp = dev->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
	const struct ibv_device_attr *attr = &dev->attr;

	limits[KRPING_LIMIT_MSG_BYTES] = dev->port.max_msg_sz;
	limits[KRPING_LIMIT_MR_BYTES] = min_t(u64, attr->max_mr_size, UINT_MAX);
	limits[KRPING_LIMIT_DEPTH] = attr->max_qp_wr;
	limits[KRPING_LIMIT_CQ_DEPTH] = attr->max_cqe;
	limits[KRPING_LIMIT_SRQ_DEPTH] = attr->max_srq ? attr->max_srq_wr : 0;
	limits[KRPING_LIMIT_SGE] = attr->max_sge;
	limits[KRPING_LIMIT_READ_SGE] = attr->max_sge_rd ?: attr->max_sge;
	limits[KRPING_LIMIT_READS] = min(attr->max_qp_rd_atom, attr->max_qp_init_rd_atom);
	limits[KRPING_LIMIT_MTU] = 128U << dev->port.active_mtu;
	limits[KRPING_LIMIT_ATOMICS] = attr->atomic_cap != IBV_ATOMIC_NONE;
	limits[KRPING_LIMIT_IMM] = !iwarp;
	limits[KRPING_LIMIT_UD] = !iwarp;
	limits[KRPING_LIMIT_MCAST] = attr->max_mcast_grp > 0;
	limits[KRPING_LIMIT_READ_INV] = false;
}

/* BIT() of each kind of window that it has. */
u64 device_windows(const struct device *dev)
{
	unsigned int flags = dev->attr.device_cap_flags;
	u64 kinds = 0;

	if (flags & IBV_DEVICE_MEM_WINDOW)
		kinds |= BIT(KRPING_MW_TYPE1);
	if (flags & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B))
		kinds |= BIT(KRPING_MW_TYPE2);
	return kinds;
}

/* Hand each completion to its struct work, and leave the queue armed. Never sleeps. */
int device_reap(struct device *dev)
{
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *context;
	int n;

	if (!ibv_get_cq_event(dev->channel, &cq, &context)) {
		ibv_ack_cq_events(cq, 1);
		if (ibv_req_notify_cq(cq, 0))
			return -EIO;
	}
	while ((n = ibv_poll_cq(dev->cq, 1, &wc)) > 0)
		*(struct work *)(uintptr_t)wc.wr_id = (struct work){ true, wc };
	return n ? -EIO : 0;
}
