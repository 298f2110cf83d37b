#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=verbs. tests/faults shows that its cases catch what they should.

# shellcheck source=suite.sh
. "$(dirname "$0")/suite.sh"

whole_suite() {
	stopwatch loopback 'OK|EIO' test=verbs
	judge verbs ''
	holds "${#PASSED[@]} >= 150"
	jq -es 'map(.case) | sort | [.[:-1], .[1:]] | transpose |
		all(.[0] as $name | .[1] | startswith($name) | not)' "$RESULTS" >/dev/null ||
		fail "one case's name is the start of another's"
	jq -es 'all(.rule | test("^[^ ].*[a-zA-Z]\\.$"))' "$RESULTS" >/dev/null ||
		fail 'a rule is no sentence'
	jq -es 'all(.verdict != "skip" or (.reason | startswith("at the server") | not))' \
		"$RESULTS" >/dev/null || fail "a skip's reason depends on which end was the first"
	if [[ $DRIVER == rxe ]]; then
		pick '@(*.inv_read|cq.moderated*|cq.resize*|map.sg_gaps*)' "${SKIPPED[@]}"
		matches 'the cases skipped' "${SKIPPED[*]}" "${PICKED[*]}"
	fi
	lasted "$MS" 0 150000
}
bounded per_device 'the whole suite' whole_suite

selection() {
	loopback OK test=verbs,case=data.opcode.write
	records 1
	record case=data.opcode.write verdict=pass 'rule=Each operation *'
	log_is_calm
	logged 1 'krping: result verdict=pass test=verbs * passes=1 failures=0 skips=0'
	expect OK clear
	loopback EINVAL test=verbs,case=opcode
	records 0
	read_log
	logged 1 'krping: command error: *"case=opcode" matches no case of test=verbs*data.*'
}
once 'case= selects by prefix' selection

lacking() {
	loopback EOPNOTSUPP test=verbs,case=atomic.sums
	record case=atomic.sums.add verdict=skip errno=EOPNOTSUPP 'reason=*has no atomics'
}
per_iwarp_device 'a missing feature is a skip' lacking

two_commands() {
	ADDR=${ADDR6:-$ADDR}
	serve cq=softirq
	client OK test=verbs,case=completion.fields,cq=workqueue
	expect OK await=server
	record role=server verdict=pass test=verbs case=absent
}
per_device 'a server and a client, in other contexts' two_commands

reason() {
	local -A fault=([rxe]=error.status.short_recv [siw]=notify.solicited.send)

	[[ ${fault[$DRIVER]-} ]] || skip 'needs a driver with a known fault'
	serve "timeout=$((2 * SLOW))"
	client EIO "test=verbs,case=${fault[$DRIVER]}"
	failed "case=${fault[$DRIVER]}" EIO 'reason=at the server: a receive of * bytes *'
	expect EIO await=server
	record role=server verdict=fail 'reason=*1 of 1 cases did not pass*'
}
per_device 'what the server finds fails both ends' reason

# Both ends' steps are there, though only the server saw what was wrong.
evidence() {
	local -A fault=([rxe]=error.status.short_recv [siw]=notify.solicited.send)

	[[ ${fault[$DRIVER]-} ]] || skip 'needs a driver with a known fault'
	loopback OK test=verbs,case=data.opcode.send
	jq -es 'all(has("trace") or has("counters") | not)' "$RESULTS" >/dev/null ||
		fail 'a record that passed has evidence'
	serve "timeout=$((2 * SLOW))"
	client EIO "test=verbs,case=${fault[$DRIVER]}"
	expect EIO await=server
	jq -es 'map(select(.role == "client" and .case and .verdict == "fail"))[0] |
		any(.trace[]; .side == "client" and (.what | startswith("post SEND "))) and
		any(.trace[]; .side == "server" and (.what | startswith("completion RECV "))) and
		all(.trace[]; .ago_ns < 60e9)' "$RESULTS" >/dev/null || fail "$(<"$RESULTS")"
	compgen -G "/sys/class/infiniband/$DEV/ports/1/hw_counters/*" >/dev/null || return 0
	jq -es 'any(.counters // {} | length > 0 and all(. > 0))' "$RESULTS" >/dev/null ||
		fail 'no counter has moved'
}
per_device 'a failure has the trace of both ends, and the counters' evidence

tracepoints() {
	local tracing=$TMP/tracing event

	mkdir -p "$tracing"
	mount -t tracefs nodev "$tracing" || skip 'the kernel has no tracefs'
	mkdir "$tracing/instances/krping"
	echo 1 >"$tracing/instances/krping/events/krping/enable"
	echo "loopback,addr=$ADDR,port=$PORT,test=verbs,case=error.flush.late" >"$COMMANDS"
	cat "$tracing/instances/krping/trace" >"$TMP/trace"
	rmdir "$tracing/instances/krping"
	umount "$tracing"
	for event in 'post: post ' 'completion: completion ' 'cm_event: CM event ' 'modify_qp: modify '
	do
		grep -q " krping_$event" "$TMP/trace" || fail "ftrace shows no krping_$event"
	done
}
once 'ftrace shows posts, completions and events' tracepoints

bounded per_device 'stopped midway' stop_midway verbs loopback

run_cases
