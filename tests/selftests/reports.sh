#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# What a run tells: the two /proc files and the kernel log.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

file_modes() {
	matches 'modes and owners' "$(stat -c %a:%u "$COMMANDS" "$RESULTS")" $'644:0\n400:0'
}
once 'file modes' file_modes

listener_is_shown() {
	serve
	read_live
	matches "$COMMANDS" "${LIVE[*]}" '+([0-9]) listen'
	records 0
	expect OK stop=server
}
per_device 'a listener is shown' listener_is_shown

# A peer that falls silent after three pings holds the counters still.
server_counters() {
	serve
	old_client 100 9 silent:source 3
	peer_says silent
	await_live "+([0-9])-$DEV 96 6 96 6 300 3 300 3"
	expect OK stop=server
}
per_device "a server's counters are exact" server_counters

client_counters() {
	old_server 100 silent:read 3
	client OK size=100,background,name=c
	peer_says silent
	await_live "+([0-9])-$DEV 112 7 96 6 0 0 0 0"
	expect OK stop=c
}
per_device "a client's counters are exact" client_counters

live_differs_from() {
	read_live
	[[ ${LIVE[*]} != "$1" ]]
}

counters_move() {
	loopback OK background,name=a
	await_traffic
	matches 'the number of lines' "${#LIVE[@]}" 2
	within 5 live_differs_from "${LIVE[*]}" || fail "stuck at ${LIVE[*]}"
	expect OK stop=a
}
per_device 'a loopback run shows two lines that move' counters_move

record_fields() {
	local before=$EPOCHSECONDS end ns near

	serve
	client OK size=1000,count=20,name=client
	expect OK await=server
	records 2
	record name=client "peer=$ADDR:$PORT" "local=$ADDR:+([0-9])"
	field local
	near=$VALUE
	record name=server "local=$ADDR:$PORT" "peer=${near%:*}:+([0-9])"
	for end in client server; do
		pinged "name=$end" 1000 20 "role=$end" schema=1 "kernel=$RELEASE" \
			"transport=$TRANSPORT*" 'driver=!(absent|)' 'firmware=!(absent)' \
			"options=*$end*" errno=absent reason=absent wc_status=absent case=absent
		[[ $DRIVER != @(rxe|siw) ]] || has "driver=$DRIVER"
		field time
		holds "$VALUE >= $before - 1 && $VALUE <= $EPOCHSECONDS + 1"
		field elapsed_ns
		ns=$VALUE
		holds "$ns > 0 && $ns < ($EPOCHSECONDS + 1 - $before) * 10 ** 9"
		field bytes_per_s
		holds "($VALUE - 20000 * 10 ** 9 / $ns) ** 2 <= 1"
		field msgs_per_s
		holds "($VALUE - 20 * 10 ** 9 / $ns) ** 2 <= 1"
	done
}
per_device "both ends' records hold every field" record_fields

options_repeat_the_run() {
	local options

	loopback OK "port=$PORT,size=333,count=4,validate,mem_mode=mw,server_inv,tos=32,name=a b"
	record role=client 'options=*txdepth=[1-9]*'
	field options
	options=$VALUE
	clear_records
	expect OK "$options"
	pinged role=client 333 4
	field options
	[[ $VALUE == "$options" ]] || fail "'$options' became '$VALUE'"
}
once 'options repeats the run' options_repeat_the_run

order_and_clear() {
	local first seq

	loopback OK count=1,name=a
	loopback OK count=1,name=b
	records 2
	first=${RECORDS[*]}
	records 2
	[[ ${RECORDS[*]} == "$first" ]] || fail 'a second read differs'
	[[ $(dd if="$RESULTS" bs=7 status=none) == "${RECORDS[0]}"$'\n'"${RECORDS[1]}" ]] ||
		fail 'small reads differ'
	RECORD=${RECORDS[0]}
	has name=a
	field seq
	seq=$VALUE RECORD=${RECORDS[1]}
	has name=b "seq=$((seq + 1))"
	expect OK clear
	records 0
	loopback OK count=1
	record role=client name=absent "seq=$((seq + 2))"
}
once 'records stay, oldest first, until clear' order_and_clear

