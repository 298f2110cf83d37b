#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# Every timed test over time: interval=, rate=, stalls, limits, and the figures that show a cause.
# shellcheck disable=SC2016 # jq has variables too

# shellcheck source=perf.sh
. "$(dirname "$0")/perf.sh"

CONNECTED=(ping send_lat 'write_lat,duplex' 'read_lat,reverse' 'send_bw,size=1k,duplex'
	'write_bw,size=1k,qps=2,threads=2' 'read_bw,size=1k,reverse' fr txn io conn)
DATAGRAMS=('send_lat,ud' 'send_bw,ud' 'send_bw,ud,reverse' 'send_bw,ud,duplex')

# followed OPTIONS: a paced run has intervals that add up to its total, and is never early.
followed() {
	loopback OK "test=$1,rate=40,duration=500ms,interval=100ms"
	all_hold 'last as $total | .[:-1] | length >= 2 and map(.interval) == [range(1; length + 1)] and
		(map(.iters) | add) == $total.iters and (map(.bytes) | add) == $total.bytes and
		all(.stall_ns >= 0 and .offered_per_s == 40 and .verdict == null) and
		($total | .verdict == "pass" and .iters > 0 and .iters <= 20 and .stall_ns >= 0 and
		 .elapsed_ns > 400000000 and .cpu.client.cpus > 0 and .cpu.server.cpus > 0)'
}
for options in "${CONNECTED[@]}"; do
	once "$options is followed and paced" followed "$options"
done
per_iwarp_device 'a stream that ends in a READ is followed and paced' followed send_bw,size=1k,duplex
for options in "${DATAGRAMS[@]}"; do
	per_ud_device "$options is followed and paced" followed "$options"
done

