# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash

# Two known faults, in docs/driver-faults.md. A request that the module left unanswered would
# look like them, but also leaves an id in "rdma resource".
#
# siw's endpoint for a TCP client that never gets a CM id, with its work and private data.
SIW_LEAK='(siw_cep_alloc|kmalloc)[^\n]*\n *(siw_cm_work_handler|siw_recv_mpa_rr)[+]'
# The iWARP CM's copy of the private data, for an event that it has dropped.
IW_CM_LEAK='kmemdup[^\n]*\n *cm_event_handler[+]'

# Prints the leaked objects, and mentions those of a known fault on standard error. One counts
# once it is five seconds old and two scans have found no pointer to it. Fails if kmemleak
# has switched itself off.
find_leaks() {
	local file=/sys/kernel/debug/kmemleak

	echo scan >$file && sleep 5 && echo scan >$file || return
	awk -v RS='unreferenced object' -v siw="$SIW_LEAK" -v iw_cm="$IW_CM_LEAK" '
		$0 ~ siw { known["siw"]++; next }
		$0 ~ iw_cm { known["iw_cm"]++; next }
		NF && shown++ < 10 { printf "%s%s", RS, $0; fflush() }
		END {
			for (by in known)
				print "# " by " leaked " known[by] " objects: known" >"/dev/stderr"
		}
	' $file
}
