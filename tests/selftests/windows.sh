#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=mw, kernel to kernel and against krping-mw-peer. The suite's cases that fail
# must be exactly those in known-faults: one that passes there has lost its teeth.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

MW_PEER=$BIN/krping-mw-peer
[[ -x $MW_PEER ]] || MW_PEER=$HERE/../../krping-mw-peer

needs_peer() {
	[[ -x $MW_PEER ]] && return
	[[ ${KRPING_GUEST-} != 1 ]] || fail "run 'make tools' first"
	skip "run 'make tools' first"
}

# mw_peer ADDRESS [ARG...]
mw_peer() {
	needs_peer
	start_peer "$MW_PEER" --port "$PORT" --addr "$@"
	peer_says 'listening *'
}

peer_exits() {
	reap "$PEER"
	matches "the peer's status" "$STATUS" "$1"
}

# known_cases KINDS: sets KNOWN to the patterns of this driver's faults in those kinds.
known_cases() {
	local driver release name

	KNOWN=()
	while IFS='|' read -r driver release name _; do
		# shellcheck disable=SC2053 # the columns are patterns
		[[ "$DRIVER " == $driver && " $RELEASE " == $release &&
			$name == " mw: $1"* ]] || continue
		name=${name# mw: }
		KNOWN+=("${name% }")
	done <"$HERE/known-faults"
}

# Sets PASSED, FAILED and SKIPPED to the names of the cases, each of which has one record.
read_cases() {
	local lines

	jq -rs --arg dev "$DEV" '
		if any(.test != "mw" or .role != "client" or .device != $dev or .case == null or
		       .rule == null or (.case as $c | .options | contains("case=" + $c) | not))
		then error("a record lacks a field")
		elif (map(.case) | unique | length) != length then error("a case has two records")
		else ("pass", "fail", "skip") as $v | map(select(.verdict == $v).case) | join(" ")
		end' "$RESULTS" >"$TMP/cases" || fail 'the records are wrong'
	mapfile -t lines <"$TMP/cases"
	read -ra PASSED <<<"${lines[0]}"
	read -ra FAILED <<<"${lines[1]}"
	read -ra SKIPPED <<<"${lines[2]}"
}

# timed COMMAND...: sets MS, to be checked last so that a slow host hides no verdict.
timed() {
	local start=${EPOCHREALTIME/./}

	"$@"
	MS=$(((${EPOCHREALTIME/./} - start) / 1000))
}

# judge KINDS: the run that has just ended was the whole suite, for those kinds.
judge() {
	local pattern known verdict=pass

	known_cases "$1"
	read_cases
	printf -v known '%s|' "${KNOWN[@]}"
	! pick "@($known)" "${PASSED[@]}" "${SKIPPED[@]}" ||
		fail "known faults were not found: ${PICKED[*]}"
	pick "@($known)" "${FAILED[@]}"
	[[ ${PICKED[*]} == "${FAILED[*]}" ]] ||
		fail "unknown faults: $(printf '%s\n' "${PICKED[@]}" "${FAILED[@]}" | sort | uniq -u)"
	for pattern in "${KNOWN[@]}"; do
		pick "$pattern" "${FAILED[@]}" || fail "known-faults names no case with $pattern"
	done
	holds "${#PASSED[@]} >= 30"
	if [[ $DRIVER == rxe ]]; then
		matches 'the cases skipped' "${SKIPPED[*]}" ''
	elif [[ $DRIVER == siw ]]; then
		pick '@(*.atomic|*.key.remote_inv.read)' "${SKIPPED[@]}"
		matches 'the cases skipped' "${#SKIPPED[@]}" "${#PICKED[@]}"
	fi

	((${#FAILED[@]} == 0)) || verdict=fail
	matches 'the write' "$verdict $VERDICT" 'pass OK|fail EIO'
	read_log
	logged 1 "krping: result verdict=$verdict test=mw * passes=${#PASSED[@]} failures=${#FAILED[@]} skips=${#SKIPPED[@]}*"
	logged "${#FAILED[@]}" "krping: mw $1*.* failed: ?*"
}

fast_registration() {
	timed loopback 'OK|EIO' test=mw
	judge fastreg
	holds "$MS < 30000"
}
per_device 'fast registration' fast_registration

real_windows() {
	mw_peer "$ADDR" --once
	timed client 'OK|EIO|EOPNOTSUPP' test=mw
	peer_exits 0
	if [[ $VERDICT == EOPNOTSUPP || $DRIVER == siw ]]; then
		matches 'the write' "$DRIVER $VERDICT" '!(rxe) EOPNOTSUPP'
		read_log
		logged 1 'krping: result verdict=skip test=mw * passes=0 failures=0 *memory windows*'
		return
	fi
	judge type
	pick 'type1.*' "${PASSED[@]}" || fail 'no case of type 1 passed'
	pick 'type2.*' "${PASSED[@]}" || fail 'no case of type 2 passed'
	holds "$MS < 30000"
}
per_device 'real windows, or a skip without them' real_windows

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

has_a_record() {
	read_records && ((${#RECORDS[@]}))
}

# stop_midway VERB
stop_midway() {
	expect OK "$1,addr=$ADDR,port=$PORT,test=mw,background,name=c"
	within 15 has_a_record || fail 'no case ended'
	start_clock
	expect OK stop=c
	took 0 3000
	expect ECANCELED await=c
	record verdict=stopped errno=ECANCELED case=absent
}
per_device 'stopped midway' stop_midway loopback

peer_goes_on() {
	uses_rxe
	mw_peer "$ADDR"
	client EOPNOTSUPP count=1
	record test=ping verdict=skip 'reason=*only test=mw*'
	expect OK clear
	stop_midway client
	client OK test=mw,case=type2.inside.pages.write,wait=5
	peer_says '*: passed'

	expect OK clear
	client OK test=mw,case=type2,background,name=c
	within 15 has_a_record || fail 'no case ended'
	kill -TERM "$PEER"
	expect ECANCELED await=c
	peer_exits 0
}
once 'the peer serves client after client, until a signal' peer_goes_on

peer_usage() {
	needs_peer
	matches --help "$("$MW_PEER" --help)" 'Usage: *--addr*--port*--once*'
	"$MW_PEER" --port 65536 2>/dev/null
	matches 'the status for a bad port' $? 2
}
once "the peer's usage" peer_usage

run_cases
