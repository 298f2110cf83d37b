# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash

# Prints the leaked objects. One counts once it is five seconds old and two scans have
# found no pointer to it. Fails if kmemleak has switched itself off.
find_leaks() {
	echo scan >/sys/kernel/debug/kmemleak && sleep 5 &&
		echo scan >/sys/kernel/debug/kmemleak && head -n 200 /sys/kernel/debug/kmemleak
}
