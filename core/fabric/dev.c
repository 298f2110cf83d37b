// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* RDMA devices: what each can do, and holding one so that its removal ends the run. */
#define pr_fmt(fmt) "krping: " fmt

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "core/fabric/dev.h"
#include "core/fabric/mr.h"
#include "core/task/resource.h"

/*
 * The longest page list that any of the kernel's consumers registers, which is iSER's.
 * Cards advertise far more, and some then write to memory that is not in the list.
 */
#define MOST_MR_PAGES	4096U

struct dev {
	struct list_head node;
	struct ib_device *ib;
	struct list_head holds;
	enum krping_answer answers[KRPING_ALL_LIMITS];
};

struct hold {
	struct list_head node;
	struct krping_error *cancel;
};

static DEFINE_MUTEX(dev_lock);	/* for devs and each one's holds */
static LIST_HEAD(devs);
static DECLARE_WAIT_QUEUE_HEAD(released);
static struct ib_client client;

static void hold_free(void *object)
{
	struct hold *hold = object;

	if (!hold->cancel)
		return;
	mutex_lock(&dev_lock);
	list_del(&hold->node);
	mutex_unlock(&dev_lock);
	wake_up_all(&released);
}

static const struct krping_resource_ops hold_ops = { .free = hold_free };

static int no_such_device(struct krping_worker *w, const char *name)
{
	return krping_fail(w, -ENODEV, "there is no RDMA device %s; \"rdma link\" lists them",
			   name);
}

/* For dev=. The CM does not know a device that serves only user space. */
int krping_dev_check(struct krping_worker *w, const char *name)
{
	bool found = false, user_only = false;
	struct dev *dev;

	mutex_lock(&dev_lock);
	list_for_each_entry(dev, &devs, node) {
		if (!strcmp(name, dev_name(&dev->ib->dev))) {
			found = true;
			user_only = !dev->ib->kverbs_provider;
		}
	}
	mutex_unlock(&dev_lock);
	if (user_only)
		return krping_fail(w, -EOPNOTSUPP, "%s: its driver has no verbs for the kernel",
				   name);
	return found ? 0 : no_such_device(w, name);
}

/* The caller holds the device. */
enum krping_answer *krping_dev_answer(struct ib_device *ib, unsigned int feature)
{
	struct dev *dev = ib_get_client_data(ib, &client);

	return &dev->answers[feature];
}

/**
 * krping_dev_hold() - keep a device until what @w creates from now on is released
 * @w: is cancelled if the device is being removed
 * @ib: the device that the CM picked
 * @wanted: the name from dev=, or empty
 *
 * Return: 0 or -ENODEV, -ENOMEM.
 */
int krping_dev_hold(struct krping_worker *w, struct ib_device *ib, const char *wanted)
{
	struct hold *hold;
	struct dev *dev;

	if (*wanted && strcmp(wanted, dev_name(&ib->dev)))
		return krping_fail(w, -ENODEV, "the address belongs to %s, not to dev=%s; %s",
				   dev_name(&ib->dev), wanted,
				   "use an address of that device (see \"rdma link\")");
	hold = krping_resource_alloc(w, sizeof(*hold), &hold_ops);
	if (!hold)
		return krping_error(w);

	mutex_lock(&dev_lock);
	list_for_each_entry(dev, &devs, node) {
		if (dev->ib == ib) {
			hold->cancel = w->cancel;
			list_add(&hold->node, &dev->holds);
			break;
		}
	}
	mutex_unlock(&dev_lock);
	return hold->cancel ? 0 : no_such_device(w, dev_name(&ib->dev));
}

/* A device has no name for its driver, so use the module's, less the usual prefix. */
static const char *driver_name(struct ib_device *ib)
{
#ifdef CONFIG_MODULES
	if (ib->ops.owner)
		return ib->ops.owner->name + str_has_prefix(ib->ops.owner->name, "rdma_");
#endif
	return ib->dev.parent ? dev_driver_string(ib->dev.parent) : ib->node_desc;
}

static u32 fast_reg_bytes(struct ib_device *ib)
{
	if (!(ib->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS))
		return 0;
	return min(ib->attrs.max_fast_reg_page_list_len, MOST_MR_PAGES) * krping_mr_page_size(ib);
}

/* As the port's "rate" in sysfs has it. */
static u64 link_rate(const struct ib_port_attr *attr)
{
	/* Tenths of a Gbit/s in each lane, from SDR to XDR. A speed is one bit. */
	static const u16 lane[] = { 25, 50, 100, 100, 140, 250, 500, 1000, 2000 };
	int width = ib_width_enum_to_int(attr->active_width), speed = fls(attr->active_speed);

	if (width < 0 || !speed || speed > ARRAY_SIZE(lane))
		return 0;
	return 100000000ULL * lane[speed - 1] * width;
}

