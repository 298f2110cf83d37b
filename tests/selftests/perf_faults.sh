#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# The latency and bandwidth tests when things are wrong: settings, the peer, the link.

# shellcheck source=perf.sh
. "$(dirname "$0")/perf.sh"

# refused WORD OPTIONS: EINVAL, and the log names the option.
refused() {
	loopback EINVAL "count=1,$2"
	read_log
	pick "*$1*" "${LOG[@]}" || fail "the log does not name '$1'"
}
once 'imm with READs' refused imm test=read_bw,imm
once 'srq with READs' refused srq test=read_lat,srq
once 'sge with atomics' refused sge test=atomic_bw,sge=2
for option in imm srq qps=2 threads=2 sge=2 reverse; do
	once "$option with a ping" refused "${option%=*}" "$option"
done
once 'mem_mode=reg' refused mem_mode test=write_bw,mem_mode=reg
once 'mem_mode=mw' refused mem_mode test=send_lat,mem_mode=mw
once 'batch past txdepth' refused batch test=write_bw,txdepth=8,batch=9
once 'signal past txdepth' refused signal test=write_bw,txdepth=8,signal=9
once 'a misaligned atomic' refused offset test=atomic_lat,offset=4

most_inline() {
	local most

	refused inline test=send_lat,inline=3520
	[[ ${PICKED[0]} =~ inline=([0-9]+)\ works ]] || fail "no advice in: ${PICKED[0]}"
	most=${BASH_REMATCH[1]}
	loopback OK "test=send_lat,count=1,inline=$most"
	loopback EINVAL "test=send_lat,count=1,inline=$((most + 1))"
}
per_device 'inline past the device is told the most that works' most_inline

past_max_srq_sge() {
	attribute max_srq_sge
	loopback OK "test=send_bw,count=2,srq,sge=$VALUE"
	refused "use sge=$VALUE or less" "test=send_bw,srq,sge=$((VALUE + 1))"
}
per_device 'sge past the shared receive queue' past_max_srq_sge

past_max_sge() {
	attribute max_sge
	refused sge "test=write_bw,sge=$((VALUE + 1))"
}
per_device 'sge past the device' past_max_sge

offline_cpu() {
	local online

	online=$(</sys/devices/system/cpu/online)
	refused cpu "test=write_bw,cpu=$((${online##*[-,]} + 1))"
}
once 'a CPU that is not online' offline_cpu

unused_tuning() {
	loopback OK test=read_lat,count=3,batch=1
	measured role=client read_lat 64 3
	has 'options=!(*batch*)'
}
once 'tuning that changes nothing for a test is left out of its options' unused_tuning

# against_rping TEST
against_rping() {
	needs_tool rping
	start_peer rping -s -a "$ADDR" -p "$PORT"
	# rping does not say when it listens.
	client EOPNOTSUPP "test=$1,count=3,wait=15"
	record role=client verdict=skip errno=EOPNOTSUPP "test=$1" 'reason=*rping*'
}
per_device 'write_bw against rping is a skip' against_rping write_bw

# server_stops TEST: at full depth, the flushes that follow are no failure.
# A soft device may send the whole queue ahead of the server's verdict, which has only 500 ms.
server_stops() {
	serve
	client OK "test=$1,size=4k,count=0,txdepth=$((SLOW > 1 ? 8 : 32)),background,name=c"
	# The counters run up to txdepth ahead of the completions.
	await_count "${1%_*}" 64
	expect OK stop=server
	expect ECANCELED await=c
	expect ECANCELED await=server
	record role=client verdict=stopped errno=ECANCELED wc_status=absent 'iters=[1-9]*'
	record role=server verdict=stopped errno=ECANCELED wc_status=absent
	log_is_calm
}
for test in send_bw read_bw write_lat; do
	bounded per_device "the server stops $test" server_stops "$test"
done

# server_keeps_figures TEST NAME-TO-STOP
server_keeps_figures() {
	local iters

	serve
	client OK "test=$1,size=64,count=0,txdepth=4,background,name=c"
	await_count recv 20
	expect OK "stop=$2"
	expect ECANCELED await=c
	send await=server
	record role=server verdict=stopped 'iters=[1-9]*'
	numbers iters
	figures "$1" 64 "$iters"
}
once 'a stopped server keeps the figures so far' server_keeps_figures send_bw server
once "a stopped client's server keeps the figures so far" server_keeps_figures send_lat c

passive_server() {
	serve "timeout=$((600 * SLOW))ms"
	client OK "test=write_bw,size=64,duration=$((1500 * SLOW))ms"
	expect OK await=server
	record role=server verdict=pass 'iters=[1-9]*'
}
paced once 'the target of WRITEs outlasts its timeout=' passive_server

clock_waits_for_arrival() {
	local elapsed_ns

	needs_own_link
	tc qdisc add dev lo root netem delay 60ms || fail 'cannot delay lo'
	defer tc qdisc del dev lo root
	transfers write_bw 64 4 1 ''
	numbers elapsed_ns
	holds "$elapsed_ns >= 60000000"
}
per_iwarp_device "write_bw's clock runs until the data has arrived" clock_waits_for_arrival

flipped_bit() {
	local test role

	needs_own_link
	damage_payloads
	# Only validation can tell.
	transfers write_bw 4096 23 1 ''
	for test in {send,write,read}_{lat,bw}; do
		clear_records
		serve
		client EBADMSG "test=$test,size=4k,count=23,validate"
		expect EBADMSG await=server
		for role in client server; do
			record "role=$role" verdict=fail errno=EBADMSG 'reason=*offset [0-9]*'
		done
	done
}
per_iwarp_device 'validate catches a flipped bit in every test' flipped_bit

run_cases
