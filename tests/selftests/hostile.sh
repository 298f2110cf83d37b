#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# A peer that speaks our own protocol, and breaks it at each step: see hostile/.
# KRPING_HOSTILE=N:K tries part K of N of the trials, counted from 0; 1:0 is all.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

CASE_LIMIT=$((280 * SLOW))
PARTS=16

# start_hostile ROLE [OPTION...]: each case, device and kernel takes another part.
start_hostile() {
	local minor=${RELEASE#*.}

	minor=${minor%%[^0-9]*}
	start_peer "$BIN/hostile_peer" -s "${KRPING_HOSTILE:-$PARTS:$(((number + minor) % PARTS))}" \
		"${@:2}" "$1" "$ADDR" "$PORT"
}

has_begun() {
	peer_said begun || has_exited "$PEER"
}

hostile_is_content() {
	within 280 has_exited "$PEER"
	reap "$PEER"
	((STATUS == 0)) || fail "$(<"$TMP/peer")"
}

start_servers() {
	serve clients=0,timeout=20
	expect OK "server,addr=$ADDR,port=$((PORT + 1)),background,name=hasty,clients=0,timeout=2"
}

# only_listening SERVERS
only_listening() {
	read_live && pick '* listen' "${LIVE[@]}" && ((${#PICKED[@]} == $1 && ${#LIVE[@]} == $1))
}

# Sets HELD to the module's threads, verbs objects and memory. It tells how much memory
# is in use when it refuses more.
read_held() {
	local cap file=/sys/module/rdma_krping/parameters/max_memory_mb

	read -r cap <"$file"
	echo 1 >"$file"
	send "client,addr=$ADDR,txdepth=16000"
	echo "$cap" >"$file"
	matches 'a client with too little memory' "$VERDICT" ENOMEM
	[[ $(tail -n 1 "$RESULTS") =~ [0-9]+\ KiB\ in\ use ]] || fail 'no memory is named'
	HELD="${BASH_REMATCH[0]} $(resources || true)"
}

holds_as_before() {
	only_listening 2 && read_held && [[ $HELD == "$1" ]]
}

# besiege OPTION...: the servers must still serve a client, and keep nothing afterwards.
besiege() {
	local before

	start_servers
	read_held
	before=$HELD
	start_hostile client "$@"
	within 280 has_begun || fail 'the hostile peer does not begin'
	client OK count=3,validate,timeout=20,wait=150
	hostile_is_content
	within 15 holds_as_before "$before" || fail "before: $before"$'\n'"after: $HELD ${LIVE[*]}"
	expect OK stop=all
}
per_device 'hostile clients are refused, and leave nothing behind' besiege

hostile_servers() {
	start_hostile server
	hostile_is_content
}
per_device 'hostile servers are refused' hostile_servers

has_passed() {
	grep "\"name\":\"$1\"" "$RESULTS" | grep -q '"verdict":"pass"'
}

# Hanging up at once could lose the pass, and the client would think its server vanished.
stop_awaits_the_pass() {
	serve clients=0,timeout=20
	expect OK "server,addr=$ADDR,port=$((PORT + 1)),background,name=slow,clients=0,timeout=1h"
	start_hostile client -s 1:0 -o 'ping/verdict/no acknowledgment'
	within 60 has_passed slow || fail "the server has not passed: $(<"$TMP/peer")"
	start_clock
	expect OK stop=slow
	took 450 2000
	hostile_is_content
	expect OK stop=all
}
bounded per_device 'a stop leaves time for a pass to reach the peer' stop_awaits_the_pass

# The limit is 64 in 5 s. After a reload no such period has begun.
log_is_limited() {
	local ms periods

	reload debug=0
	start_servers
	start_hostile client -s 1:0 -o 'ping/first connection/version 0' -n 150
	hostile_is_content
	matches 'the records' "$(grep -c '"errno":"EPROTO"' "$RESULTS")" 150
	peer_says '150 trials in * ms*'
	read -r _ _ _ ms _ <<<"${PICKED[0]}"
	periods=$((ms / 5000 + 1))
	read_log
	pick '* failed: *' "${LOG[@]}"
	holds "${#PICKED[@]} >= 64 && ${#PICKED[@]} <= 64 * $periods"
	((64 * periods < 150)) || skip 'the clients came too slowly to meet the limit'
	expect OK stop=all
}
bounded once 'a flood of failures is rate-limited in the log, and whole in the records' \
	log_is_limited

# crowd CALLERS TAKEN: they connect and never speak. Each costs two threads and little memory.
crowd() {
	serve clients=0,timeout=1h
	start_hostile client -c "$1"
	within 280 peer_said '* were taken, *'
	peer_says "$2 were taken, and $(($1 - $2)) told that it is busy"
	read_held
	holds "${HELD%% *} <= 64 * $2"
	holds "$(grep -c '^thread ' <<<"$HELD") <= 2 * $2 + 2"
}

disperse() {
	kill -KILL "$PEER"
	reap "$PEER"
	within 100 only_listening 1 || fail "left: ${#LIVE[@]} lines"
	client OK count=3,validate
	expect OK stop=all
}

some_are_silent() {
	crowd 20 20
	client OK count=3,validate
	read_live
	holds "${#LIVE[@]} > 20"
	disperse
}
per_device 'a client is served among silent ones' some_are_silent

all_are_silent() {
	[[ ${KRPING_HOSTILE-} == 1:0 ]] || skip 'slow; runs with KRPING_HOSTILE=1:0'
	crowd 1030 1024
	client ECONNREFUSED count=3,name=late
	record name=late 'reason=*busy*'
	disperse
}
once 'a server takes no more than 1,024 silent clients' all_are_silent

# mw_peer_drops STEP
mw_peer_drops() {
	local out

	mw_peer "$ADDR" --timeout "$SLOW"
	start_clock
	out=$("$BIN/hostile_peer" -f -o "$1" client "$ADDR" "$PORT" 2>&1) || fail "not dropped: $out"
	took $((1000 * SLOW)) 10000
	peer_says '*: @(timed out waiting for|the client has been silent)*'
	client 'OK|EOPNOTSUPP' test=mw,case=type2.inside.pages.write,wait=5
	has_exited "$PEER" && fail 'krping-mw-peer has exited'
	kill "$PEER"
	reap "$PEER"
}
paced once 'krping-mw-peer drops a client that never speaks' mw_peer_drops hello
paced once 'krping-mw-peer drops a client that falls silent' mw_peer_drops offer

run_cases
