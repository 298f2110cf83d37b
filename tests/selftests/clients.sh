#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# One server for many clients, the barrier, and network namespaces.

# shellcheck source=crowd.sh
. "$(dirname "$0")/crowd.sh"

has_lines() {
	is_live "*-$DEV *"
	((${#PICKED[@]} == $1))
}

# await_sessions N: until DEV has N ends.
await_sessions() {
	within 15 has_lines "$1" || fail "expected $1 ends on $DEV: ${LIVE[*]}"
}

own_tests() {
	serve clients=3
	client OK size=100,count=3,validate,background,name=c1
	client OK test=write_bw,size=200,count=4,validate,background,name=c2
	client OK test=read_lat,size=300,count=5,background,name=c3
	await_clients 3 OK
	expect OK await=server
	records 6
	pinged name=c1 100 3
	measured name=c2 write_bw 200 4
	measured name=c3 read_lat 300 5
	server_record_of c1
	passed ping 100 3
	latencies_are_ordered
	server_record_of c2
	passed write_bw 200 4
	server_record_of c3
	passed read_lat 300 5
	log_is_calm
}
per_device 'three clients, each with its own test and record' own_tests

one_too_many() {
	serve clients=2
	start_clients 2 count=0
	await_sessions 4
	! is_live '* listen' || fail 'a full server says that it listens'
	client ECONNREFUSED count=1,name=late
	failed name=late ECONNREFUSED
	expect OK stop=c1
	expect OK stop=c2
	expect OK await=server
}
per_device 'a client too many is refused' one_too_many

endless() {
	serve clients=0
	for _ in 1 2 3; do
		client OK count=2
	done
	await_live '* listen'
	within 15 has_lines 0 || fail "sessions remain: ${LIVE[*]}"
	expect OK stop=server
	expect ECANCELED await=server
	each_record server 3 has verdict=pass iters=2
}
per_device 'clients=0 serves until stopped' endless

# The barrier makes sure that all are connected at the same time.
crowd() {
	local role

	serve clients=128,barrier,timeout=40
	start_clients 128 count=2,validate,timeout=40
	await_clients 128 OK
	expect OK await=server
	records 256
	for role in client server; do
		pick "*\"role\":\"$role\",*\"verdict\":\"pass\",*\"iters\":2,*" "${RECORDS[@]}"
		matches "the ${role}s that passed" "${#PICKED[@]}" 128
	done
}
per_device '128 clients at once' crowd

one_fails() {
	serve clients=3,validate
	client OK count=0,background,name=steady
	await_traffic
	old_client 5000 5 flip:4321 2
	within 15 has_a_record || fail 'the damage went unreported'
	failed role=server EBADMSG iters=2
	client OK count=3,name=later
	count_live write
	await_count write "$MESSAGES"
	expect OK stop=steady
	expect EBADMSG await=server
	record name=steady verdict=stopped
	pinged name=later 64 3
	server_record_of later
	passed ping 64 3
}
per_device "one client's failure spares the others and fails the server" one_fails

# held OPTIONS SECONDS: the pause can only make this miss a fault, never invent one.
held() {
	serve clients=2,barrier
	client OK "$1,count=5,background,name=c1"
	await_sessions 2
	nap "$2"
	records 0
	has_lines 2 || fail "the first client has gone: ${LIVE[*]}"
	! is_live "*-$DEV *[1-9]*" || fail "the first client has started: ${PICKED[*]}"
	client OK "$1,count=5"
	await_clients 1 OK
	expect OK await=server
	each_record client 2 has verdict=pass iters=5
}
per_device 'the barrier holds a ping until the last client' held test=ping 0.3
paced once 'the barrier holds send_bw for longer than its timeout' \
	held "test=send_bw,size=64,timeout=$SLOW" "$SLOW.3"

nobody_else_comes() {
	local at=addr=$ADDR,port=$PORT

	start_clock
	expect_raw ETIMEDOUT "server,$at,clients=2,barrier,wait=$SLOW,background,name=server
		client,$at,count=1"
	took $((1000 * SLOW)) 10000
	expect ETIMEDOUT await=server
	failed role=client ETIMEDOUT 'reason=*wait=*' 'iters=0|absent'
	failed role=server ETIMEDOUT 'reason=*wait=*'
}
paced once 'wait= ends a barrier' nobody_else_comes

leaves_the_barrier() {
	serve clients=2,barrier
	client OK count=3,background,name=c1
	await_sessions 2
	client EINVAL test=send_bw,txdepth=1000000,count=1,name=greedy
	await_clients 1 OK
	expect EINVAL await=server
	pinged name=c1 64 3
}
once 'a client that has failed does not hold up the barrier' leaves_the_barrier

# fan TEST OPTIONS
fan() {
	serve clients=3,barrier
	start_clients 3 "test=$1,size=500,count=20,rxdepth=4,validate,$2"
	await_clients 3 OK
	expect OK await=server
	each_record client 3 passed "$1" 500 20
	each_record server 3 passed "$1" 500 20
	each_record server 3 has_options "rxdepth=4,$2"
}
per_device 'fan-in, send_bw' fan send_bw ''
once 'fan-in, send_lat' fan send_lat ''
per_device 'fan-out, send_bw' fan send_bw reverse

all_are_pinging() {
	is_live "*-$DEV [1-9]*" && ((${#PICKED[@]} == 6))
}

# Each of the six ends has a control connection, and one for the test.
all_are_connected() {
	local lines

	mapfile -t lines < <(rdma resource show cm_id)
	pick '*state CONNECT *rdma_krping*' "${lines[@]}" && ((${#PICKED[@]} == 12))
}

# server_is_stopped OPTIONS WHEN: the script's last case looks for leaks.
server_is_stopped() {
	serve "$1"
	start_clients 3 count=0
	await_sessions 6
	within 15 "$2" || fail "the clients are not ready: ${LIVE[*]}"
	expect OK stop=server
	expect ECANCELED await=server
	await_clients 3 ECANCELED
	each_record server 3 has verdict=stopped
}
per_device 'a server is stopped among its clients' server_is_stopped clients=0 all_are_pinging
once 'a server is stopped at its barrier' server_is_stopped clients=4,barrier all_are_connected

refusals() {
	loopback EINVAL clients=2,count=1
	expect EINVAL "server,addr=$ADDR,port=$PORT,clients=0,barrier,background"
	expect EINVAL "server,addr=$ADDR,port=$PORT,clients=1025,barrier,background"
	records 0
}
once 'clients= that cannot be met' refusals

NAMESPACE=krping-selftest
INNER=203.0.113.1

add_namespace() {
	needs_guest
	ip netns add "$NAMESPACE" || fail 'cannot add a network namespace'
	defer ip netns delete "$NAMESPACE"
}

# inside VERDICT COMMAND
inside() {
	ip netns exec "$NAMESPACE" "$BIN/write_once" "$2" 2>"$TMP/error" >"$COMMANDS"
	read_verdict "$TMP/error"
	matches "in the namespace, $2" "$VERDICT" "$1"
}

outside_is_hidden() {
	add_namespace
	inside 'EADDRNOTAVAIL|ENODEV' "server,addr=$ADDR,port=$PORT,wait=1ms"
	inside ENODEV "server,addr=fe80::1%$NETDEV,port=$PORT,wait=1ms"
	serve
	inside 'ENETUNREACH|EHOSTUNREACH|ENODEV' "client,addr=$ADDR,port=$PORT,count=1"
	client OK count=1
	expect OK await=server
}
per_device "a namespace cannot use the host's addresses" outside_is_hidden

# add_inner_device DRIVER: at INNER, in the namespace.
add_inner_device() {
	add_namespace
	ip -n "$NAMESPACE" -batch - <<-END || fail 'cannot add an interface'
		link set lo up
		link add inner type dummy
		address add $INNER/24 dev inner
		link set inner up
	END
	ip netns exec "$NAMESPACE" rdma link add "$1_inner" type "$1" netdev inner ||
		skip "cannot add a device of $1 in a namespace"
	defer rdma link delete "$1_inner"
}

# rxe sends through the first namespace only, so this one just listens.
inside_is_seen() {
	local listen=server,addr=$INNER,port=$PORT,wait=1ms

	add_inner_device rxe
	inside ETIMEDOUT "$listen,dev=rxe_inner"
	expect 'EADDRNOTAVAIL|ENODEV' "$listen"
}
once "a namespace's address is its own" inside_is_seen

# A server on all addresses takes its port inside, and leaves the host's to the host.
inside_has_its_sockets() {
	add_inner_device siw
	inside OK "server,port=$PORT,background,name=inner"
	expect OK "server,port=$PORT,background,name=server"
	inside OK "client,addr=$INNER,port=$PORT,count=3,validate,name=c"
	expect OK await=inner
	client OK count=2
	expect OK await=server
	pinged name=server 64 2
	DEV=siw_inner
	pinged name=c 64 3 "local=$INNER:*" "peer=$INNER:$PORT"
	pinged name=inner 64 3 "local=$INNER:$PORT"
}
per_iwarp_device 'a ping within a namespace, beside one on the same port' inside_has_its_sockets

run_cases
