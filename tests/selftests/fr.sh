#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# test=fr: what it counts and what it reports. Nothing here judges speed.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# registers SIZE COUNT OPTIONS
registers() {
	loopback OK "size=$1,count=$2,$3"
	record role=client verdict=pass test=fr "device=$DEV" "size=$1" "iters=$2" 'msgs_per_s=[1-9]*'
	# The lengths are random, from 1 to the size.
	field bytes
	holds "$VALUE >= $2 && $VALUE < $1 * $2"
	log_is_calm
}
# More than 256 for each key, so that its key byte goes round.
per_device 'without validate' registers 65536 600 test=fr,txdepth=4
per_device 'with validate, across pages' registers 9000 40 test=fr,validate
once 'the old spelling, at full depth' registers 64 300 fr

# With validate the server must READ and WRITE; without, it has nothing to do.
keys_are_used() {
	serve ''
	client OK test=fr,validate,count=0,txdepth=6,background,name=c
	await_traffic
	expect OK stop=c
	expect ECANCELED await=c
	expect OK await=server
	record role=client verdict=stopped test=fr 'iters=[1-9]*'
}
per_device 'the server uses the keys; stopped midway' keys_are_used

by_duration() {
	loopback OK test=fr,duration=200ms
	record role=client verdict=pass 'iters=[1-9]*'
	field elapsed_ns
	holds "$VALUE >= 200000000"
}
once 'a timed run' by_duration

too_large() {
	needs_guest
	loopback EINVAL test=fr,size=8M,count=1
	failed role=client EINVAL 'reason=*size=*'
}
once 'more than one registration can cover' too_large

run_cases