# on_time OPTIONS ITERS: ITERS a second for a second, in four like intervals without a stall.
on_time() {
	needs_counted_time
	loopback OK "test=$1,duration=1,interval=250ms,max_stall=5ms"
	all_hold "last.iters == $2 and (last.msgs_per_s - $2 | fabs) <= 1 and length == 5 and
		all(.[:-1][]; (.iters - $2 / 4 | fabs) <= 2 and (.lat_ns.p99 // 0) < 5000000)"
}
for options in "${CONNECTED[@]}"; do
	paced once "$options keeps to its rate" on_time "$options,rate=100" 100
done
paced per_ud_device 'datagrams keep to their rate' on_time send_bw,ud,rate=100 100
paced once 'a rate in bytes' on_time write_bw,size=4k,rate=400KiB 100
paced once 'a rate in bits' on_time io,bssplit=1000/50:4000/50,rate=2Mbit 100

counted() {
	loopback OK test=write_bw,size=64,qps=2,count=3,rate=20:40
	all_hold 'map([.offered_per_s, .iters]) == [[20, 6], [40, 6]] and
		all(.msgs_per_s <= .offered_per_s and .lat_ns.min > 0)'
}
once 'a list of rates sweeps them, and count= ends each' counted

# A pause is neither a stall nor a time-out, at either end.
slow() {
	needs_counted_time
	serve timeout=200ms
	client OK "test=$1,rate=2,count=2,timeout=200ms,max_stall=50ms,interval=100ms"
	expect OK await=server
	all_hold 'map(select(.interval and .iters == 0 and .stall_ns == 0)) | length >= 7'
}
for options in ping write_lat send_bw,size=64 io; do
	paced once "$options pauses for longer than timeout=" slow "$options"
done
for options in send_{lat,bw},ud; do
	paced per_ud_device "$options pauses for longer than timeout=" slow "$options"
done

stopped_in_a_pause() {
	needs_counted_time
	loopback OK "test=$1,rate=2,count=0,max_stall=100ms,max_latency=100ms,background,name=c"
	nap 1.2
	expect OK stop=c
	expect ECANCELED await=c
}
for options in ping conn; do
	paced once "a stop does not hold the pauses of $options against it" stopped_in_a_pause "$options"
done

# cut_midway VERDICT OPTIONS: the link drops everything for a second.
cut_midway() {
	needs_own_link
	loopback OK "test=$2,duration=$((3 + SLOW / 2)),interval=200ms,background,name=c"
	within 15 has_a_record || fail 'no interval came while the test ran'
	tc qdisc add dev lo root netem loss 100% || fail 'cannot cut lo'
	nap 1
	tc qdisc del dev lo root
	expect "$1" await=c
	all_hold 'last.stall_ns > 900000000 and last.counters.tcp_retrans_segs > 0 and
		(map(select(.interval and .iters == 0 and .lat_ns == null and .stall_ns > 150000000)) |
		 length >= 2)'
}

stall_is_seen() {
	cut_midway ERANGE "$1,max_stall=800ms"
	# Both ends of a loopback have the limit, and either may speak first.
	failed verdict=fail ERANGE 'reason=*progress stopped for * ms, which is past max_stall=800ms'
}
per_iwarp_device 'a dead link shows, and fails max_stall=' stall_is_seen io,iodepth=2
per_iwarp_device 'a dead link shows when the server initiates' stall_is_seen read_bw,size=4k,reverse

# One operation meets the stall, but a fifth of them were due during it.
stall_is_not_hidden() {
	cut_midway OK read_lat,rate=200
	all_hold 'last.percentiles_ns["90"] > 300000000'
}
per_iwarp_device 'latency counts from when an operation was due' stall_is_not_hidden

backlog() {
	loopback OK test=read_lat,rate=10000000,duration=200ms
	all_hold 'last.lat_ns.p50 > 80000000'
}
once 'what was due and never started counts too' backlog

paced_time_out() {
	needs_own_link
	loopback OK "test=io,rate=5,count=0,timeout=${SLOW}s,background,name=c"
	await_count recv 0
	tc qdisc add dev lo root netem loss 100% || fail 'cannot cut lo'
	defer tc qdisc del dev lo root
	expect ETIMEDOUT await=c
	all_hold 'last.stall_ns > 400000000'
}
per_iwarp_device 'a paced run times out' paced_time_out

# misses OPTIONS REASON
misses() {
	clear_records
	serve
	client ERANGE "count=20,$1"
	expect ERANGE await=server
	failed role=client ERANGE "reason=$2" iters=20
}

limits() {
	loopback OK test=io,count=20,min_rate=1,max_latency=1m,max_stall=1m,latency_percentile=99.9
	misses test=write_bw,size=64,min_rate=1Tbit 'the rate was * below min_rate=1Tbit'
	misses test=ping,min_rate=1000000000 'the rate was * below min_rate=1000000000'
	misses test=txn,max_latency=100ns 'the p99 latency was * misses max_latency=100ns'
	misses test=read_lat,reverse,max_latency=0.1us,latency_percentile=50 'the p50 latency was *'
	misses test=fr,max_stall=1ns 'progress stopped for * us, which is past max_stall=1ns'
}
once 'a limit turns a figure into a verdict' limits

servers_limit() {
	serve max_latency=1ns
	client ERANGE test=send_lat,count=5
	expect ERANGE await=server
	serve max_latency=1ns
	client OK test=write_bw,size=64,count=5
	expect OK await=server
}
once "a server's own limit counts where the test has that figure" servers_limit

stopped_with_limit() {
	loopback OK max_stall=1ns,background,name=c
	await_traffic
	expect OK stop=c
	expect ERANGE await=c
}
once 'a stop does not hide a missed limit' stopped_with_limit

stopped_search() {
	loopback OK latency_target=1m,duration=1h,min_rate=1000000000,background,name=c
	await_traffic
	expect OK stop=c
	expect ECANCELED await=c
}
once 'a stopped search is not judged by its probe' stopped_search

searches() {
	loopback OK test=io,duration=50ms,latency_target=1m
	all_hold 'map(.probe) == [1, null] and last.offered_per_s == last.msgs_per_s'
	clear_records
	loopback ERANGE "test=$1,size=64,duration=50ms,latency_target=1ns"
	all_hold '(.[1:-1] | map(.offered_per_s) | length > 0 and . == (sort | reverse)) and
		(last.reason | test("misses latency_target=1ns"))'
}
for options in ping read_bw,reverse; do
	once "latency_target= at its extremes, with $options" searches "$options"
done

# At full depth a command waits behind 31 others.
finds_the_knee() {
	local p99

	needs_counted_time
	loopback OK test=io,duration=20ms
	record role=client
	numbers p99
	clear_records
	loopback OK "test=io,duration=20ms,latency_target=$((p99 / 4))ns"
	all_hold "last as \$best | .[:-1] | length == 8 and \$best.lat_ns.p99 <= $((p99 / 4)) and
		(map(select(.lat_ns.p99 <= $((p99 / 4))).offered_per_s) | max) == \$best.offered_per_s"
}
paced once 'latency_target= finds the highest load that meets it' finds_the_knee

refusals() {
	local options

	for options in poll,events test=write_lat,events test=write_bw,max_latency=1ms \
		latency_percentile=50 latency_target=1ms,rate=5 latency_target=1ms,count=0 \
		test=verbs,interval=1 test=send_bw,ud,latency_target=1ms \
		test=write_bw,iodepth=4,txdepth=8; do
		loopback EINVAL "$options"
	done
	records 0
	loopback EINVAL test=write_bw,size=1M,rate=1kbit
}
once 'what cannot be honoured is refused' refusals

waits() {
	local test

	for test in send_lat write_lat,validate read_bw,size=64 io ping; do
		loopback OK "test=$test,count=50,events"
	done
	all_hold 'length == 5 and all(.waits | .polled == 0 and .event > 0)'
	clear_records
	loopback OK test=read_lat,count=50,poll
	all_hold 'last.waits == { polled: 50, event: 0 }'
}
per_device 'events takes every completion after an event, and poll none' waits

causes() {
	local rate

	read -r rate _ <"/sys/class/infiniband/$DEV/ports/1/rate"
	loopback OK test=write_bw,size=1k,count=40,duplex,qps=3,iodepth=4:8
	all_hold "map(.iodepth) == [4, 8] and all(.link_bits_per_s == $rate * 1e9 and .mtu >= 256 and
		.from_client.iters == 120 and .from_server.bytes == 120 * 1024 and
		.slowest_qp.iters == 40 and .slowest_qp.bytes_per_s < .fastest_qp.bytes_per_s and
		(.counters | type) == \"object\" and .trace == null)"
	clear_records
	loopback OK test=io,duration=300ms
	all_hold 'last | .slowest_qp == null and .from_client == null and
		all(.cpu[]; .threads_ns > 1000000 and .threads_ns <= .host_ns)'
}
per_device 'a record has the link, the CPUs, each direction and the extreme queue pairs' causes

verdicts_stay() {
	local parameter=/sys/module/rdma_krping/parameters/max_results

	needs_guest
	defer "echo $(<"$parameter") >$parameter"
	echo 8 >"$parameter"
	loopback OK count=1,name=first
	loopback OK "rate=10,duration=$((200 * SLOW))ms,interval=10ms"
	all_hold 'length == 8 and first.name == "first" and last.verdict == "pass" and .[1].interval > 1'
	read_log
	logged 2 'krping: result *'
}
once 'intervals push no verdict out, and are not logged' verdicts_stay

run_cases
