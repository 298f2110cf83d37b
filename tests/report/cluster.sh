# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What "krping cluster" itself writes, about the simulated hosts of tests/cluster/sim.sh.

# survey STATUS FILE
survey() {
	exits "$1" cluster --rsh "${RSH@Q}" --krping "$KRPING" --hosts "$HOSTS" --json
	mv out "$2"
}

# Five hosts with two ports each, and a finding of each of four sorts.
survey_faults() {
	hosts 5 2
	sed -i 's/"1\.0"/"0.9"/' facts/n1
	fault slow 2 all 3 0
	fault fail 3 4 ETIMEDOUT 1
	echo 'echo no route >&2; exit 255' >login/n5
	survey 1 "$1"
}

case_cluster_has_its_findings_ports_and_retests_on_the_page() {
	local rows='◆ n1 sim0,◆ n2 sim0,n3 sim0,n4 sim0,n1 sim1,n2 sim1,◆ n3 sim1,◆ n4 sim1,◆ n5'

	survey_faults file
	view file
	reads '#verdict' 'FAIL 4 findings. Tests of pairs: * passed, 1 failed. In no pair * n5'
	reads '#findings' '* FIRMWARE n1 * SLOW_DIRECTION n2 * FAILING_PAIR n3, n4 * UNREACHABLE n5 *'
	gives 'all("#findings code").map(e => e.textContent)' \
		"$(jq -sc 'map(.command // empty)' file)"
	reads '#pairs p' '5 hosts, with 8 ports tested. *'
	gives 'all("#grid th[scope=row]").map(e => e.innerText).join()' "\"$rows\""
	reads '#pair' 'n3 sim1 to n4 sim1 * Record FAIL Reason ETIMEDOUT* Retest FAIL *'
	click '#figures tbody tr:last-child label'
	reads '#worst' 'n2 sim0 to * [34]??0 MiB/s (retest) *'
	reads '#hosts tbody' 'n1 sim0 1 sim 0.9 * n2, n3, n4 sim0 * n1, n2, n3, n4 sim1 *'
}

case_cluster_is_shown_compared_and_plotted() {
	hosts 5 2
	survey 0 old
	judges PASS old
	survey_faults new
	exits 0 show new
	shows 'n1 sim0/1: 100 Gbit/s, 10.0.0.1, sim, firmware 0.9, *' 'fail slow_direction n2: *' \
		'64 KiB * pass write_bw from n1/sim1 to n2/sim1'
	exits 0 compare old old
	exits 1 compare old new
	shows 'write_bw 64 KiB from n2/sim0 to n1/sim0 * SLOWER' 'firmware 1.0 -> 0.9 on n1' \
		'ping,validate 64 KiB from n3/sim1 to n4/sim1 pass fail NEW FAILURE' \
		'cluster.unreachable n5 - fail NEW FAILURE'
	exits 0 plot --output plot.svg new
	grep -q 'n2/sim0 to n1/sim0' plot.svg || fail 'the plot lacks a slow pair'
	view old new
	reads '#verdict' 'FAIL old: PASS. * new: FAIL. 4 findings. *'
	reads '#changes tbody' '*SLOWER write_bw 64 KiB from n2/sim0 to n1/sim0 *'
}
