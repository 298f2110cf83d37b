#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=explore: its commands and records. tests/explore shows that its verdicts are right.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

SOUND=reg_mr:server:len=4k/write:len=100:rkey=1:at=7:unsignalled/inv_send:rkey=1/read:len=5000
# What each stock driver gets wrong, that failure's name, and the start of such names.
declare -A FAULTY=([rxe]=send:flaw=lkey [siw]=send:len=0:inline)
declare -A FAULT=([rxe]=status.send.lkey [siw]=post.send.empty)
declare -A SEARCH=([rxe]=status. [siw]=post.)
# Its first programs meet that fault.
declare -A SEED=([rxe]=2 [siw]=3)

replay() {
	loopback OK "program=$SOUND,count=3"
	records 1
	record case=programs test=explore verdict=pass programs=3 steps=12 failures=0 program=absent
	log_is_calm
}
per_device 'a sound program passes' replay

two_commands() {
	serve cq=softirq
	client OK "test=explore,program=$SOUND/break:server/open:qp=1/send:qp=1:server,count=2"
	expect OK await=server
	record role=server verdict=pass test=explore
}
per_device 'a server and a client' two_commands

failure() {
	local options

	[[ ${FAULT[$DRIVER]-} ]] || skip 'needs a driver with a known fault'
	loopback EIO "program=write/sync/${FAULTY[$DRIVER]},count=4"
	records 1
	failed test=explore EIO "case=${FAULT[$DRIVER]}" 'reason=*from step 3*' failures=4 replays=4 \
		replays_failed=4 "program=write/sync/${FAULTY[$DRIVER]}" 'rule=?*'
	field options
	options=$VALUE
	expect OK clear
	expect EIO "loopback,addr=$ADDR,program=${options##*program=}"
	record test=explore "case=${FAULT[$DRIVER]}" failures=10
}
per_device 'a failure is reported once, and its options replay it' failure

# Many of the programs fail in other ways too, and those are left out. A fault that depends on a
# race, as siw's with a fenced READ does, may not come again, and then has nothing to shrink.
shrinks() {
	[[ ${FAULT[$DRIVER]-} ]] || skip 'needs a driver with a known fault'
	loopback EIO "test=explore,seed=${SEED[$DRIVER]},count=30,case=${SEARCH[$DRIVER]},timeout=$SLOW"
	jq -es --arg start "${SEARCH[$DRIVER]}" 'map(select(.verdict == "fail")) |
		(map(.case) | unique | length) == length and
		all((.case | startswith($start)) and .programs == 30 and .steps > 100 and
		    .failures > 0 and .replays > 0) and
		(map(select(.replays_failed == .replays)) |
		 length > 0 and all(.program | split("/") | length <= 6))' \
		"$RESULTS" >/dev/null || fail "$(jq -c 'del(.trace)' "$RESULTS")"
}
per_device 'random programs find a known fault, and shrink' shrinks

refused() {
	loopback "$1" "program=$2"
	read_log
	logged '[1-9]*' "*$3*"
}
once 'a misspelt step' refused EINVAL write/raed 'step 2: "raed" is no step; did you mean "read"?'
once 'a number out of range' refused EINVAL write:len=1G 'len= takes a number from 0 to 131072'
once 'a key that was never made' refused EINVAL write:rkey=1 'step 1 of the program, *no reg_mr'
once 'a place far outside a key' refused EINVAL reg_mr:server/write:rkey=1:at=100k 'too far past'
once 'more memory than there is' refused EINVAL write:len=128k:times=9 'needs more memory'
once 'a step that crashes drivers' refused EINVAL write:sge=2:hollow 'both ends need the option risky'
once 'a program that is too long once its sizes are in bytes' refused EINVAL \
	"$(printf 'write:len=1k:skew=1k:peer_skew=1k/%.0s' {1..58})" 'over 2047 characters'
per_iwarp_device 'a missing feature is a skip' refused EOPNOTSUPP add 'cannot do that'

server_decides() {
	serve clients=1
	client EINVAL program=write:sge=2:hollow,risky
	read_log
	logged '[1-9]*' '*both ends need the option risky*'
}
once 'a client cannot make a server take risks' server_decides

stopped() {
	loopback OK "program=$SOUND,count=0,background,name=c"
	nap 1
	start_clock
	expect OK stop=c
	took 0 3000
	expect ECANCELED await=c
	record verdict=stopped errno=ECANCELED case=absent
}
bounded once 'stopped midway' stopped

run_cases
