# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The module, with default options, against perftest and rping.

COMPARE_ROW='  %-16s %-6s %10s %10s %6s %5s  %s\n'
# A rival that has given no figure this often, and never one, is not tried again.
PATIENCE=2

# shellcheck disable=SC2059
compare_row() {
	printf "$COMPARE_ROW" "$@"
}

compare_heading() {
	compare_row "median of $runs" unit krping rival ratio goal against
}

# shown FIGURE: to four digits or so. Words stay as they are.
shown() {
	[[ $1 == [0-9]* ]] || { echo "$1"; return; }
	awk -v x="$1" 'BEGIN { printf x < 100 ? "%.2f" : x < 1000 ? "%.1f" : "%.0f", x }'
}

# measure_side SIDE: "krping" with the options in WITH, or a rival. The rest comes from cell's variables.
measure_side() {
	local words

	read -ra words <<<"$1"
	case $test,$1 in
	ping,krping) measure_ping module_pings "$size" "$count" ;;
	ping,*) measure_ping rping_pings "$size" "$count" ;;
	*,krping) measure_module "$test" "$size" "$count" "$unit" "${WITH-}" ;;
	*,krping*) measure_module "$test" "$size" "$count" "$unit" "${words[1]}" ;;
	*,verbs*) measure_floor "$test" "$size" "$count" "$unit" "${words[@]:1}" ;;
	*,fio*) measure_fio "$size" "$count" ;;
	*) measure_perftest "$test" "$size" "$count" "$unit" "${words[@]:2}" ;;
	esac
}

# speed_ratio A B: how many times as fast as B is A.
speed_ratio() {
	if [[ $unit == us ]]; then calc "$2 / $1"; else calc "$1 / $2"; fi
}

is_faster() {
	(($(calc "($(speed_ratio "$1" "$2") > 1)")))
}

# cell TEST SIZE COUNT UNIT GOAL RIVAL...: the sides take turns, and the fastest rival
# is the one shown. Adds the ratio, if there is one, to "ratios".
cell() {
	local test=$1 size=$2 count=$3 unit=$4 goal=$5 name side run list best='' ratio=- note=''
	local -A figures=() misses=() result=()

	shift 5
	if ((size < 1024)); then name="$test $size B"; else name="$test $((size >> 10)) KiB"; fi
	wanted "$name" || return 0
	for ((run = 0; run < runs; run++)); do
		for side in krping "$@"; do
			[[ ${figures[$side]-} ]] || ((${misses[$side]-0} < PATIENCE)) || continue
			if measure_side "$side"; then
				figures[$side]+=" $FIGURE"
			else
				misses[$side]=$((${misses[$side]-0} + 1)) result[$side]=$WHY
			fi
		done
	done
	for side in krping "$@"; do
		read -ra list <<<"${figures[$side]-}"
		((${#list[@]})) || continue
		result[$side]=$(median "${list[@]}")
		[[ $side != krping ]] || continue
		[[ $best ]] && ! is_faster "${result[$side]}" "${result[$best]}" || best=$side
	done
	if [[ $best && ${figures[krping]-} ]]; then
		ratio=$(speed_ratio "${result[krping]}" "${result[$best]}")
		ratios+=("$ratio")
		printf -v ratio %.2f "$ratio"
	fi
	for side in krping "$@"; do
		[[ ! ${misses[$side]-} ]] || note+="; $side: no figure in ${misses[$side]} of the runs"
	done
	: "${best:=$1}"
	compare_row "$name" "$unit" "$(shown "${result[krping]}")" "$(shown "${result[$best]}")" \
		"$ratio" "$goal" "$best$note"
}

# On one CPU a polling rival holds up its own peer, so it waits for events.
compare_counted() {
	local runs=${RUNS:-3} ratios=() send_goal=1.00

	[[ $DRIVER == siw ]] || send_goal=-
	compare_heading
	cell write_bw 64 8192 msg/s 1.75 'ib_write_bw -R -l 32 -Q 32'
	cell write_bw 65536 500 MiB/s 1.20 'ib_write_bw -R'
	cell read_lat 64 1000 us 1.10 'ib_read_lat -R -e'
	cell send_lat 64 1000 us "$send_goal" 'ib_send_lat -R -e'
	cell ping 64 2000 us 2.60 'rping -V'
}
part counted counted compare_counted 'perftest and rping, on one CPU in counted time'

# Polling can starve a soft device here too, so perftest gets the better of its two ways.
compare_two_cpus() {
	local runs=${RUNS:-5} ratios=() product

	compare_heading
	cell send_lat 64 300 us 1.00 'ib_send_lat -R' 'ib_send_lat -R -e'
	cell write_lat 64 300 us 1.00 'ib_write_lat -R'
	cell read_lat 64 300 us 1.00 'ib_read_lat -R' 'ib_read_lat -R -e'
	cell write_bw 64 8192 msg/s - 'ib_write_bw -R -l 32 -Q 32'
	cell send_bw 65536 300 MiB/s - 'ib_send_bw -R'
	cell write_bw 65536 300 MiB/s - 'ib_write_bw -R'
	cell read_bw 65536 300 MiB/s - 'ib_read_bw -R'
	if ((${#ratios[@]})); then
		printf -v product '%s * ' "${ratios[@]}"
		compare_row 'geometric mean' '' '' '' \
			"$(printf %.2f "$(calc "($product 1) ^ (1 / ${#ratios[@]})")")" 1.20 \
			"perftest, in ${#ratios[@]} of the 7 rows above"
	fi
	cell ping 64 300 us - 'rping -V'
}
part two-cpus ordinary compare_two_cpus 'perftest and rping, in an ordinary guest with two CPUs'
