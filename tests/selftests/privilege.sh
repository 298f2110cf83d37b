#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# Who may start a run, and how much memory a peer can reach.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=-all "$@"
}

cannot_open() {
	needs_tool setpriv
	echo "loopback,addr=$ADDR,count=1" | as_nobody tee "$COMMANDS" 2>"$TMP/error" >/dev/null
	read_verdict "$TMP/error"
	matches "writing $COMMANDS" "$VERDICT" EACCES
	as_nobody cat "$RESULTS" 2>"$TMP/error"
	read_verdict "$TMP/error"
	matches "reading $RESULTS" "$VERDICT" EACCES
	records 0
}
once 'a user can neither write commands nor read records' cannot_open

inherited_descriptor() {
	local command

	needs_tool setpriv
	loopback OK count=1
	serve
	for command in "loopback,addr=$ADDR,count=1" stop=all clear; do
		as_nobody echo "$command" 2>"$TMP/error" >"$COMMANDS"
		read_verdict "$TMP/error"
		matches "$command" "$VERDICT" EPERM
	done
	records 1
	matches "$COMMANDS, read by a user" "$(as_nobody cat "$COMMANDS")" '+([0-9]) listen'
	expect OK stop=server
}
once "a user cannot write through root's descriptor" inherited_descriptor

# out_of_reach FAULT OPTIONS: the first ping shows that honest access works.
out_of_reach() {
	old_server 100 "$1" 1
	client 'EIO|ECONNRESET' "size=100,count=3,validate,$2"
	failed role=client "$VERDICT" iters=1
	peer_says 'ended after *'
	if [[ $1 != write-* ]]; then
		peer_counted 1 'read refused: *'
		peer_counted 1 'payload *'
	fi
	peer_counted 0 '* addr=[89a-f]*'
	peer_counted '[3-9]' '* addr=[0-7]*'
}
for mode in reg mr dma mw; do
	per_device "mem_mode=$mode: no READ past the end" out_of_reach read-past "mem_mode=$mode"
	per_device "mem_mode=$mode: no WRITE past the end" out_of_reach write-past "mem_mode=$mode"
done
for mode in reg mw; do
	per_device "mem_mode=$mode: no READ before the start" out_of_reach read-before "mem_mode=$mode"
	per_device "mem_mode=$mode: no READ with an old key" out_of_reach old-key "mem_mode=$mode"
done

# keys_in_use MODE COUNT: how many different keys four pings advertise for the source.
keys_in_use() {
	local line
	local -A keys=()

	old_server 100
	client OK "size=100,count=4,mem_mode=$1"
	peer_counted 4 'source *'
	for line in "${PICKED[@]}"; do
		keys[${line#* rkey=}]=1
	done
	matches 'the number of keys' "${#keys[@]}" "$2"
}
once 'mem_mode=reg changes its key for every ping' keys_in_use reg 4
once 'mem_mode=mw changes its key for every ping' keys_in_use mw 4
once 'mem_mode=mr keeps its key' keys_in_use mr 1

# The RDMA core logs each protection domain that is given the global key.
count_global_keys() {
	read_log
	pick '*enabling unsafe global rkey*' "${KERNEL_LOG[@]}"
	GLOBAL_KEYS=${#PICKED[@]}
	mark_log
}

global_key_is_off() {
	[[ $(</sys/module/rdma_krping/parameters/allow_global_rkey) == [N0] ]] ||
		{ needs_guest; fail 'allow_global_rkey is on by default'; }
	loopback OK count=1,mem_mode=dma
	count_global_keys
	matches 'global keys' "$GLOBAL_KEYS" 0
}
per_device 'mem_mode=dma alone makes no global key' global_key_is_off

global_key_on_request() {
	reload allow_global_rkey=1
	old_server 100 read-past 1
	client OK size=100,count=3,validate,mem_mode=dma
	peer_counted 3 'payload * matches'
	count_global_keys
	holds "$GLOBAL_KEYS > 0"

	clear_records
	PORT=$((PORT + 1))
	out_of_reach read-past mem_mode=mr
	count_global_keys
	matches 'global keys for mem_mode=mr' "$GLOBAL_KEYS" 0
}
per_device 'allow_global_rkey gives the key to mem_mode=dma only' global_key_on_request

client_cannot_ask_for_global_key() {
	local options counts=()

	reload allow_global_rkey=1
	for options in '' mem_mode=dma; do
		serve "$options"
		client OK count=2,validate,mem_mode=dma
		expect OK await=server
		count_global_keys
		counts+=("$GLOBAL_KEYS")
	done
	holds "${counts[0]} > 0 && ${counts[0]} < ${counts[1]}"
}
per_device "a client's mem_mode=dma does not open the server's memory" \
	client_cannot_ask_for_global_key

run_cases
