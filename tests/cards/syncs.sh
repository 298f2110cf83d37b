#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In the guest: with bounce buffers, a test fails without any one of the module's calls that
# map or sync memory. The module is run.sh's copy, in which any one of them can be left out.
# Usage: syncs.sh SITES    a file with FILE:LINE:CALL for each, in the order of their numbers

# The checks are called through ktap_check.
# shellcheck disable=SC2317

set -uo pipefail

# shellcheck source=tests/cards/card.sh
. tests/cards/card.sh

OMIT=/sys/module/rdma_krping/parameters/omit

# Without validate, nothing else has looked at the payload.
logs_payload() {
	loopback pass count=1,verbose || return
	(($(dmesg | grep -c 'ping data.*|rdma-ping-0: ') == 2)) ||
		{ echo 'the log lacks a payload'; return 1; }
}

finds_stray_write() {
	echo 1 >"$CARD_DIR/stray_write"
	loopback 'EBADMSG: *guard*' test=verbs,case=data.opcode.send
}

TESTS=(
	'loopback pass count=2,validate'
	'loopback pass test=conn,count=1,warmup=0,validate'
	'loopback pass test=mw,case=fastreg.inside.pages'
	'loopback pass test=verbs,case=data.opcode.write'
	'loopback pass test=send_lat,ud,count=4,validate'
	logs_payload
	'loopback pass test=write_lat,count=4'
	'loopback pass test=verbs,case=map.memory.local.read'
	'loopback pass program=read/write:relay:inline,count=1'
	# It leaves the device faulty, so it comes last.
	finds_stray_write
)

# Stops at the first test that fails, and says which.
all_pass() {
	local test

	echo 0 | tee "$CARD_DIR"/{complaints,mapped_pages,stray_write} >/dev/null
	for test in "${TESTS[@]}"; do
		dmesg -C
		$test && card_is_content || return
	done
}

# missed NUMBER
missed() {
	local output

	echo "$1" >"$OMIT"
	! output=$(all_pass) || { echo 'every test passes without it'; return 1; }
	echo "# ${output//$'\n'/; }" >&3
}

mapfile -t sites <"$1"
card rxe bounce || exit
ktap_plan $((${#sites[@]} + 2))
ktap_check 'the calls were found' test "${#sites[@]}" -gt 4
ktap_check 'with all of them, the tests pass' all_pass
for n in "${!sites[@]}"; do
	ktap_check "${sites[n]} is missed" missed $((n + 1)) 3>&1
done
ktap_exit
