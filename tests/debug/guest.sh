#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In a debug guest: run a command with the probed module loaded, unload it, and fail
# if anything is left. The coverage goes to the host as lines that start with "gcda ".
# Usage: guest.sh PROBE.ko COMMAND...

# shellcheck source=kmemleak.sh
. "${0%/*}/kmemleak.sh"

DEBUGFS=/sys/kernel/debug
status=0

complain() {
	echo "# ${1//$'\n'/$'\n'# }"
	status=1
}

# The core keeps the completion queues of its pool until the device goes.
objects() {
	rdma resource show | cut -d' ' -f2- | sed -E 's/ cq [0-9]+//' | sort
	echo "cq $(rdma resource show cq | grep -cv 'comm \[ib_core\]')"
}

insmod "$1" && insmod "$KRPING_KO" || exit
resources=$(objects)

"${@:2}" || status=$?

rmmod rdma_krping || complain 'cannot unload the module'
left=$(<$DEBUGFS/krping_probe/live)
[[ ! $left ]] || complain "the module has left: $left"
left=$(objects)
[[ $left == "$resources" ]] || complain "the devices had"$'\n'"$resources"$'\n'"and have"$'\n'"$left"
if [[ $(</proc/cmdline) != *kmemleak=off* ]]; then
	left=$(find_leaks) || complain 'kmemleak has switched itself off'
	[[ ! $left ]] || complain "$left"
fi
grep -q 'debug_locks: *1' /proc/lockdep_stats || complain 'lockdep has switched itself off'
[[ $(<$DEBUGFS/dma-api/disabled) == N ]] || complain 'DMA debugging has switched itself off'

# The files claim to be empty, so tar needs copies.
cp -r $DEBUGFS/gcov /tmp/gcov
(cd /tmp/gcov && find . -name '*.gcda' | tar -czT - | base64 -w 4000 | sed 's/^/gcda /')
exit "$status"
