# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash

# A known fault of siw's, in docs/driver-faults.md: what its CM worker allocates for a TCP client
# that closes before its MPA request. A request that the module left unanswered would look the
# same, but also leaves an id in "rdma resource".
SIW_LEAK='(siw_cep_alloc|kmalloc)[^\n]*\n *siw_cm_work_handler[+]'

# Prints the leaked objects, and mentions those of a known fault on standard error. One counts
# once it is five seconds old and two scans have found no pointer to it. Fails if kmemleak
# has switched itself off.
find_leaks() {
	local file=/sys/kernel/debug/kmemleak

	echo scan >$file && sleep 5 && echo scan >$file || return
	awk -v RS='unreferenced object' -v known="$SIW_LEAK" '
		$0 ~ known { excused++; next }
		NF && shown++ < 10 { printf "%s%s", RS, $0; fflush() }
		END { if (excused) print "# siw leaked " excused " objects: known" >"/dev/stderr" }
	' $file
}
