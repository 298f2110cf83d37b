#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=io: what it moves, counts and catches. Nothing here judges speed.

# shellcheck source=perf.sh
. "$(dirname "$0")/perf.sh"

# part NAME KEY...: numbers, from the object of that name in RECORD.
part() {
	local RECORD=${RECORD#*\""$1"\":}

	numbers "${@:2}"
}

# commands ITERS OPTIONS [OPTIONS-IN-THE-RECORD]: sets READS to how many of them were reads.
commands() {
	local role iters bytes read_bytes

	serve
	client OK "test=io,validate,warmup=2,$2"
	expect OK await=server
	for role in server client; do
		record "role=$role" verdict=pass test=io "iters=$1"
		part read iters bytes
		READS=$iters read_bytes=$bytes
		part write iters bytes
		has "iters=$((READS + iters))" "bytes=$((read_bytes + bytes))"
	done
	latencies_are_ordered
	has_options "${3-$2}"
}

defaults() {
	commands 200 count=200 size=4096,iodepth=32,rwmixread=50,capsule=4096,server_inv
	has "bytes=$((200 * 4096))" iodepth=32
	holds "60 < $READS && $READS < 140"
}
per_device 'by default half are reads, of 4 KiB at depth 32' defaults
per_device 'threads and qps' commands $((2 * 2 * 9)) threads=2,qps=2,iodepth=4,count=9,size=9000
per_device 'windows, at depth 1' commands 9 iodepth=1,count=9,size=5000,mem_mode=mw
per_device 'a whole registration' commands 4 iodepth=2,count=4,size=1048576,seed=1

# The seed fixes each command's size and kind, whatever the timing.
mix() {
	local bytes

	commands 100 count=100,seed=3,rwmixread=80,bssplit=1/50:4097/30:70000/20
	has size=absent
	numbers bytes
	holds "65 < $READS && $READS < 95 && 8 * 70000 < $bytes && $bytes < 35 * 70000"
	clear_records
	loopback OK test=io,warmup=2,count=100,seed=3,rwmixread=80,bssplit=1/50:4097/30:70000/20,iodepth=3
	record role=client "bytes=$bytes"
}
per_device 'a mix of sizes' mix

# moves OPERATIONS OPTIONS: the server posts those of "read write", and not the other.
moves() {
	local operation

	loopback OK "test=io,count=0,iodepth=2,background,name=c,$2"
	await_count recv 20
	for operation in read write; do
		count_live "$operation"
		if [[ $1 == "$operation" ]]; then holds "$MESSAGES > 0"; else holds "$MESSAGES == 0"; fi
	done
	expect OK stop=c
	record role=client verdict=stopped 'iters=[1-9]*'
	log_is_calm
}
per_device "a host's read is a WRITE" moves write rwmixread=100
per_device 'a small write is in its command' moves none rwmixread=0
per_device 'a longer write is a READ' moves read rwmixread=0,size=4097
once 'without a capsule every write is a READ' moves read rwmixread=0,size=1,capsule=0

depths() {
	loopback OK test=io,count=5,warmup=0,size=512:1k,iodepth=1..4
	all_hold 'map([.size, .iodepth]) ==
		[[512, 1], [512, 2], [512, 4], [1024, 1], [1024, 2], [1024, 4]]'
}
once 'a list of depths sweeps them' depths

refusals() {
	loopback EINVAL test=io,size=4k,bssplit=4k/100
	loopback EINVAL test=io,ops=send/1
	loopback EINVAL test=io,size=1..1k,iodepth=1..64
	loopback EINVAL test=read_lat,iodepth=2
	records 0
	loopback EINVAL test=io,bssplit=4k/50:1G/50
	failed role=client EINVAL 'reason=*bssplit=*or less*'
}
once 'what it cannot do is refused' refusals

flipped_bit() {
	local options

	needs_own_link
	damage_payloads
	loopback OK test=io,count=23
	for options in rwmixread=100 rwmixread=0 rwmixread=0,capsule=0; do
		loopback EBADMSG "test=io,count=23,validate,$options"
	done
}
per_iwarp_device 'validate catches a flipped bit in each kind of command' flipped_bit

# The handlers are in the middle of their work each time. The last case looks for leaks.
server_stopped() {
	local round

	for round in 1 2 3; do
		serve
		client OK "test=io,count=0,validate,qps=$round,bssplit=4k/50:40k/50,background,name=c"
		await_count recv 70
		expect OK stop=server
		expect ECANCELED await=c
	done
	log_is_calm
}
per_device 'its server is stopped under load' server_stopped

flat() {
	local before

	needs_guest
	loopback OK test=io,size=64,count=0,interval=10ms,background,name=c
	await_count recv 200
	memory_held
	before=$HELD
	await_count recv $((MESSAGES + 3000))
	grew_less 1536 "$before"
	expect OK stop=c
}
once 'its memory is flat' flat

run_cases
