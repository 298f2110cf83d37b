#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# What krping cluster itself costs for many simulated hosts, whose tests take no time. It fails
# unless each planted fault is named, the controller works under a second for a round, and the
# analysis takes under a minute and 1 GiB. The elapsed times include the hosts' own work.
# Usage: tests/cluster/scale.sh [HOSTS]    (1024)
# shellcheck disable=SC2317 # the cases are called by run_cases

# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tools/vm.d/packages.sh
. "$TOP/tools/vm.d/packages.sh"
# shellcheck source=tests/cluster/sim.sh
. "$TOP/tests/cluster/sim.sh"
# shellcheck source=tests/cluster/findings.sh
. "$TOP/tests/cluster/findings.sh"

KRPING=$WORK/krping SIZE=${1:-1024}

# sift RECORDS: passes on the findings. At the first and the last of the first pass's records, which
# follow the inventory, it notes the time in ms and the controller's CPU time in ns.
sift() {
	awk -v first=$((SIZE + 1)) -v last=$((SIZE + $1)) '
		NR == first || NR == last {
			system("echo $(date +%s%3N) $(cat /proc/$(cat pid)/schedstat) >>marks")
		}
		NR > last && /"finding"/'
	date +%s%3N >>marks
}

# measure ROUNDS COMMANDS ARG...: COMMANDS is how many there are.
measure() {
	local began tested ended cpu_before cpu_after round_ms kib

	# shellcheck disable=SC2016 # for that shell
	timeout --foreground -k 10 3000 /usr/bin/time -qo memory -f %M \
		sh -c 'echo $$ >pid; exec "$@"' sh "$KRPING" cluster --json --rsh "${RSH@Q}" \
		--hosts "$HOSTS" --timeout 5m "${@:3}" 2>err | sift $(($1 * $2 * SIZE)) >out
	{ read -r began cpu_before _ && read -r tested cpu_after _ && read -r ended; } <marks
	[[ ${ended-} && ${cpu_after-} ]] || fail 'records are missing'
	round_ms=$(((cpu_after - cpu_before) / $1 / 1000000)) kib=$(<memory)
	{
		grep '^[0-9]* hosts, ' err
		echo "round: $round_ms ms of the controller's CPU time, in $(((tested - began) / $1)) ms"
		echo "analysis, retests and findings: $((ended - tested)) ms"
		echo "memory: $((kib >> 10)) MiB"
	} | sed 's/^/# /' >&"$NOTES"
	((round_ms < 1000 && ended - tested < 60000 && kib < 1 << 20)) || fail 'that is too much'
}

plant() {
	hosts "$SIZE"
	fault noise all all 0.05
	fault spikes all all 0.001
	both_ways slow 40 all 9
	fault slow 50 all 9
	sed -i s/9000/1500/ facts/n60
}

case_a_sample_with_the_default_tests() {
	plant
	measure 8 3 --pattern random
	finds 'slow_host n40' 'slow_direction n50 sender' 'mtu n60'
}

case_all_pairs_with_one_test() {
	plant
	both_ways slow 70 80 9
	both_ways slow 1-32 33-65535 3
	measure $((SIZE - 1)) 1 write_bw
	finds 'slow_host n40' 'slow_direction n50 sender' 'mtu n60' 'slow_pair n70,n80' \
		"slow_group $(seq -s, -f n%g 32)"
}

((SIZE >= 128 && SIZE % 2 == 0)) || die 'give an even number from 128 on'
unset "${!SLURM_@}"
exec {NOTES}>&1
packages_need gcc:gcc make:make jq:jq libjson-c-dev:/usr/include/json-c/json.h time:/usr/bin/time
sim_build "$TOP/build/cluster/scale" "$KRPING" '-O2 -g' >&2 || exit
run_cases "$0"
