# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Where a run's time goes, by perf's samples of the whole guest.

# shares: the module's, and those of the four busiest functions. Time with interrupts off, as in the
# scheduler, goes to the function that turns them on again.
shares() {
	perf script -i "$TMP/profile" -F comm,ip,sym | awk '
		NR == FNR { ours[$3] = ours[$3] || $4 == "[rdma_krping]"; next }
		$1 !~ /^(perf|tee|timeout|swapper)$/ { all++; own += ours[$NF]; seen[$NF]++ }
		END {
			printf "module %.1f %%", 100 * own / all
			for (i = 0; i < 4; i++) {
				top = ""
				for (name in seen)
					if (seen[name] > seen[top])
						top = name
				printf "; %s %.0f", top, 100 * seen[top] / all
				delete seen[top]
			}
			print ""
		}' <(grep -F '[rdma_krping]' /proc/kallsyms) -
}

profile() {
	local options

	for options in {send,write,read}_lat,size=64 ping,validate io write_bw,size=64k,validate; do
		wanted "$options" || continue
		if limited perf record -q -a -e cpu-clock -F 5000 -o "$TMP/profile" -- \
			tee /proc/krping <<<"loopback,addr=$ADDR,duration=300ms,test=$options" >/dev/null
		then
			printf '  %-27s %s\n' "$options" "$(shares)"
		else
			module_failed "$options"
		fi
	done
}
part profile counted profile "the module's share of the time, in counted time"
