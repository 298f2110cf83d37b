# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# shellcheck disable=SC2034 # HELD is for the scripts that source this
#
# Reading the kernel's use of memory.

# Sets HELD to the KiB that the kernel cannot give back. Free pages that wait on the
# CPUs' own lists are not in MemFree, and come to megabytes.
memory_held() {
	echo 1 >/proc/sys/vm/stat_refresh
	HELD=$(awk -v page="$(getconf PAGESIZE)" '
		$1 == "MemTotal:" { held += $2 }
		$1 ~ /^(MemFree|Buffers|Cached|AnonPages|SReclaimable):$/ { held -= $2 }
		$1 == "count:" { held -= $2 * page / 1024 }
		END { print held }' /proc/meminfo /proc/zoneinfo)
}
