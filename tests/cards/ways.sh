#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In the guest: each of a card's ways alone, with runs that meet it. The guest has two nodes.

# The checks are called through ktap_check.
# shellcheck disable=SC2317

set -uo pipefail
shopt -s extglob

# shellcheck source=tests/cards/card.sh
. tests/cards/card.sh

NAMES=() RUNS=()

# way 'SOFT-DRIVER WAY...' [OUTCOME OPTIONS | FUNCTION -]...
way() {
	NAMES+=("$1")
	shift
	RUNS+=("${*@Q}")
}

meet() {
	local words

	read -ra words <<<"${NAMES[$1]}"
	card "${words[@]}" || return
	eval "set -- ${RUNS[$1]}"
	while (($#)); do
		if [[ $2 == - ]]; then "$1"; else loopback "$1" "$2"; fi || return
		shift 2
	done
	card_is_content
}

recorded() {
	grep -q -- "$1" /proc/krping_results || { echo "no record has $1"; return 1; }
}

# The RDMA core polls the queue, and the SEND still waits for its receive.
stops_exploring() {
	local pauses

	printf -v pauses '/pause:ms=100%.0s' {1..50}
	echo "loopback,addr=192.0.2.1,background,name=x,program=open:context=softirq/send:late:unsignalled$pauses" \
		>/proc/krping || return
	sleep 2
	echo stop=x >/proc/krping
	! echo await=x 2>/dev/null >/proc/krping && recorded '"verdict":"stopped"'
}

names_its_node() {
	recorded '"numa_node":1,'
}

names_no_node() {
	! recorded numa_node
}

# cpu= goes first, so the card sees threads on the other node.
cpu_overrides_node() {
	loopback pass test=write_bw,count=1,cpu=0 && ! card_is_content &&
		! dmesg | grep 'a buffer is on node' && echo 0 >"$CARD_DIR/complaints"
}

counts_congestion() {
	recorded '"port_xmit_wait":7[,}]'
}

registers_once() {
	recorded mem_mode=mr
}

serves_ipv4() {
	echo server,port=7000,background,name=s >/proc/krping &&
		echo "client,addr=$ADDR,port=7000,count=1" >/proc/krping && echo await=s >/proc/krping
}

refuses_ipv6_client() {
	outcome 'EOPNOTSUPP: *cannot connect over IPv6' client,addr=2001:db8:2::1,port=7000,count=1
}

# Only now, since the CM needs a deeper queue of its own.
shrink_queues() {
	echo 64 >"$CARD_DIR/cq_memory"
}

# ended_alone COUNT: so many cases have a record, though none could be set up.
ended_alone() {
	local ended

	ended=$(grep -c '"case":.*"errno":"ENOMEM"' /proc/krping_results)
	((ended == $1)) || { echo "$ended cases ended with ENOMEM, not $1"; return 1; }
}

two_ended_alone() {
	ended_alone 2
}

three_ended_alone() {
	ended_alone 3
}

# sees COUNTER CONDITION OPTIONS: after the run, the card's counter is so.
sees() {
	local value

	echo 0 >"$CARD_DIR/$1"
	loopback pass "$3" || return
	value=$(<"$CARD_DIR/$1")
	(("$value $2")) || { echo "$3: the card's $1 is $value, not $2"; return 1; }
}

gets_transport_settings() {
	sees retry '== 7' count=1 && sees retry '== 3' count=1,retry=3 &&
		sees rnr_retry '== 7' count=1 && sees rnr_retry '== 2' count=1,rnr_retry=2 &&
		sees ack_timeout '== 12' count=1,ack_timeout=12 &&
		sees ack_timeout '== 21' count=1,ack_timeout=21
}

gets_inline_data() {
	local run=warmup=0,count=10,size=300

	sees inline_posts '== 0' "test=write_bw,$run" &&
		sees inline_posts '== 10' "test=write_bw,$run,inline=300" &&
		sees inline_posts '== 20' "test=send_lat,$run,inline=300" &&
		sees inline_posts '== 0' "test=write_lat,$run,size=64,inline=0"
}

# Each READ takes longer than a thread spins. The control connection arms its queues too.
is_polled() {
	local test

	for test in read_lat write_bw,size=64,txdepth=1; do
		sees armings '> 150' "test=$test,count=200" || return
		sees armings '< 100' "test=$test,count=200,poll" || return
	done
}

V=test=verbs,case=
M=test=mw,case=fastreg.
PING=count=20,validate
NO='EOPNOTSUPP: *no'

way 'rxe bounce' pass $PING names_no_node - pass size=1M,count=1,validate,local_dma_lkey \
	pass test=write_bw,size=1M,count=2,validate,local_dma_lkey
way 'siw bounce' pass $PING pass test=send_bw,size=1M,count=2,validate,local_dma_lkey
way 'rxe bounce flat_list' 'EBADMSG: *' size=16k,count=1,validate
way 'rxe bounce node=1' pass $PING names_its_node - pass test=txn,threads=2,count=5 \
	cpu_overrides_node -
way 'rxe mapped_lkey' pass $PING pass test=read_bw,count=4,validate pass test=fr,count=4,validate \
	pass ${V}data.gather_keys.send pass ${V}order.registered pass ${M}rights.none.read
way 'rxe small_pages' pass size=20000,count=2,validate pass ${V}limit.pages.write
way 'rxe bounce pages=16383 wild_pages=8192' pass ${V}limit.pages.write
way 'rxe polled_slots rereads_source' pass $PING pass test=txn,count=20,validate \
	pass test=txn,ops=write/100:reply/8:write/100:reply/8,count=20 \
	pass test=write_bw,size=64,txdepth=4,count=100 pass ${V}error.full.sq
way 'rxe hardirq no_missed' pass ${V}notify.missed pass ${V}notify.context
way 'rxe late_fetch=2000 late_flush=40' pass $PING pass ${V}error.flush.late
way 'rxe agent=7' pass count=1 counts_congestion -
way 'rxe opa_mtu' pass ${V}datagram.past_mtu
way 'rxe user_only' "$NO verbs for the kernel" dev=rxe0,count=1
way 'rxe no_rc' "$NO connected queue pairs*" test=conn,count=1
way 'rxe no_ud' "$NO datagrams*" test=send_lat,ud,count=1 "$NO datagrams" ${V}datagram.qkey
way 'rxe user_atomics' "$NO atomics" test=atomic_lat,count=1 pass ${M}stale.rebind.read
way 'rxe no_local_inv' pass $PING registers_once - pass test=txn,count=4,validate,server_inv \
	"$NO LOCAL_INV*" mem_mode=reg,count=1 "$NO LOCAL_INV" test=fr,count=1 \
	pass ${M}stale.rebind.read "$NO LOCAL_INV" ${M}stale.local_inv.read
way 'siw ipv4_only' serves_ipv4 - refuses_ipv6_client - \
	'EOPNOTSUPP: *cannot listen on IPv6' addr=2001:db8:2::1,count=1
way 'rxe cq_memory=2048' "$NO memory for a completion queue*" ${V}limit.depth.cq
way 'rxe cq_memory=2048' shrink_queues - 'ENOMEM: *' ${V}notify.missed two_ended_alone -
way 'rxe wqe_room=120 depth=1024' pass test=write_bw,size=200,txdepth=1000,count=10
way 'rxe no_inline' pass $PING pass test=send_lat,count=4,validate \
	"$NO inline data" test=send_lat,inline=64,count=1 "$NO inline data" ${V}data.inline.send
way 'rxe inline_most=32' pass test=send_lat,count=4,validate pass ${V}data.inline.send
way 'rxe send_sge=30 spare_sges=2' pass ${V}error.segments.sq pass ${V}error.chain.sq
way 'rxe cq_one_short' pass ${V}limit.depth.cq
way 'rxe checks_lkey inv_needs_write' pass ${V}error.lkey.bounds pass ${V}order.fenced_invalidate \
	'EOPNOTSUPP: *at the post' ${V}error.unsignalled.send pass test=txn,count=4,server_inv
way 'rxe most_qps=2' 'ENOMEM: *' ${M}inside.pages three_ended_alone -
way 'rxe most_qps=3' 'ENOMEM: *' ${M}inside.pages three_ended_alone -
way 'siw read_inv_key' pass $PING,read_inv pass test=txn,ops=read/100,count=4,read_inv
way 'rxe' gets_transport_settings - gets_inline_data -
way 'rxe late_fetch=3000' is_polled -
way 'rxe stale_entries late_flush=2' pass ${V}life.destroy
way 'rxe stale_entries late_flush=20' stops_exploring -

ktap_plan "${#NAMES[@]}"
for n in "${!NAMES[@]}"; do
	ktap_check "${NAMES[n]}" meet "$n"
done
ktap_exit
