#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# The old wire format, against rdma-core's rping and against old_peer, in both roles.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

choose_address() {
	needs_tool rping
	[[ $1 == 4 ]] || ADDR=$ADDR6
	[[ $ADDR ]] || skip "$NETDEV has no IPv6 address"
}

# rping_client FAMILY SIZE [SERVER-OPTIONS]. siw misses a message that comes before its accept
# has returned, so rping runs only while the server's thread does not.
rping_client() {
	choose_address "$1"
	serve "cpu=0,${3-}"
	start_peer chrt --idle 0 taskset -c 0 rping -c -a "$ADDR" -p "$PORT" -S "$2" -C 5 -V -v
	reap "$PEER"
	matches "rping's status" "$STATUS" 0
	peer_counted 5 'ping data: rdma-ping-[0-4]: *'
	expect OK await=server
	pinged role=server "$2" 5
	log_is_calm
}
per_device 'rping client' rping_client 4 64
per_device 'rping client, IPv6, largest size, validated' rping_client 6 65535 validate

# rping_server FAMILY SIZE [CLIENT-OPTIONS]
rping_server() {
	choose_address "$1"
	start_peer stdbuf -oL rping -s -a "$ADDR" -p "$PORT" -S "$2" -v
	# rping does not say when it listens.
	client OK "size=$2,count=5,wait=15,${3-}"
	pinged role=client "$2" 5
	peer_counted 5 'server ping data: rdma-ping-[0-4]: *'
	peer_counted 1 'server ping data: rdma-ping-4: EFGHIJ*'
	log_is_calm
}
per_device 'rping server' rping_server 4 64
per_device 'rping server, IPv6, largest size, validated' rping_server 6 65535 validate

# serves_old_client SIZE COUNT [OPTIONS]
serves_old_client() {
	serve "${3-}"
	old_client "$1" "$2"
	expect OK await=server
	peer_says "ended after $2 pings"
	peer_counted "$2" 'echo * matches'
	pinged role=server "$1" "$2"
}
per_device 'an old client of 1 byte' serves_old_client 1 2
per_device 'an old client of 3 MiB' serves_old_client $(((3 << 20) + 1)) 1 validate
once 'an old client past the turn of the alphabet' serves_old_client 200 60 validate

# pings_old_server SIZE COUNT [OPTIONS]
pings_old_server() {
	old_server "$1"
	client OK "size=$1,count=$2,validate,${3-}"
	peer_says "ended after *"
	peer_counted "$2" 'payload * matches'
	pinged role=client "$1" "$2"
}
once 'the payload is the old one, past the turn of the alphabet' pings_old_server 200 60
per_device 'an old server, mem_mode=mw' pings_old_server 9001 3 mem_mode=mw
per_device 'an old server, mem_mode=dma' pings_old_server 9001 3 mem_mode=dma,local_dma_lkey

too_large_for_one_key() {
	# A card's limit cannot be read from user space; the guest's devices stop at 2 MiB.
	needs_guest
	old_server $((4 << 20))
	client EINVAL size=4M,count=1
	failed role=client EINVAL 'reason=*size*'
	peer_counted 0 'source *'
}
per_device 'a size past one registration, with an old server' too_large_for_one_key

run_cases
