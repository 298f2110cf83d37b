# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# shellcheck disable=SC2034 # the table is for the scripts that source this
#
# The cards, as their drivers in Linux 6.12 and 7.3 read. docs/cards.md has the functions.
#
#	profile NAME SOFT-DRIVER 'WAY[=NUMBER]...' 'SKIPPED-CASE...'
#
# The ways are those of device/ways.h. The cases are shell patterns, and "krping check" must
# skip exactly those. A number that is past the soft driver's own is left out.

PROFILES=()
declare -A SOFT WAYS SKIPS

profile() {
	PROFILES+=("$1")
	SOFT[$1]=$2 WAYS[$1]=$3 SKIPS[$1]=$4
}

# What every card has that moves data itself.
CARD='bounce polled_slots rereads_source late_fetch=100'

ATOMICS='data.atomic mw.*.atomic verbs.*.@(add|swap)?(.reg|.dma) verbs.order.fence_atomic.*'
DATAGRAMS='data.datagram verbs.datagram.*'
INLINE='verbs.@(data|error).inline*'
SRQ='verbs.*.srq* verbs.srq.* verbs.event.last_wqe verbs.handler.shared'
MCAST='verbs.datagram.multicast'
LOCAL_INV='ping.window data.fr mw.fastreg.*.local_inv.* verbs.*.local_inv verbs.error.*.stale*
	verbs.order.fenced_invalidate.* verbs.map.pool.* verbs.order.rebind.* verbs.handler.keys'
BAD_LKEY='verbs.error.@(status.lkey|flush.lkey|unsignalled).*'

# What the two transports lack, and siw's windows.
ROCE='ping.read_inv verbs.*.inv_read verbs.cq.moderated verbs.map.sg_gaps.*'
IWARP="$ATOMICS $DATAGRAMS mw.fastreg.key.remote_inv.read mw.type* verbs.*.imm_@(send|write)*
	verbs.*.read.dma verbs.error.@(status|late_recv|late_chain).* verbs.data.scatter_keys.read
	verbs.cq.@(moderated|resize) verbs.srq.@(empty.*|resize) verbs.recovery.*
	verbs.map.@(sg_gaps.*|dma_key.read) verbs.qp.!(query.c*|flush.init|granted.*|send_only)"

profile mlx5 rxe "$CARD hardirq no_missed late_flush=2 user_atomics depth=8192 send_sge=30
	read_sge=30 pages=65536 wqe_room=120" "$ROCE $ATOMICS"
profile mlx4 rxe "$CARD hardirq no_missed late_flush=2 no_inline depth=16351 send_sge=30
	read_sge=30 spare_sges=2 pages=511" "$ROCE $INLINE"
profile hfi1 rxe 'rereads_source late_fetch=100 late_flush=2 mapped_lkey checks_lkey
	inv_needs_write no_inline opa_mtu depth=16383 pages=4294967295' "$ROCE $INLINE $BAD_LKEY"
profile irdma rxe "$CARD late_flush=20 stale_entries no_atomics no_srq cq_memory=16384 depth=4063
	send_sge=13 recv_sge=13 read_sge=13 pages=262144" "$ROCE $ATOMICS $SRQ verbs.limit.depth.cq"
profile irdma-iwarp siw "$CARD late_flush=20 stale_entries no_srq cq_memory=16384 depth=4063" \
	"$IWARP $SRQ verbs.limit.depth.cq"
profile bnxt_re rxe "$CARD no_mcast no_atomics depth=4351 send_sge=6 recv_sge=6 read_sge=6" \
	"$ROCE $ATOMICS $MCAST"
profile cxgb4 siw "$CARD depth=8190 recv_sge=4 pages=128" "$IWARP"
profile hns rxe "$CARD no_missed late_flush=2 no_local_inv no_mcast cq_one_short inline_most=32" \
	"$ROCE $LOCAL_INV $MCAST"
profile qedr rxe "$CARD hardirq no_missed late_flush=2 stale_entries no_ud no_mcast depth=32767
	send_sge=4 recv_sge=4 read_sge=4 pages=16383 wild_pages=8192" "$ROCE $DATAGRAMS"
profile qedr-iwarp siw "$CARD hardirq no_missed late_flush=2 stale_entries depth=32767 send_sge=4
	recv_sge=4" "$IWARP"
profile erdma siw "$CARD late_flush=1 read_inv_key ipv4_only no_srq depth=8192 recv_sge=1" \
	"$IWARP $SRQ ping.ipv6 verbs.data.scatter_keys.send"
profile mana rxe 'bounce no_rc no_atomics no_srq no_mcast' '*'
profile mana-6.12 rxe user_only '*'
