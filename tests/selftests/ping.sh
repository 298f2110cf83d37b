#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# The ping between two of the module's own ends: sizes, limits and ways to register.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# both_ends SIZE COUNT CLIENT-OPTIONS [SERVER-OPTIONS]
both_ends() {
	serve "${4-}"
	client OK "size=$1,count=$2,$3"
	expect OK await=server
	pinged role=client "$1" "$2"
	pinged role=server "$1" "$2"
	log_is_calm
}
per_device 'client and server' both_ends 100 10 validate
per_device 'the client decides size and count' both_ends 5000 4 '' size=64,count=1,mem_mode=mr
per_device 'transport settings' both_ends 100 3 validate,retry=3,rnr_retry=2,ack_timeout=16,reads=1

defaults() {
	loopback OK count=3
	records 1
	pinged role=client 64 3 'options=*mem_mode=reg*'
}
per_device 'loopback leaves one record, with the defaults' defaults

# sweep SIZE-OPTION OPTIONS SIZE...
sweep() {
	local size

	loopback OK "count=2,validate,size=$1,$2"
	records $(($# - 2))
	for size in "${@:3}"; do
		pinged "size=$size" "$size" 2
	done
}
per_device 'a doubling sweep' sweep 1..32 '' 1 2 4 8 16 32
per_device 'odd sizes' sweep 3:13:1025:4095:4097:65537 '' 3 13 1025 4095 4097 65537

for mode in reg mr dma mw; do
	for extra in '' ,server_inv ,local_dma_lkey; do
		per_device "mem_mode=$mode$extra" sweep 1:9001 "mem_mode=$mode$extra" 1 9001
	done
done

max_message() {
	needs_tool ibv_devinfo
	[[ $(ibv_devinfo -v -d "$DEV") =~ max_msg_sz:[[:space:]]*(0x[0-9a-f]+) ]] ||
		fail "ibv_devinfo gives no max_msg_sz for $DEV"
	MAX_MESSAGE=$((BASH_REMATCH[1]))
}

# large SIZE OPTIONS
large() {
	loopback OK "size=$1,count=1,validate,$2"
	pinged role=client "$1" 1
}
per_device '8 MiB' large $((8 << 20)) ''
per_device 'an odd size past one registration, mem_mode=mr' large $(((2 << 20) + 4097)) mem_mode=mr
per_device 'an odd size past one registration, mem_mode=mw,server_inv' \
	large $(((2 << 20) + 4097)) mem_mode=mw,server_inv

past_largest_message() {
	max_message
	if ((MAX_MESSAGE < 1 << 30)); then
		loopback EINVAL "count=1,size=$((MAX_MESSAGE + 1))"
		failed role=client EINVAL "reason=*size=$MAX_MESSAGE*" "reason=*$DEV*"
	else
		loopback EINVAL "count=1,size=$(((1 << 30) + 1))"
		records 0
	fi
}
per_device 'one byte past the largest size' past_largest_message

# past_device_limit OPTION ATTRIBUTE CEILING
past_device_limit() {
	local limit

	needs_tool ibv_devinfo
	[[ $(ibv_devinfo -v -d "$DEV") =~ $2:[[:space:]]*([0-9]+) ]] || fail "no $2 for $DEV"
	limit=${BASH_REMATCH[1]}
	((limit < $3)) || skip "$DEV allows every $1 that the parser does"
	loopback EINVAL "count=1,$1=$((limit + 1))"
	failed role=client EINVAL "reason=*$1*"
}
per_device "reads past the device's limit" past_device_limit reads max_qp_init_rd_atom 255
per_device "txdepth past the device's limit" past_device_limit txdepth max_qp_wr $((1 << 20))

per_device 'txdepth=1' both_ends 9001 3 validate,txdepth=1
per_device 'the key byte goes all the way round' both_ends 64 270 validate,server_inv

# asked_by_server OPTION
asked_by_server() {
	both_ends 100 3 '' "$1"
	record role=server "options=*$1*"
}
for option in validate server_inv local_dma_lkey; do
	per_device "$option asked by the server" asked_by_server "$option"
done

# read_inv CLIENT-OPTIONS SERVER-OPTIONS: only iWARP has the operation.
read_inv() {
	if [[ $TRANSPORT == iwarp ]]; then
		both_ends 9001 3 "validate,$1" "$2"
		return
	fi
	serve "$2"
	client EOPNOTSUPP "count=3,$1"
	expect EOPNOTSUPP await=server
	record role=client verdict=skip errno=EOPNOTSUPP 'reason=*@(read_inv|READ_WITH_INV)*'
	record role=server verdict=skip errno=EOPNOTSUPP
	log_is_calm
}
per_device 'read_inv asked by the client' read_inv read_inv ''
per_device 'read_inv asked by the server' read_inv '' read_inv
per_device 'read_inv with the other key options' read_inv read_inv,server_inv,local_dma_lkey ''

duration_ends_it() {
	local iters

	serve
	start_clock
	client OK duration=400ms,count=1000000000
	took 400 3000
	expect OK await=server
	record role=client 'iters=[1-9]*'
	field iters
	iters=$VALUE
	field elapsed_ns
	lasted $((VALUE / 1000000)) 390 1499
	pinged role=client 64 "$iters"
	pinged role=server 64 "$iters"
}
bounded once 'duration ends a run' duration_ends_it
once 'count ends a run before its duration' both_ends 64 3 duration=1h

side_by_side() {
	local i

	for i in {1..6}; do
		loopback OK "background,name=run$i,validate,count=10,size=$((i * 1000))"
	done
	for i in {1..6}; do
		expect OK "await=run$i"
		pinged "name=run$i" $((i * 1000)) 10
	done
}
per_device 'six runs side by side' side_by_side

run_cases
