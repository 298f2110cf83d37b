// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The counters of trouble that lie below a driver's own: the link's, and a soft iWARP's TCP. */
#include <linux/netdevice.h>
#include <net/ip.h>
#include <rdma/ib_pma.h>

#include "core/fabric/port_stats.h"

enum {
	SYMBOL_ERROR, LINK_RECOVERY, LINK_DOWNED, RCV_ERRORS, XMIT_DISCARDS, XMIT_WAIT,
	RX_ERRORS, TX_ERRORS, RX_DROPPED, TX_DROPPED, RX_MISSED,
	TCP_RETRANS, TCP_TIMEOUTS,
};

const char * const krping_port_counter_names[KRPING_PORT_COUNTERS] = {
	[SYMBOL_ERROR]	= "symbol_error",
	[LINK_RECOVERY]	= "link_error_recovery",
	[LINK_DOWNED]	= "link_downed",
	[RCV_ERRORS]	= "port_rcv_errors",
	[XMIT_DISCARDS]	= "port_xmit_discards",
	[XMIT_WAIT]	= "port_xmit_wait",
	[RX_ERRORS]	= "netdev_rx_errors",
	[TX_ERRORS]	= "netdev_tx_errors",
	[RX_DROPPED]	= "netdev_rx_dropped",
	[TX_DROPPED]	= "netdev_tx_dropped",
	[RX_MISSED]	= "netdev_rx_missed_errors",
	[TCP_RETRANS]	= "tcp_retrans_segs",
	[TCP_TIMEOUTS]	= "tcp_timeouts",
};

/* The question that sysfs asks for the port's counters/. */
static void read_agent(struct krping_port *port, u64 *values)
{
	const int answered = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
	struct ib_pma_mad *question = (struct ib_pma_mad *)&port->question;
	struct ib_pma_mad *answer = (struct ib_pma_mad *)&port->answer;
	const struct ib_pma_portcounters *got = (void *)answer->data;
	size_t size = sizeof(port->answer);
	u16 pkey_index = 0;
	int result;

	memset(answer, 0, sizeof(*answer));
	question->mad_hdr = (struct ib_mad_hdr) {
		.base_version	= IB_MGMT_BASE_VERSION,
		.mgmt_class	= IB_MGMT_CLASS_PERF_MGMT,
		.class_version	= 1,
		.method		= IB_MGMT_METHOD_GET,
		.attr_id	= IB_PMA_PORT_COUNTERS,
	};
	((struct ib_pma_portcounters *)question->data)->port_select = port->number;
	result = port->ib->ops.process_mad(port->ib, IB_MAD_IGNORE_MKEY, port->number, NULL, NULL,
					   &port->question, &port->answer, &size, &pkey_index);
	if ((result & answered) != answered)
		return;
	values[SYMBOL_ERROR] = be16_to_cpu(got->symbol_error_counter);
	values[LINK_RECOVERY] = got->link_error_recovery_counter;
	values[LINK_DOWNED] = got->link_downed_counter;
	values[RCV_ERRORS] = be16_to_cpu(got->port_rcv_errors);
	values[XMIT_DISCARDS] = be16_to_cpu(got->port_xmit_discards);
	values[XMIT_WAIT] = be32_to_cpu(got->port_xmit_wait);
}

static void read_interface(const struct krping_port *port, u64 *values)
{
	struct net_device *dev = dev_get_by_index(port->net, port->ifindex);
	struct rtnl_link_stats64 stats;

	if (!dev)
		return;
	dev_get_stats(dev, &stats);
	dev_put(dev);
	values[RX_ERRORS] = stats.rx_errors;
	values[TX_ERRORS] = stats.tx_errors;
	values[RX_DROPPED] = stats.rx_dropped;
	values[TX_DROPPED] = stats.tx_dropped;
	values[RX_MISSED] = stats.rx_missed_errors;
}

/* Linux 7 does not export snmp_fold_field(). */
static u64 sum_mib(void __percpu *mib, int field)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += snmp_get_cpu_field(mib, cpu, field);
	return sum;
}

/* Of the KRPING_PORT_COUNTERS @values, those that cannot be read become U64_MAX. */
void krping_port_stats_read(struct krping_port *port, u64 *values)
{
	memset(values, 0xff, KRPING_PORT_COUNTERS * sizeof(*values));
	if (port->ib->ops.process_mad)
		read_agent(port, values);
	read_interface(port, values);
	if (!ib_uses_virt_dma(port->ib) || !rdma_protocol_iwarp(port->ib, port->number))
		return;
	values[TCP_RETRANS] = sum_mib(port->net->mib.tcp_statistics, TCP_MIB_RETRANSSEGS);
	values[TCP_TIMEOUTS] = sum_mib(port->net->mib.net_statistics, LINUX_MIB_TCPTIMEOUTS);
}
