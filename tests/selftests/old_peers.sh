#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# A peer that damages data, breaks the protocol, dies or falls silent.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# server_damages FAULT REASON [OPTIONS]: in the third ping.
server_damages() {
	old_server 5000 "$1" 2
	client EBADMSG "size=5000,count=5,validate,${3-}"
	failed role=client EBADMSG iters=2 "reason=$2"
}

# The last flip must be in the reason: iteration, offset and both values.
names_the_flip() {
	local good bad

	peer_says 'flipped *'
	read -r _ good _ bad <<<"${PICKED[0]}"
	has "reason=*[^0-9]2[^0-9]*" "reason=*[^0-9]$1?([^0-9]*)" "reason=*0x$good*" "reason=*0x$bad*"
}

server_flips() {
	server_damages "flip:$1" '*'
	names_the_flip "$1"
}
once 'a flipped first byte' server_flips 0
per_device 'a flipped byte on the second page' server_flips 4321
once 'a flipped last byte' server_flips 4999
per_device 'a sink left unwritten' server_damages no-write '*offset 0*'
per_device 'a sink left unwritten, mem_mode=mr' server_damages no-write '*offset 0*' mem_mode=mr
per_device 'a last byte left unwritten' server_damages short-write '*offset 4999*'
per_device "the previous ping's data" server_damages stale '*offset 10*'

client_flips() {
	serve validate
	old_client 5000 5 flip:4321 2
	expect EBADMSG await=server
	failed role=server EBADMSG iters=2
	names_the_flip 4321
}
per_device "a server with validate checks an old client's payload" client_flips

# client_misbehaves FAULT VERDICT [KEY=PATTERN...]: in the second ping.
client_misbehaves() {
	serve
	old_client 100 5 "$1" 1
	expect "$2" await=server
	failed role=server "$VERDICT" iters=1 "${@:3}"
	peer_counted 0 'echo 1 *'
}
per_device 'a short advertisement' client_misbehaves message:8 EPROTO
per_device 'a long advertisement' client_misbehaves message:32 'EPROTO|EIO'
once 'a source of no bytes' client_misbehaves source:0 EPROTO
once 'a source of 4 GiB' client_misbehaves source:0xffffffff EPROTO
once 'a sink smaller than the source' client_misbehaves sink:99 EPROTO

# iWARP answers a bad READ by closing the connection, with no status to report.
bad_key() {
	if [[ $TRANSPORT == iwarp ]]; then
		client_misbehaves bad-key 'EIO|ECONNRESET'
	else
		client_misbehaves bad-key EIO 'reason=*READ*remote access*' \
			'wc_status=!(absent)' 'vendor_err=!(absent)'
	fi
}
per_device 'a key that was never registered' bad_key

# server_stops HOW STEP PING VERDICT
server_stops() {
	local options=timeout=30 least=0

	[[ $1 == die ]] || options=timeout=$((500 * SLOW))ms least=$((450 * SLOW))
	old_server 100 "$1:$2" "$3"
	start_clock
	client "$4" "size=100,count=5,$options"
	took "$least" 3000
	peer_says '@(dying|silent)'
	failed role=client "$VERDICT"
	[[ $2 == accept ]] || has "iters=$3"
}

# client_stops HOW STEP PING VERDICT
client_stops() {
	local options=timeout=30

	[[ $1 == die ]] || options=timeout=$((500 * SLOW))ms
	serve "$options"
	old_client 100 5 "$1:$2" "$3"
	peer_says '@(dying|silent)'
	start_clock
	expect "$4" await=server
	took 0 2500
	failed role=server "$VERDICT"
	(($3 == 0)) || has "iters=$3"
}

bounded per_device 'a server dies before it accepts' \
	server_stops die accept 0 'ECONNREFUSED|ECONNRESET'
paced per_device 'a server never accepts' server_stops silent accept 0 ETIMEDOUT
for step in read go write 'done'; do
	bounded per_device "a server dies before '$step'" server_stops die "$step" 1 ECONNRESET
	paced per_device "a server falls silent before '$step'" \
		server_stops silent "$step" 1 ETIMEDOUT
done
bounded per_device 'a client dies before its first ping' client_stops die source 0 ECONNRESET
bounded per_device 'a client dies in mid-ping' client_stops die sink 1 ECONNRESET
paced per_device 'a client never speaks' client_stops silent source 0 ETIMEDOUT
paced per_device 'a client falls silent in mid-ping' client_stops silent sink 1 ETIMEDOUT
paced per_device 'a client falls silent between pings' client_stops silent source 1 ETIMEDOUT

client_leaves_between_pings() {
	serve
	old_client 100 5 die:source 2
	expect OK await=server
	pinged role=server 100 2
}
per_device 'a client that leaves between pings has finished well' client_leaves_between_pings

server_rejects() {
	old_server 100 reject
	client ECONNREFUSED count=1
	failed role=client ECONNREFUSED "reason=*$ADDR*"
}
per_device 'a server rejects' server_rejects

run_cases
