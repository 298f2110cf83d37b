#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317,SC2119 # run_cases calls the cases; serve needs no options
#
# Addresses, ports and the choice of device.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

needs_ipv6() {
	[[ $ADDR6 ]] || skip "$NETDEV has no IPv6 address"
}

# reaches SERVER-OPTIONS CLIENT-OPTIONS ADDRESS: as both records must show it.
reaches() {
	clear_records
	expect OK "server,port=$PORT,background,name=server,$1"
	expect OK "client,port=$PORT,count=2,validate,$2"
	expect OK await=server
	pinged role=client 64 2 "peer=$3:$PORT"
	pinged role=server 64 2 "local=$3:$PORT"
}

ipv6() {
	needs_ipv6
	reaches "$1=$ADDR6" "$1=$ADDR6" "\[$ADDR6\]"
}
per_device 'IPv6 in addr' ipv6 addr
per_device 'IPv6 in addr6' ipv6 addr6

ipv6_loopback() {
	needs_ipv6
	expect OK "loopback,addr=$ADDR6,count=2,validate"
	pinged role=client 64 2 "peer=\[$ADDR6\]:[1-9]*"
}
per_device 'IPv6 loopback' ipv6_loopback

link_local() {
	[[ $LINK_LOCAL ]] || skip "$NETDEV has no link-local address"
	reaches "addr=$LINK_LOCAL%$NETDEV" "addr=$LINK_LOCAL%$NETDEV" "\[$LINK_LOCAL?(%*)\]*"
	record role=client "options=*addr=$LINK_LOCAL%$NETDEV,*"
}
per_device 'link-local' link_local

# bad_scope VERDICT SUFFIX HINT
bad_scope() {
	expect "$1" "server,addr=fe80::1$2,port=$PORT,wait=100ms"
	read_log
	logged '[1-9]' "*$3*"
}
once 'link-local without an interface' bad_scope EINVAL '' %
once 'link-local on an unknown interface' bad_scope 'EINVAL|ENODEV' %nosuchif nosuchif

wildcard() {
	reaches "$1" "addr=$ADDR" "$ADDR"
}
per_device 'a server without addr takes IPv4' wildcard ''
per_device 'a server on 0.0.0.0' wildcard addr=0.0.0.0

wildcard6() {
	needs_ipv6
	reaches "$1" "addr=$ADDR6" "\[$ADDR6\]"
}
per_device 'a server without addr takes IPv6' wildcard6 ''
per_device 'a server on ::' wildcard6 addr=::

wildcard_ignores_bindv6only() {
	local knob=/proc/sys/net/ipv6/bindv6only

	needs_guest
	defer eval "echo $(<"$knob") >$knob"
	echo 1 >"$knob"
	wildcard ''
}
per_device 'a server without addr ignores bindv6only' wildcard_ignores_bindv6only

default_port() {
	needs_guest
	expect OK "server,addr=$ADDR,background,name=server"
	expect OK "client,addr=$ADDR,count=1"
	expect OK await=server
	pinged role=client 64 1 "peer=$ADDR:7174"
}
once 'the default port is 7174' default_port

loopback_port() {
	loopback OK "port=$PORT,count=1"
	pinged role=client 64 1 "peer=$ADDR:$PORT"
}
per_device 'loopback on a given port' loopback_port

port_in_use() {
	serve
	expect EADDRINUSE "server,addr=$ADDR,port=$PORT,background,name=second"
	failed name=second EADDRINUSE "reason=*$PORT*"
	client OK count=1
	expect OK await=server
	pinged name=server 64 1
}
per_device 'a port in use is refused, and its owner unharmed' port_in_use

port_is_free_at_once() {
	for _ in 1 2 3; do
		reaches "addr=$ADDR" "addr=$ADDR" "$ADDR"
	done
}
per_device 'a port can be used again at once' port_is_free_at_once

# The address is only ever bound to; nothing is sent to it.
foreign_address() {
	needs_guest
	expect 'EADDRNOTAVAIL|ENODEV' "$1,port=$PORT,${2/@/$ADDR}"
	failed "role=$1" "$VERDICT" 'reason=*203.0.113.9*'
}
once "a server on an address that is not this host's" foreign_address server addr=203.0.113.9,wait=1
once "a src that is not this host's" foreign_address client addr=@,src=203.0.113.9,count=1

can_bind() {
	send "server,addr=$1,port=$((PORT + 1)),wait=1ms"
	[[ $VERDICT == ETIMEDOUT ]]
}

source_address() {
	local second=${ADDR%.*}.77

	needs_guest
	ip address add "$second/24" dev "$NETDEV" || fail "cannot add $second"
	defer ip address del "$second/24" dev "$NETDEV"
	within 5 can_bind "$second" || fail "$DEV did not take up $second"
	reaches "addr=$ADDR" "addr=$ADDR,src=$second" "$ADDR"
	record role=client "local=$second:*"
	record role=server "peer=$second:*"
}
per_device 'src' source_address

mixed_families() {
	needs_ipv6
	client EINVAL "src=$ADDR6,count=1"
	records 0
}
once 'src of the other family' mixed_families

right_device() {
	reaches "addr=$ADDR,dev=$DEV" "addr=$ADDR,dev=$DEV" "$ADDR"
}
per_device 'dev names the device in use' right_device

device_alone() {
	expect OK "loopback,dev=$DEV,count=2,validate"
	pinged role=client 64 2 "peer=$ADDR:*"
	reaches "dev=$DEV" "addr=$ADDR" "$ADDR"
}
per_device 'dev needs no address' device_alone

# The routes lead out by the first interface of a subnet, so only dev= can pick the second.
second_device() {
	local second=${ADDR%.*}.78

	needs_guest
	ip -batch - <<-END || fail 'cannot add an interface'
		link add second type dummy
		address add $second/24 dev second
		link set second up
	END
	defer ip link delete second
	rdma link add second0 type "$DRIVER" netdev second || fail 'cannot add a device'
	defer rdma link delete second0
	within 5 eval "send loopback,dev=second0,count=1; [[ \$VERDICT == OK ]]" ||
		fail "loopback gives $VERDICT"
	clear_records
	expect OK "server,port=$PORT,dev=second0,background,name=second"
	# It has left this device's address, and so its clients, alone.
	reaches "dev=$DEV" "addr=$ADDR" "$ADDR"
	clear_records
	expect OK "client,addr=$second,port=$PORT,dev=second0,count=1"
	expect OK await=second
	record role=client device=second0 "local=$second:*"
	record role=server device=second0
	# Nobody is there, but the record tells how far it came.
	send "client,addr=${ADDR%.*}.79,port=$PORT,dev=second0,count=1,timeout=1,name=out"
	record name=out verdict=fail device=second0
}
per_device 'dev chooses between two devices on one subnet' second_device

wrong_device() {
	local entry other=nosuchdev

	for entry in "${DEVICES[@]}"; do
		[[ $entry == "$DEV",* || $entry == *",$NETDEV,"* ]] || other=${entry%%,*}
	done
	serve
	client ENODEV "src=$ADDR,dev=$other,count=1"
	failed role=client ENODEV "reason=*$other*"
	expect OK stop=server
	expect ENODEV "server,addr=$ADDR,port=$((PORT + 1)),dev=$other,wait=1,name=picky"
	failed name=picky ENODEV "reason=*$other*"
}
per_device 'dev names another device' wrong_device

type_of_service() {
	reaches "addr=$ADDR" "addr=$ADDR,tos=0x60" "$ADDR"
	record role=client 'options=*tos=96*'
}
per_device 'tos' type_of_service

run_cases
