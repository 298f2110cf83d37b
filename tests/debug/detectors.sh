#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In a debug guest: commit faults with misbehave.ko, provoke siw's leak, and print the leaks.
# Usage: detectors.sh FAULT...

# shellcheck source=kmemleak.sh
. "${0%/*}/kmemleak.sh"

ADDR=198.51.100.1 PORT=7174

for how; do
	insmod "$KRPING_KO" "how=$how" && rmmod misbehave
done

rping -s -a $ADDR -p $PORT &
# Several, since a stale pointer hides its object. Closing at once could free the listener.
for ((tries = 0, made = 0; tries < 300 && made < 3; tries++)); do
	sleep 1 3<>/dev/tcp/$ADDR/$PORT && made=$((made + 1))
	sleep 0.3
done 2>/dev/null
kill $!
wait
# Until now the device's list has held them.
rdma link delete siw0
find_leaks
