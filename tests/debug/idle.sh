#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317,SC2034,SC2119 # run_cases calls the cases, and reads CASE_LIMIT
#
# Waiting is neither a hang nor load. tools/vm fails a guest that reports a hung task.

# shellcheck source=../selftests/lib.sh
. "$(dirname "$0")/../selftests/lib.sh"

CASE_LIMIT=4000
WAIT_MINUTES=60

# Linux counts a task in state D as load, and after a while as hung.
none_is_in_state_d() {
	local task stat

	for task in /proc/[0-9]*; do
		read -r stat <"$task/stat" || continue
		[[ $stat != *' ('@(krping_*|write_once)') D '* ]] || fail "uninterruptible: $stat"
	done 2>/dev/null
}

listens_for_an_hour() {
	local minute load

	matches 'the hung-task limit' "$(</proc/sys/kernel/hung_task_timeout_secs)" 60
	serve
	start_writer "server,port=$((PORT + 1)),name=blocking"
	await_live '2 listen'
	# A signal that is not for the run changes how the writer waits.
	for ((minute = 1; minute <= WAIT_MINUTES; minute++)); do
		((minute != WAIT_MINUTES - 5)) || kill -USR1 "$WRITER"
		nap 60
		none_is_in_state_d
		read -r load _ </proc/loadavg
		# One task that counted would bring it to 1, once the boot's share has faded.
		((minute < 5)) || matches "the load average after $minute minutes" "$load" '0.[01]?'
	done
	client OK count=1
	expect OK await=server
	client OK "port=$((PORT + 1)),count=1"
	writer_gets OK
}
once 'servers wait for an hour, add no load, and then serve' listens_for_an_hour

run_cases
