# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the module's own work costs: against bare verbs (tools/floor), and against itself.

FLOOR=/sys/module/krping_floor/parameters

# floor_build KERNEL: on the host. Sets KRPING_FLOOR, which the guest inherits.
floor_build() {
	local dir kdir

	kdir=$("$TOOLS/vm" --kernel "$1" --print kdir) || return
	dir=${TOOLS%/*}/build/floor-${1//[^[:alnum:].]/_}
	mkdir -p "$dir" && cp -u "$TOOLS"/floor/* "$dir" || return
	(
		# shellcheck source=../vm.d/common.sh
		. "$TOOLS/vm.d/common.sh"
		kbuild "$kdir" "$dir"
	) || return
	export KRPING_FLOOR=$dir/krping_floor.ko
}

# measure_floor TEST SIZE COUNT UNIT BATCH WAIT
measure_floor() {
	[[ -e $FLOOR ]] || insmod "$KRPING_FLOOR"
	limited tee "$FLOOR/run" <<<"$ADDR $1 $2 $3 $5 $6" &>/dev/null || return
	FIGURE=$(<"$FLOOR/figure")
	case $4 in
	us) FIGURE=$(calc "$FIGURE / 1000") ;;
	msg/s) FIGURE=$(calc "$FIGURE / $2") ;;
	MiB/s) FIGURE=$(calc "$FIGURE / 1048576") ;;
	esac
}

# floor_latencies COUNT: the floor gets the better of its ways to wait. On one CPU, spinning only
# wastes a turn.
floor_latencies() {
	local test

	for test in send_lat write_lat read_lat; do
		cell "$test" 64 "$1" us 0.97 'verbs 1 '{sleep,yield}
	done
}

compare_floor() {
	local runs=${RUNS:-3} ratios=() test

	compare_heading
	floor_latencies 1000
	cell write_bw 64 8192 msg/s 0.97 'verbs 32 '{sleep,yield}
	for test in send_bw write_bw read_bw; do
		cell "$test" 65536 256 MiB/s 0.97 'verbs '{1,32}' sleep'
	done
}
part floor counted compare_floor 'bare verbs, on one CPU in counted time'

compare_floor_two_cpus() {
	local runs=${RUNS:-5} ratios=()

	compare_heading
	floor_latencies 300
}
part floor-two-cpus ordinary compare_floor_two_cpus 'bare verbs, with two CPUs'

compare_options() {
	local runs=${RUNS:-3} ratios=() test

	compare_heading
	WITH=duration=1100ms,interval=1 cell write_bw 64 0 msg/s 0.99 'krping duration=1100ms'
	WITH=duration=1100ms,interval=1 cell io 4096 0 msg/s 0.99 'krping duration=1100ms'
	[[ $DRIVER == siw ]] || return 0
	for test in send_bw write_bw read_bw; do
		WITH=validate cell "$test" 65536 1000 MiB/s 0.70 'krping warmup=16'
	done
}
part options counted compare_options 'interval= and validate against none, in counted time'
