#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# Datagrams and multicast: what arrives, and how what does not is counted.

# shellcheck source=crowd.sh
. "$(dirname "$0")/crowd.sh"

GROUP=239.1.2.3
# As /proc/net/igmp has it, in either byte order.
GROUP_HEX='@(030201EF|EF010203)'

per_iwarp_device 'ud is skipped' lacks datagrams test=send_bw,ud
per_iwarp_device 'mcast is skipped' lacks datagrams "test=send_lat,mcast=$GROUP"

# group_of OPTIONS: what the server needs of them.
group_of() {
	[[ $1 != *mcast=* ]] || echo "mcast=$GROUP"
}

# all_arrive TEST DIRECTIONS OPTIONS: there are more receives than datagrams.
all_arrive() {
	both_ends "$1" 333 20 "$2" "validate,rxdepth=128,$3" "$(group_of "$3")"
	has lost=0
	record role=client lost=0
}
for test in send_lat send_bw; do
	per_ud_device "$test, ud" all_arrive "$test" 1 ud
	per_ud_device "$test, ud, duplex" all_arrive "$test" 2 ud,duplex
done
per_ud_device 'send_bw, ud, reverse' all_arrive send_bw 1 ud,reverse

mtu() {
	local mtu

	attribute active_mtu
	mtu=$VALUE
	loopback OK test=send_bw,ud,count=10,rxdepth=16,validate
	measured role=client send_bw "$mtu" 10
	has lost=0
	loopback EINVAL "test=send_bw,ud,count=10,size=$((mtu + 1)),name=large"
	failed name=large EINVAL "reason=*MTU*$mtu bytes*"
}
per_ud_device 'the default size is the MTU, and a byte more is refused' mtu

refusals() {
	loopback EINVAL test=write_bw,ud,count=1
	loopback EINVAL "test=ping,mcast=$GROUP,count=1"
	loopback EINVAL test=send_bw,ud,qps=2,count=1
	records 0
}
once 'what datagrams cannot do is refused' refusals

# Unpaced, one receive could not keep up with batches of 32.
paced_stream() {
	both_ends send_bw 64 "$1" "$2" "ud,validate,$3"
	has lost=0 "sent=$(($1 * $2))"
}
per_ud_device 'a sender waits for a shallow receiver' paced_stream 200 1 rxdepth=1,batch=32
per_ud_device 'two senders wait for each other' paced_stream 500 2 rxdepth=16,duplex

# stopped TEST OPTIONS: the script's last case looks for leaks.
stopped() {
	serve "mcast=$GROUP"
	client OK "test=$1,size=64,count=0,warmup=0,rxdepth=64,$2,background,name=c"
	await_count recv 50
	[[ $2 != *mcast* ]] || is_member || fail "nobody has joined $GROUP"
	expect OK stop=c
	expect ECANCELED await=c
	expect OK await=server
	record role=client verdict=stopped 'iters=[1-9]*'
	record role=server verdict=stopped
	log_is_calm
}
per_ud_device 'send_bw, ud, stopped midway' stopped send_bw ud

is_member() {
	[[ $(</proc/net/igmp) == *$GROUP_HEX* ]]
}

# in_group CASE [ARG...]: with a route for it. Afterwards the group must have been left.
in_group() {
	needs_guest
	ip route add 224.0.0.0/4 dev "$NETDEV" || fail 'cannot add a route for multicast'
	defer ip route del 224.0.0.0/4 dev "$NETDEV"
	"$@"
	within 5 eval '! is_member' || fail "$GROUP has not been left"
}
for test in send_lat send_bw; do
	per_ud_device "$test, mcast" in_group all_arrive "$test" 1 "mcast=$GROUP"
	per_ud_device "$test, mcast, duplex" in_group all_arrive "$test" 2 "mcast=$GROUP,duplex"
done
per_ud_device 'send_lat, mcast, stopped midway' in_group stopped send_lat "mcast=$GROUP,duplex"

# Sets SENT to the packets that have left by NETDEV.
count_sent() {
	read -r SENT <"/sys/class/net/$NETDEV/statistics/tx_packets"
}

one_sender() {
	local before

	count_sent
	before=$SENT
	serve "clients=3,barrier,mcast=$GROUP"
	start_clients 3 "test=send_bw,mcast=$GROUP,reverse,size=333,count=50,rxdepth=64,validate"
	await_clients 3 OK
	expect OK await=server
	each_record client 3 passed send_bw 333 50 lost=0
	each_record server 3 passed send_bw 333 50 lost=0
	# Each went out once, not once for each receiver. IGMP adds a few.
	count_sent
	holds "$SENT - $before >= 50 && $SENT - $before < 100"
}
per_ud_device 'one sender, three receivers' in_group one_sender

FAN_OUT=test=send_bw,mcast=$GROUP,reverse,size=64,validate

# have_joined N: so many clients, and their sessions at the server.
have_joined() {
	[[ $(</proc/net/igmp) =~ (030201EF|EF010203)\ +([0-9]+) ]] && ((BASH_REMATCH[2] >= 2 * $1))
}

first_leaves_the_barrier() {
	local n

	serve "clients=3,barrier,mcast=$GROUP"
	for n in 1 2; do
		client OK "$FAN_OUT,count=50,rxdepth=64,background,name=c$n"
		within 15 have_joined "$n" || fail "client $n has not joined"
	done
	expect OK stop=c1
	client OK "$FAN_OUT,count=50,rxdepth=64,name=c3"
	expect OK await=c2
	expect OK await=server
	for n in 2 3; do
		record "name=c$n"
		passed send_bw 64 50 lost=0
	done
}
per_ud_device 'one sender, and the first receiver leaves the barrier' \
	in_group first_leaves_the_barrier