/* Fills in @info, and the KRPING_ALL_LIMITS values of @limits as they are advertised. */
int krping_dev_describe(struct krping_worker *w, struct ib_device *ib, u32 port,
			struct krping_dev_info *info, u32 *limits)
{
	const struct ib_device_attr *attr = &ib->attrs;
	bool iwarp = rdma_protocol_iwarp(ib, port);
	struct ib_port_attr port_attr;
	int err;

	strscpy(info->name, dev_name(&ib->dev), sizeof(info->name));
	strscpy(info->driver, driver_name(ib), sizeof(info->driver));
	ib_get_device_fw_str(ib, info->firmware);
	info->transport = rdma_protocol_roce(ib, port) ? "roce" : "ib";
	if (iwarp)
		info->transport = "iwarp";
	info->node = ibdev_to_node(ib);

	err = ib_query_port(ib, port, &port_attr);
	if (err)
		return krping_fail_call(w, err, "query the port");

	info->link_bits_per_s = link_rate(&port_attr);
	info->mtu = max(ib_mtu_enum_to_int(port_attr.active_mtu), 0);

	limits[KRPING_LIMIT_MSG_BYTES] = port_attr.max_msg_sz;
	limits[KRPING_LIMIT_MR_BYTES] = fast_reg_bytes(ib);
	limits[KRPING_LIMIT_DEPTH] = attr->max_qp_wr;
	limits[KRPING_LIMIT_CQ_DEPTH] = attr->max_cqe;
	limits[KRPING_LIMIT_SRQ_DEPTH] = attr->max_srq ? attr->max_srq_wr : 0;
	limits[KRPING_LIMIT_SGE] = min(attr->max_send_sge, attr->max_recv_sge);
	limits[KRPING_LIMIT_READ_SGE] = attr->max_sge_rd ?: attr->max_send_sge;
	limits[KRPING_LIMIT_READS] = min3(attr->max_qp_rd_atom, attr->max_qp_init_rd_atom,
					  (int)U8_MAX);
	limits[KRPING_LIMIT_MTU] = info->mtu;
	limits[KRPING_LIMIT_ATOMICS] = attr->atomic_cap != IB_ATOMIC_NONE;
	limits[KRPING_LIMIT_IMM] = !iwarp;
	limits[KRPING_LIMIT_UD] = !iwarp;
	limits[KRPING_LIMIT_MCAST] = attr->max_mcast_grp > 0;
	limits[KRPING_LIMIT_READ_INV] = rdma_cap_read_inv(ib, port);
	limits[KRPING_LIMIT_MAP_BYTES] = krping_map_bytes(ib);
	limits[KRPING_LIMIT_RC] = true;
	limits[KRPING_LIMIT_SRQ_SGE] = attr->max_srq_sge;
	limits[KRPING_LIMIT_LOCAL_INV] = !!limits[KRPING_LIMIT_MR_BYTES];
	return 0;
}

static int dev_add(struct ib_device *ib)
{
	struct dev *dev = kzalloc(sizeof(*dev), GFP_KERNEL);

	if (!dev) {
		/* The RDMA core drops the error, and a run would only find no device. */
		pr_err("failed to take %s: no memory; reload the module\n", dev_name(&ib->dev));
		return -ENOMEM;
	}
	dev->ib = ib;
	INIT_LIST_HEAD(&dev->holds);
	ib_set_client_data(ib, &client, dev);
	mutex_lock(&dev_lock);
	list_add_tail(&dev->node, &devs);
	mutex_unlock(&dev_lock);
	return 0;
}

/*
 * Clients are removed newest first, so this runs before the CM's own removal, and
 * every run on the device learns the true cause before any connection breaks.
 */
static void dev_remove(struct ib_device *ib, void *data)
{
	struct dev *dev = data;
	struct hold *hold;

	mutex_lock(&dev_lock);
	list_del(&dev->node);
	list_for_each_entry(hold, &dev->holds, node)
		krping_error_set(hold->cancel, -ENODEV, "device %s was removed",
				 dev_name(&ib->dev));
	mutex_unlock(&dev_lock);

	wait_event(released, list_empty_careful(&dev->holds));
	/* The last hold_free() may not have left the list yet. */
	mutex_lock(&dev_lock);
	mutex_unlock(&dev_lock);
	kfree(dev);
}

static struct ib_client client = {
	.name		= "krping",
	.add		= dev_add,
	.remove		= dev_remove,
	.no_kverbs_req	= true,
};

int krping_dev_init(void)
{
	return ib_register_client(&client);
}

void krping_dev_exit(void)
{
	ib_unregister_client(&client);
}
