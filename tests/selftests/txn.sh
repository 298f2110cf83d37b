#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=txn and test=conn: what they count and what they report. Nothing here judges speed.

# shellcheck source=perf.sh
. "$(dirname "$0")/perf.sh"

OPS=send/64:read/5000:write/9000:reply/32
OPS_BYTES=$((64 + 5000 + 9000 + 32))

# totals TEST BYTES ITERS: both ends have passed, with BYTES in each iteration.
totals() {
	local role

	expect OK await=server
	records 2
	for role in server client; do
		record "role=$role" verdict=pass "test=$1" "device=$DEV" "iters=$3" "bytes=$(($2 * $3))"
		rates_add_up
		latencies_are_ordered
	done
}

# transacts BYTES ITERS OPTIONS [OPTIONS-IN-THE-RECORD]
transacts() {
	serve
	client OK "test=txn,validate,$3"
	totals txn "$1" "$2"
	has_options "${4-$3}"
}
per_device 'the default is a 4 KiB read' \
	transacts $((64 + 4096 + 16)) 10 count=10 ops=send/64:write/4096:reply/16,mem_mode=reg
for mode in reg mr dma mw; do
	per_device "threads, qps and count, mem_mode=$mode" transacts "$OPS_BYTES" $((2 * 3 * 4)) \
		"ops=$OPS,threads=2,qps=3,count=4,warmup=1,mem_mode=$mode"
done
per_device 'server_inv and local_dma_lkey' \
	transacts "$OPS_BYTES" 5 "ops=$OPS,count=5,server_inv,local_dma_lkey"
per_iwarp_device 'read_inv' transacts "$OPS_BYTES" 5 "ops=$OPS,count=5,read_inv"
per_device 'a script without send or reply' transacts 1 5 ops=read/1,count=5
per_device 'a script that repeats each step' transacts 360 5 \
	ops=send/10:send/20:write/30:reply/40:read/50:read/60:write/70:reply/80,count=5

for options in '' ,mem_mode=mw,server_inv ,cq=softirq; do
	per_device "several in flight$options" transacts "$OPS_BYTES" $((2 * 21)) \
		"ops=$OPS,iodepth=8,qps=2,count=21$options"
done
per_device 'several in flight that repeat each step' transacts 360 9 \
	ops=send/10:read/20:send/30:reply/40:send/50:write/60:read/70:reply/80,iodepth=4,count=9

bad_scripts() {
	local ops long=send/1

	for _ in {1..16}; do
		long+=:read/1
	done
	for ops in '' send send/0 jump/4 send/64: "$long"; do
		loopback EINVAL "test=txn,count=1,ops=$ops"
	done
	loopback EINVAL test=ping,count=1,ops=send/1
	records 0
	loopback EINVAL test=txn,count=1,ops=read/1G
	failed role=client EINVAL 'reason=*ops=*or less*'
}
once 'bad scripts are refused' bad_scripts

# connects SIZE COUNT OPTIONS
connects() {
	serve
	client OK "test=conn,count=$2,$3"
	totals conn "$1" "$2"
	has "size=$1"
	log_is_calm
}
per_device 'conn' connects 64 5 ''
per_device 'conn, validated, at its largest' connects 65536 2 size=64k,validate,warmup=0

# The queues of these contexts are freed only after an RCU grace period, of several ticks.
grace_is_off_the_clock() {
	local p50

	needs_counted_time
	loopback OK "test=conn,count=9,cq=$1"
	record role=client
	numbers p50
	holds "$p50 < 4000000"
}
for context in direct workqueue; do
	paced per_device "conn times no grace period, cq=$context" grace_is_off_the_clock "$context"
done

conn_too_large() {
	loopback EINVAL test=conn,size=65537,count=1
	failed role=client EINVAL 'reason=*65536*'
}
once 'conn refuses a longer message' conn_too_large

# for_a_time TEST BYTES
for_a_time() {
	local iters elapsed_ns

	serve
	client OK "test=$1,duration=200ms"
	record role=client 'iters=[1-9]*'
	numbers iters elapsed_ns
	holds "$elapsed_ns >= 200000000"
	totals "$1" "$2" "$iters"
}
once 'txn, a timed run' for_a_time txn $((64 + 4096 + 16))
once 'conn, a timed run' for_a_time conn 64

# stopped TEST BYTES OPTIONS: the script's last case looks for leaks.
stopped() {
	local iters

	serve
	client OK "test=$1,count=0,$3,background,name=c"
	await_count recv 10
	expect OK stop=c
	expect ECANCELED await=c
	expect OK await=server
	record role=client verdict=stopped 'iters=[1-9]*'
	numbers iters
	has "bytes=$(($2 * iters))"
	record role=server verdict=stopped 'iters=[1-9]*'
	log_is_calm
}
per_device 'txn, stopped midway' stopped txn "$OPS_BYTES" "ops=$OPS,threads=2,qps=2"
per_device 'conn, stopped midway' stopped conn 64 ''

run_cases