awkward_names() {
	local name names=('q"uo\te' '%s%n {"a":1}' 'Grüße 日本' "$(printf %064d 0)" MiXed-Case)

	for name in "${names[@]}"; do
		loopback OK "count=1,background,name=$name"
		expect OK "await=$name"
	done
	name=$(jq -r .name "$RESULTS")
	[[ $name == "$(printf '%s\n' "${names[@]}")" ]] || fail "got $name"
}
once 'awkward names come back as typed' awkward_names

result_lines() {
	local role pair

	serve
	client OK size=100,count=3
	expect OK await=server
	log_is_calm
	for role in client server; do
		logged 1 "krping: result verdict=pass test=ping role=$role *"
		for pair in "device=$DEV" size=100 iters=3 bytes=300; do
			matches "$role's line" "${PICKED[0]} " "* $pair *"
		done
	done
	logged 0 '*ping data*'
	matches 'the last line' "${LOG[-1]}" 'krping: result *'
}
once 'each end logs one result line' result_lines

verbose_payloads() {
	local who

	serve verbose
	client OK size=32,count=30,verbose
	expect OK await=server
	log_is_calm
	for who in '' 'server '; do
		logged 30 "krping: ${who}ping data (64B max): |rdma-ping-*|"
		logged 1 "krping: ${who}ping data (64B max): |rdma-ping-0: ABCDEFGHIJKLMNOPQR|"
		logged 1 "krping: ${who}ping data (64B max): |rdma-ping-1: BCDEFGHIJKLMNOPQRS|"
	done
	matches 'dmesg | tail -20' "$(dmesg | tail -20)" '*krping: ping data (64B max): \|rdma-ping-29: *'
}
once 'verbose logs every payload' verbose_payloads

verbose_is_local() {
	serve
	client OK size=4k,count=1,verbose
	expect OK await=server
	read_log
	logged 0 '*server ping data*'
	logged 1 'krping: ping data (64B max): |rdma-ping-0: A*|'
	# The 64th byte of the first payload is an "s".
	matches 'the end of the line' "${PICKED[0]}" '*pqrs\|'
}
once "verbose is each end's own, and shows 64 bytes" verbose_is_local

failure_lines() {
	expect ETIMEDOUT "server,addr=$ADDR,port=$PORT,wait=50ms"
	failed role=server ETIMEDOUT
	field reason
	logged 1 "* failed: $VALUE"
	matches 'the last line' "${LOG[-1]}" 'krping: result verdict=fail test=ping role=server *ETIMEDOUT*'
}
once 'a failure logs its reason, then its result' failure_lines

name_raises_no_alarm() {
	loopback OK 'count=1,name=no error and none FAILED'
	pinged role=client 64 1
	log_is_calm
}
once 'a name cannot make a pass look like a failure' name_raises_no_alarm

runs_have_ids() {
	local first

	loopback OK count=1,size=1:2,seed=1,name=same
	loopback OK count=1,size=3,seed=1,name=same
	record size=1 'run=[1-9]*([0-9])'
	first=$VALUE
	record size=2 "run=$first"
	record size=3 "run=$((first + 1))"
}
once 'the records of a run share its id' runs_have_ids

# followed FD PATTERN...: these are the lines that it has to read.
followed() {
	local lines pattern index=0

	mapfile -t lines <&"$1"
	matches "the number of lines in '${lines[*]}'" "${#lines[@]}" $(($# - 1))
	for pattern in "${@:2}"; do
		matches "line $index" "${lines[index++]}" "$pattern"
	done
}

follower_gets_its_own() {
	local fd

	exec {fd}<>"$COMMANDS"
	echo follow >&"$fd"
	loopback OK count=1,name=other
	echo "loopback,addr=$ADDR,count=1,name=own" >&"$fd"
	echo valdate 2>/dev/null 1>&"$fd"
	clear_records
	followed "$fd" '{*"name":"own"*}' 'krping: command error: *'

	loopback OK count=1,size=1:2:3,background,name=b
	expect OK await=b
	echo await=b >&"$fd"
	followed "$fd" 'await +([0-9])' '{*"size":1,*}' '{*"size":2,*}' '{*"size":3,*}'
	exec {fd}<>"$COMMANDS"
	clear_records
	echo follow >&"$fd"
	echo stop=b >&"$fd"
	followed "$fd" 'await +([0-9])' 'dropped 3'
}
once 'a follower gets the records of its own runs, and hears of those that are gone' \
	follower_gets_its_own

run_cases
