#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317,SC2119 # run_cases calls the cases; serve needs no options
#
# The module's parameters, unloading it, and devices that vanish under a run.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

memory_cap() {
	reload max_memory_mb=8
	loopback ENOMEM size=8M,count=1,name=large
	failed name=large ENOMEM 'reason=*max_memory_mb*'
	# These add up to more than the cap, so each must give its share back.
	for _ in 1 2 3 4; do
		loopback OK size=1M,count=1
	done
	records 5
}
once 'max_memory_mb caps the buffers' memory_cap

record_cap() {
	local i

	reload max_results=3
	for i in {1..5}; do
		loopback OK "count=1,name=run$i"
	done
	records 3
	matches 'the records' "${RECORDS[*]}" '*"run3"*"run4"*"run5"*'
}
once 'max_results keeps the newest' record_cap

debug_logs_more() {
	local quiet

	needs_guest
	loopback OK count=1
	read_log
	quiet=${#LOG[@]}
	reload debug=1
	mark_log
	loopback OK count=1
	log_is_calm
	holds "${#LOG[@]} > $quiet"
}
once 'debug logs more, and nothing alarming' debug_logs_more

unload_with_runs() {
	needs_guest
	defer load_module
	old_server 64 silent:write
	client OK background,timeout=1h
	peer_says silent
	expect OK "server,port=$((PORT + 1)),background"
	loopback OK background
	await_traffic
	start_clock
	rmmod rdma_krping || fail 'rmmod failed'
	took 0 3000
	[[ ! -e $COMMANDS && ! -e $RESULTS ]] || fail 'the /proc files are still there'
	read_log
	logged 3 'krping: result verdict=stopped *'
	load_module
	loopback OK "port=$((PORT + 1)),count=1"
	pinged role=client 64 1
}
bounded per_device 'rmmod stops background runs' unload_with_runs

# Either is safe: the unload is refused, or the run is stopped for it.
unload_with_writer() {
	needs_guest
	defer load_module
	start_writer "loopback,addr=$ADDR"
	await_traffic
	start_clock
	if rmmod rdma_krping 2>"$TMP/error"; then
		writer_gets ECANCELED
		load_module
	else
		matches rmmod "$(<"$TMP/error")" '*in use*'
		expect OK stop=all
		writer_gets ECANCELED
	fi
	took 0 5000
}
bounded once 'rmmod under a blocked writer' unload_with_writer

device_works() {
	send "loopback,addr=$ADDR,count=1"
	[[ $VERDICT == OK ]]
}

restore_link() {
	[[ -e /sys/class/infiniband/$DEV ]] || rdma link add "$DEV" type "$DRIVER" netdev "$NETDEV"
	within 10 device_works
}

delete_link() {
	defer restore_link
	start_clock
	rdma link delete "$DEV" || fail "cannot delete $DEV"
	took 0 4000
}

removal_mid_run() {
	needs_guest
	serve
	start_writer "client,addr=$ADDR,port=$PORT,size=64k,timeout=1h"
	await_traffic
	delete_link
	writer_gets ENODEV
	expect ENODEV await=server
	failed role=client ENODEV "reason=*$DEV*"
	failed role=server ENODEV "reason=*$DEV*"
}
bounded per_device 'rdma link delete in mid-run' removal_mid_run

removal_while_waiting() {
	needs_guest
	serve
	expect OK "server,port=$((PORT + 1)),background,name=wildcard"
	delete_link
	expect ENODEV await=server
	failed name=server ENODEV "reason=*$DEV*"

	restore_link || fail "$DEV did not come back"
	client OK "port=$((PORT + 1)),count=2"
	expect OK await=wildcard
	pinged name=wildcard 64 2
}
bounded per_device 'rdma link delete ends a listener, but not one on all addresses' \
	removal_while_waiting

run_cases