# Sets SENDER to the number of the client whose session sends. Those of the server come
# first in /proc/krping, in the order of their clients.
find_sender() {
	is_live "+([0-9])-$DEV [1-9]*" && SENDER=${PICKED[0]%%-*}
}

# The interface holds the sender up, with its queue full, until its client has gone.
sender_leaves_midway() {
	local n iters count=400

	needs_tool tc
	tc qdisc add dev "$NETDEV" root tbf rate 1kbit burst 1600 limit 1m || skip 'needs tbf'
	defer tc qdisc del dev "$NETDEV" root
	serve "clients=2,barrier,mcast=$GROUP"
	for n in 1 2; do
		client OK "$FAN_OUT,count=$count,rxdepth=1024,background,name=c$n"
		((n == 2)) || within 15 have_joined 1 || fail 'the first client has not joined'
	done
	within 15 find_sender || fail 'nobody sends'
	expect OK "stop=c$SENDER"
	tc qdisc replace dev "$NETDEV" root pfifo
	expect OK "await=c$((3 - SENDER))"
	expect OK await=server
	server_record_of "c$SENDER"
	has verdict=stopped
	numbers iters
	holds "$iters < $count"
	record "name=c$((3 - SENDER))"
	passed send_bw 64 "$count" lost=0
}
per_ud_device "one sender, and its session's receiver leaves midway" in_group sender_leaves_midway

other_terms() {
	serve "clients=2,barrier,mcast=$GROUP"
	client OK "$FAN_OUT,count=5,rxdepth=16,background,name=c1"
	within 15 have_joined 1 || fail 'the first client has not joined'
	client EINVAL "$FAN_OUT,count=6,rxdepth=16,name=c2"
	failed name=c2 EINVAL 'reason=*all clients of one sender*'
	expect OK await=c1
	expect EINVAL await=server
	record name=c1
	passed send_bw 64 5 lost=0
}
per_ud_device 'one sender refuses a receiver with other settings' in_group other_terms

not_a_group() {
	loopback EINVAL "test=send_bw,mcast=$ADDR,count=1,rxdepth=16"
	failed role=client EINVAL 'reason=*no multicast group*'
}
per_ud_device 'mcast= with an address that is no group' not_a_group

# filter ACTION...: what tc does with the group's datagrams as they arrive.
filter() {
	needs_tool tc
	tc qdisc add dev "$NETDEV" ingress || skip 'needs the ingress qdisc'
	defer tc qdisc del dev "$NETDEV" ingress
	tc filter add dev "$NETDEV" ingress protocol ip u32 match ip dst "$GROUP" \
		match ip protocol 17 0xff action "$@" || skip "needs tc's u32 and $1"
}

every_fourth_is_lost() {
	local test role limit

	filter pass random determ drop 4
	for test in send_bw send_lat; do
		clear_records
		serve "mcast=$GROUP"
		client OK "test=$test,size=64,count=12,mcast=$GROUP,warmup=0,validate,max_loss=25"
		expect OK await=server
		for role in client server; do
			record "role=$role" verdict=pass sent=12 lost=3
			figures "$test" 64 9
		done
		for limit in '' max_loss=24.9; do
			clear_records
			loopback EIO "test=$test,size=64,count=12,mcast=$GROUP,warmup=0,$limit"
			failed role=client EIO iters=9 'reason=*3 of 12 *max_loss=*'
		done
	done
}
per_ud_device 'only what arrives counts, and loss past max_loss= fails' in_group every_fourth_is_lost

stopped_with_loss() {
	local iters before

	filter pass random determ drop 2
	count_sent
	before=$SENT
	loopback OK "test=send_bw,size=64,count=0,mcast=$GROUP,rxdepth=64,background,name=c"
	await_count recv 300
	expect OK stop=c
	count_sent
	record name=c verdict=stopped
	numbers iters
	holds "$iters > 200 && $iters <= ($SENT - $before) / 2"
}
per_ud_device 'a stopped sender counts only what arrived' in_group stopped_with_loss

all_are_lost() {
	filter drop
	loopback EIO "test=send_bw,mcast=$GROUP,count=10,rxdepth=16"
	failed role=client EIO 'reason=*every datagram was lost*' lost=10
	loopback ETIMEDOUT "test=send_lat,mcast=$GROUP,count=0,timeout=1,name=endless"
	failed name=endless ETIMEDOUT 'reason=*no datagram has come*'
}
per_ud_device 'losing all fails, and never hangs' in_group all_are_lost

# The bits that are flipped spell the polynomial of the packet's CRC, which so stays right.
damaged() {
	local bits offset=100 flips=() test

	for bits in 0x41 0x06 0x71 0xdb 0x01; do
		flips+=(munge offset $((offset++)) u8 invert retain "$bits")
	done
	filter pedit "${flips[@]}"
	# Only validation can tell.
	transfers send_bw 333 10 1 "mcast=$GROUP,rxdepth=16"
	has lost=0
	for test in send_bw send_lat; do
		loopback EBADMSG "test=$test,mcast=$GROUP,count=10,rxdepth=16,validate,name=$test"
		failed "name=$test" EBADMSG 'reason=*a datagram*' 'reason=*offset 48[!0-9]*'
	done
}
per_ud_device 'a damaged datagram fails the run' in_group damaged

run_cases
