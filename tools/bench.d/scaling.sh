# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Ten times the iterations should take ten times as long, and no more memory.

SCALING_ROW='  %-14s %7s %9s %9s %6s %9s %9s\n'

# shellcheck disable=SC2059
scaling_row() {
	printf "$SCALING_ROW" "$@"
}

# shellcheck source=../../tests/selftests/memory.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../tests/selftests/memory.sh"

# measure_memory OPTIONS: the most KiB seen in use during a run, over what was before.
# Looking takes the CPU from the run, so this is not the run that is timed.
measure_memory() {
	local idle deadline=$((SECONDS + 2 * RUN_LIMIT))

	FIGURE=''
	memory_held
	idle=$HELD
	echo clear >/proc/krping
	echo "loopback,addr=$ADDR,$1,background,name=bench" >/proc/krping || deadline=0
	while ((SECONDS < deadline)); do
		memory_held
		[[ ! $(</proc/krping_results) ]] || break
		[[ $FIGURE ]] && ((HELD - idle <= FIGURE)) || FIGURE=$((HELD - idle))
		nap 0.01
	done
	echo stop=bench >/proc/krping
	WHY=fails
	echo await=bench >/proc/krping || module_failed "$1" || return
	WHY='too quick'
	[[ $FIGURE ]]
}

# scale TEST SIZE COUNT
scale() {
	local count options times=() memory=() ratio=-

	wanted "$1 $2 B" || return 0
	for count in "$3" $((10 * $3)); do
		options=test=$1,size=$2,count=$count
		if run_module "$options" && record_field elapsed_ns; then
			times+=("$(calc "$FIGURE / 1000000")")
		else
			times+=("$WHY")
		fi
		if measure_memory "$options"; then memory+=("$FIGURE"); else memory+=("$WHY"); fi
	done
	[[ ${times[0]} != [0-9]* || ${times[1]} != [0-9]* ]] ||
		printf -v ratio %.2f "$(calc "${times[1]} / ${times[0]}")"
	scaling_row "$1 $2 B" "$3" "$(shown "${times[0]}")" "$(shown "${times[1]}")" "$ratio" \
		"${memory[@]}"
}

scaling() {
	local options

	scaling_row '' N 'ms, N' 'ms, 10N' ratio 'KiB, N' 'KiB, 10N'
	scale ping 64 500
	scale send_lat 64 2000
	scale write_bw 64 8000
	scale io 4096 500
	for options in iodepth={8,32,128} qps={4,16}; do
		wanted "io $options" || continue
		measure_memory "test=io,duration=100ms,$options" || FIGURE=$WHY
		scaling_row "io $options" '' '' '' '' "$FIGURE" ''
	done
}
part scaling counted scaling 'time and memory at ten times the iterations, in counted time'
