# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Faults after real bugs: datagrams and multicast.
# table.sh says how to read an entry. Words in quotes are from the subject of the fix.

# vmw_pvrdma named the wrong kind of header: "Fix network_hdr_type reported in WC".
fault rxe.ud.header_type "${V}datagram.reply" EIO \
	'cannot create an address handle: the call returned -ENOENT' \
	rxe_resp.c 'if (is_vlan_dev(skb->dev)) {' \
	'if (FAULT && qp_type(qp) == IB_QPT_UD) { wc->network_hdr_type = RDMA_NETWORK_IB; } @'
# rxe put an IPv4 header in the first half of the GRH instead of the second.
fault rxe.ud.header_place "${V}datagram.reply" EIO \
	'cannot create an address handle: the call returned -ENOENT' \
	rxe_resp.c 'err = send_data_in(qp, &hdr, sizeof(hdr));' 'if (FAULT && qp_type(qp) == IB_QPT_UD) {
		memcpy(&hdr, (u8 *)&hdr + 20, 20); memset((u8 *)&hdr + 20, 0, 20); } @'
# hns lost a completion when the address changed: "Fix missing CQE when UD QP use different SL".
fault rxe.ud.second_address "${V}datagram.handle" ETIMEDOUT \
	'waiting for a SEND of 100 bytes to complete' \
	rxe_verbs.h 'cleanup_work;' '@ int last_ah;' \
	rxe_verbs.c 'wr->wr.ud.ah_num = to_rah(ibah)->ah_num;' \
	'@ if (FAULT && qp_type(qp) == IB_QPT_UD && qp->last_ah && qp->last_ah != wr->wr.ud.ah_num) {
		wr->send_flags &= ~IB_SEND_SIGNALED; } qp->last_ah = wr->wr.ud.ah_num;'
# hns sent the wrong bits of the traffic class: "Do shift on traffic class when using RoCEv2".
fault rxe.ud.traffic_class "${V}datagram.handle" EIO 'an address handle*is said' \
	rxe_verbs.c 'rxe_finalize(ah);' 'if (FAULT) { ah->av.grh.traffic_class >>= 2; } @'
# rxe mishandled the copies for a group's members: "Fix coding error in rxe_rcv_mcast_pkt".
fault rxe.multicast.last_member "${V}datagram.multicast" EIO \
	'a multicast reached only one of two queue pairs on the port' \
	rxe_recv.c 'cskb = skb_clone(skb, GFP_ATOMIC);' 'if (FAULT) { continue; } @'
