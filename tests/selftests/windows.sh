#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=mw, kernel to kernel and against krping-mw-peer.

# shellcheck source=suite.sh
. "$(dirname "$0")/suite.sh"

peer_exits() {
	reap "$PEER"
	matches "the peer's status" "$STATUS" "$1"
}

judge_windows() {
	judge mw "$1"
	holds "${#PASSED[@]} >= 30"
	if [[ $DRIVER == rxe ]]; then
		matches 'the cases skipped' "${SKIPPED[*]}" ''
	elif [[ $DRIVER == siw ]]; then
		pick '@(*.atomic|*.key.remote_inv.read)' "${SKIPPED[@]}"
		matches 'the cases skipped' "${#SKIPPED[@]}" "${#PICKED[@]}"
	fi
}

fast_registration() {
	stopwatch loopback 'OK|EIO' test=mw
	judge_windows fastreg
	lasted "$MS" 0 30000
}
bounded per_device 'fast registration' fast_registration

real_windows() {
	mw_peer "$ADDR" --once
	stopwatch client 'OK|EIO|EOPNOTSUPP' test=mw
	peer_exits 0
	if [[ $VERDICT == EOPNOTSUPP || $DRIVER == siw ]]; then
		matches 'the write' "$DRIVER $VERDICT" '!(rxe) EOPNOTSUPP'
		read_log
		logged 1 'krping: result verdict=skip test=mw * passes=0 failures=0 *memory windows*'
		return
	fi
	judge_windows type
	pick 'type1.*' "${PASSED[@]}" || fail 'no case of type 1 passed'
	pick 'type2.*' "${PASSED[@]}" || fail 'no case of type 2 passed'
	lasted "$MS" 0 30000
}
bounded per_device 'real windows, or a skip without them' real_windows

selection() {
	loopback OK test=mw,case=fastreg.inside.pages.w
	records 1
	record case=fastreg.inside.pages.write verdict=pass 'rule=A window *'
	log_is_calm
	logged 1 'krping: result verdict=pass test=mw * passes=1 failures=0 skips=0'
	expect OK clear
	loopback EINVAL test=mw,case=inside
	records 0
	read_log
	logged 1 'krping: command error: *"case=inside" matches no case*'
	loopback EOPNOTSUPP test=mw,case=type1.inside.pages.read
	record case=type1.inside.pages.read verdict=skip 'reason=*krping-mw-peer*'
}
once 'case= selects by prefix' selection

uses_rxe() {
	local device

	for device in "${DEVICES[@]}"; do
		use_device "$device"
		[[ $DRIVER != rxe ]] || return 0
	done
	skip 'needs rxe'
}

reason() {
	uses_rxe
	ADDR=${ADDR6:-$ADDR}
	mw_peer "$ADDR"
	client EIO test=mw,case=type2.bounds.past.write
	failed case=type2.bounds.past.write EIO \
		'reason=a write of 1 bytes at +200 in a window of 200*should have been refused, but it succeeded*first at +200*'
	logged 1 'krping: mw type2.bounds.past.write failed: a write of *'
}
once "a failed case says what happened, over IPv6" reason

bounded per_device 'stopped midway' stop_midway mw loopback

peer_goes_on() {
	uses_rxe
	mw_peer "$ADDR"
	client EOPNOTSUPP count=1
	record test=ping verdict=skip 'reason=*only test=mw*'
	expect OK clear
	stop_midway mw client
	client OK test=mw,case=type2.inside.pages.write,wait=5
	peer_says '*: passed'

	expect OK clear
	client OK test=mw,case=type2,background,name=c
	within 15 has_a_record || fail 'no case ended'
	kill -TERM "$PEER"
	expect ECANCELED await=c
	peer_exits 0
}
bounded once 'the peer serves client after client, until a signal' peer_goes_on

peer_usage() {
	needs_mw_peer
	matches --help "$("$MW_PEER" --help)" 'Usage: *--addr*--port*--once*'
	"$MW_PEER" --port 65536 2>/dev/null
	matches 'the status for a bad port' $? 2
}
once "the peer's usage" peer_usage

run_cases
