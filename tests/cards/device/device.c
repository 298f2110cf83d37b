// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Registering the card, and what it advertises. There is one device at a time. */
#include <rdma/ib_pma.h>
#include <rdma/iw_cm.h>

#include "card.h"

#define OPA_MTU	10240

static struct ib_device stock;	/* holds only the verbs */
const struct ib_device_ops *soft = &stock.ops;
DEFINE_SPINLOCK(card_lock);	/* see card.h */

static int card_query_device(struct ib_device *ib, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	int err = soft->query_device(ib, attr, udata);

	if (way_depth)
		attr->max_qp_wr = way_depth;
	if (way_send_sge)
		attr->max_send_sge = way_send_sge;
	if (way_recv_sge)
		attr->max_recv_sge = way_recv_sge;
	if (way_read_sge)
		attr->max_sge_rd = way_read_sge;
	if (way_pages)
		attr->max_fast_reg_page_list_len = way_pages;
	if (way_small_pages)
		attr->page_size_cap = PAGE_SIZE / 2 | SZ_2M;
	if (way_cq_one_short)
		attr->max_cqe = rounddown_pow_of_two(attr->max_cqe);
	if (way_no_atomics)
		attr->atomic_cap = IB_ATOMIC_NONE;
	if (way_no_srq)
		attr->max_srq = 0;
	if (way_no_mcast)
		attr->max_mcast_grp = 0;
	if (way_no_rc)
		attr->device_cap_flags &= ~IB_DEVICE_MEM_MGT_EXTENSIONS;
	return err;
}

static int card_query_port(struct ib_device *ib, u32 port, struct ib_port_attr *attr)
{
	int err = soft->query_port(ib, port, attr);

	if (way_opa_mtu)
		attr->phys_mtu = OPA_MTU;
	return err;
}

static int card_process_mad(struct ib_device *ib, int flags, u32 port, const struct ib_wc *wc,
			    const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out,
			    size_t *size, u16 *pkey_index)
{
	struct ib_pma_portcounters *counters = (void *)((struct ib_pma_mad *)out)->data;
	static atomic_t waited;

	/* The port's number is where sysfs puts it. */
	if (in->mad_hdr.mgmt_class != IB_MGMT_CLASS_PERF_MGMT || in->data[41] != port ||
	    in->mad_hdr.method != IB_MGMT_METHOD_GET || in->mad_hdr.attr_id != IB_PMA_PORT_COUNTERS)
		return IB_MAD_RESULT_FAILURE;
	counters->port_xmit_wait = cpu_to_be32(atomic_add_return(way_agent, &waited));
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static int card_listen(struct iw_cm_id *id, int backlog)
{
	if (id->local_addr.ss_family != AF_INET)
		return -EAFNOSUPPORT;
	return soft->iw_create_listen(id, backlog);
}

static int card_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	if (id->local_addr.ss_family != AF_INET)
		return -EAFNOSUPPORT;
	return soft->iw_connect(id, param);
}

/* siw misses a message that comes just after its reply, which no card does. */
static int card_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	int nice = task_nice(current), err;

	set_user_nice(current, MIN_NICE);
	err = soft->iw_accept(id, param);
	set_user_nice(current, nice);
	return err;
}

static void card_dealloc(struct ib_device *ib)
{
	soft->dealloc_driver(ib);
	card_bus_destroy();
}

int card_register_device(struct ib_device *ib, const char *name, struct device *dma_device)
{
	struct device *bus = card_bus_create();

	if (IS_ERR(bus))
		return PTR_ERR(bus);
	stock.ops = ib->ops;
	ib->ops.query_device = card_query_device;
	ib->ops.query_port = card_query_port;
	ib->ops.dealloc_driver = card_dealloc;
	card_wrap_cq(ib);
	card_wrap_mr(ib);
	card_wrap_qp(ib);
	if (soft->iw_accept)
		ib->ops.iw_accept = card_accept;
	if (way_ipv4_only) {
		ib->ops.iw_create_listen = card_listen;
		ib->ops.iw_connect = card_connect;
	}
	if (way_agent)
		ib->ops.process_mad = card_process_mad;
	if (way_user_only)
		ib->ops.post_send = NULL;
	soft_init(ib);
	ib->dev.parent = bus;
	/* The brackets keep the hook out. */
	return (ib_register_device)(ib, name, way_bounce ? bus : dma_device);
}
