#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# Whom a server serves.

# shellcheck source=far.sh
. "$(dirname "$0")/far.sh"

# comes_from VERDICT SOURCE
comes_from() {
	clear_records
	from_far "$1" "client,addr=$NEAR,port=$PORT,src=$2,count=1"
	[[ $1 == OK ]] || record role=client "reason=*$2*allow=*"
}

# with_server OPTIONS STRANGER'S-VERDICT NEIGHBOUR'S-VERDICT
with_server() {
	expect OK "server,port=$PORT,clients=0,background,name=s,$1"
	comes_from "$2" "$STRANGER"
	comes_from "$3" "$FAR"
	expect OK stop=s
}

subnets() {
	far_host
	with_server '' ECONNREFUSED OK
	with_server addr=0.0.0.0 ECONNREFUSED OK
	with_server dev=siw_near ECONNREFUSED OK
	with_server "addr=$NEAR" OK OK
	with_server allow=all OK OK
	with_server "addr=$NEAR,allow=2001:db8::/32+203.0.113.0/24" OK ECONNREFUSED
}
once 'a server serves its RDMA subnets, or those in allow=' subnets

refusal_costs_no_turn() {
	serve allow=203.0.113.0/24+"$ADDR6"
	client ECONNREFUSED count=1
	failed role=client ECONNREFUSED "reason=*$ADDR*allow=*"
	logged 1 'krping: server failed to take a client: *allow=*'
	records 1
	is_live '* listen' || fail 'the server has ended'
	expect OK stop=server
	serve "allow=$ADDR"
	client OK count=1
	expect OK await=server
}
per_device 'a refused client is told the option, and the server goes on' refusal_costs_no_turn

peer_program() {
	far_host
	mw_peer 0.0.0.0 "$@"
	from_far "${STRANGERS_VERDICT-ECONNREFUSED}" \
		"client,addr=$NEAR,port=$PORT,src=$STRANGER,test=mw,case=type1.inside"
	from_far EOPNOTSUPP "client,addr=$NEAR,port=$PORT,test=mw,case=type1.inside"
}
once 'krping-mw-peer serves its RDMA subnets' peer_program

peer_program_allows() {
	STRANGERS_VERDICT=EOPNOTSUPP peer_program --allow all
}
once 'krping-mw-peer serves those in --allow' peer_program_allows

# group_is_refused SERVER-OPTIONS
group_is_refused() {
	serve "$1"
	client ECONNREFUSED test=send_bw,mcast=239.1.2.3,reverse,count=1
	failed role=client ECONNREFUSED 'reason=*give it mcast=239.1.2.3'
	expect ECONNREFUSED await=server
}
per_ud_device 'a server joins no group unasked' group_is_refused ''
per_ud_device 'a server joins no other group than its own' group_is_refused mcast=239.1.2.4

run_cases
