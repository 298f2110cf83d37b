#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In a debug guest: commit faults with misbehave.ko, provoke the kernel's known leaks
# against rping, and print the leaks.
# Usage: detectors.sh STALL.ko FAULT...

# shellcheck source=kmemleak.sh
. "${0%/*}/kmemleak.sh"

ADDR=198.51.100.1 PORT=7174 STALL_PORT=7175 HASTY_PORT=7176
# Revision 1, with 32 bytes of private data.
MPA_REQUEST='MPA ID Req Frame\x00\x01\x00\x20private data of thirty-two bytes'

# visit PORT BYTES TIMES. It lingers until siw has accepted it.
visit() {
	local tries made=0

	for ((tries = 0; tries < 300 && made < $3; tries++)); do
		{ printf %b "$2" >&3; sleep 1; } 3<>"/dev/tcp/$ADDR/$1" && made=$((made + 1))
		sleep 0.3
	done 2>/dev/null
}

for how in "${@:2}"; do
	insmod "$KRPING_KO" "how=$how" && rmmod misbehave
done

# Without the debug kernel's mend, clients that close at once make siw free the listener.
rping -s -a $ADDR -p $HASTY_PORT &
visit $HASTY_PORT '' 1
for ((tries = 0; tries < 40; tries++)); do
	: 3<>/dev/tcp/$ADDR/$HASTY_PORT || echo "siw's listener has gone"
done
kill $!
wait

insmod "$1" port=$STALL_PORT || exit
rping -s -a $ADDR -p $PORT &
# Three of each, since a stale pointer hides its object.
visit $PORT '' 3
visit $STALL_PORT "$MPA_REQUEST" 1
visit $PORT "$MPA_REQUEST" 3
kill $!
# rping's listener must be on its way out before the queued requests get their turn.
for ((tries = 0; tries < 300; tries++)); do
	[[ $(</proc/net/tcp) == *$(printf ':%04X 00000000:0000 0A' $PORT)* ]] || break
	sleep 0.3
done
rmmod stall
wait
# Until now the device's list has held the endpoints.
rdma link delete siw0
# They still point to each other, so one stale pointer on a worker's stack would hide them all.
echo stack=off >/sys/kernel/debug/kmemleak
find_leaks
