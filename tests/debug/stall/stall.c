// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Listens on every address, and sits on a connect request until it is unloaded. The
 * iWARP CM has one worker, so all its other events stay queued for that long.
 * For a throw-away guest only.
 */
#include <linux/completion.h>
#include <linux/in.h>
#include <linux/module.h>
#include <rdma/rdma_cm.h>

static u16 port;
module_param(port, ushort, 0);
MODULE_PARM_DESC(port, "where to listen");

static DECLARE_COMPLETION(unloading);
static struct rdma_cm_id *listener;

static int stall_on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	wait_for_completion(&unloading);
	return -ECONNREFUSED;
}

static int __init stall_init(void)
{
	struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons(port) };
	int ret;

	listener = rdma_create_id(&init_net, stall_on_event, NULL, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	ret = rdma_bind_addr(listener, (struct sockaddr *)&any) ?: rdma_listen(listener, 1);
	if (ret)
		rdma_destroy_id(listener);
	return ret;
}
module_init(stall_init);

static void __exit stall_exit(void)
{
	complete_all(&unloading);
	rdma_destroy_id(listener);
}
module_exit(stall_exit);

MODULE_DESCRIPTION("Holds up the iWARP CM, for the tests of krping");
MODULE_LICENSE("Dual BSD/GPL");
