#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Tests of the harness: a pass means something only if it can report a failure.
# With --all, also the rarer kernel faults, which cost a boot each.

# The cases are called through ktap_check.
# shellcheck disable=SC2317

set -uo pipefail

cd "$(dirname "$(realpath "$0")")/../.." || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh

KERNEL=${KRPING_KERNEL:-6.12}
WORK=$(mktemp -d -t krping-harness.XXXXXX)
trap 'rm -rf "$WORK"' EXIT

# vm_gives STATUS PATTERN VM-ARG...
vm_gives() {
	local output status=0

	output=$(tools/vm --kernel "$KERNEL" --module "$WORK/misbehave.ko" --no-load \
		--timeout 300 "${@:3}" 2>&1) || status=$?
	echo "$output"
	echo "status $status; wanted $1 and /$2/"
	[[ $status == "$1" && $output =~ $2 ]]
}

# fault_gives STATUS PATTERN MODULE-ARGS [SET-UP]: the command itself succeeds,
# and clears the kernel's log behind it.
fault_gives() {
	vm_gives "$1" "$2" sh -c "${4:-true}; insmod \$KRPING_KO $3; dmesg -C"
}

# counts_as COUNTS STATUS KTAP-LINE...
counts_as() {
	printf '%s\n' "${@:3}" | awk -v status="$2" -f tests/count.awk | tail -n 1 |
		diff - <(echo "$1")
}

fails() {
	! "$@"
}

common_cases() {
	ktap_check 'nested cases and skips are counted' counts_as '2 1 1' 1 \
		1..2 '  1..3' '  ok 1 a' '  not ok 2 b' '  ok 3 c # SKIP no' 'not ok 1 x' 'ok 2 y'
	ktap_check 'a missing plan fails' counts_as '1 1 0' 0 'ok 1 a'
	ktap_check 'a short plan fails' counts_as '1 1 0' 0 1..2 'ok 1 a'
	ktap_check 'a short nested plan fails' counts_as '1 1 0' 0 1..1 '  1..2' '  ok 1 a' 'ok 1 x'
	ktap_check 'a failed script with good cases fails' counts_as '1 1 0' 0 \
		1..1 '  1..1' '  ok 1 a' 'not ok 1 x'
	ktap_check 'a bad exit status fails' counts_as '1 1 0' 123 1..1 'ok 1 a'
	ktap_check 'an empty suite fails' counts_as '0 1 0' 0 1..0
	ktap_check 'a step that fails under a lock fails' fails locked "$WORK/lock" false
	ktap_check 'a bad option is refused' vm_gives "$EXIT_HARNESS" 'positive number' --cpus x true

	cat >"$WORK/a script" <<-'END'
		#!/bin/sh
		sleep 1000 &
		echo "[$1] $PWD"
		echo "guest=$KRPING_GUEST" >/dev/stderr
		exit 42
	END
	chmod +x "$WORK/a script"
	ktap_check 'arguments, output and status pass through' \
		vm_gives 42 "^\[it's one\] .*guest=1$" "$WORK/a script" "it's one"
	ktap_check 'a hang fails, and shows where' \
		vm_gives "$EXIT_HANG" '\(sleep\):.*nanosleep' --timeout 10 sleep 1000
	ktap_check 'a kernel warning fails' fault_gives "$EXIT_WARNING" 'WARNING:.*misbehave' how=warn
	ktap_check 'a slab overrun fails' fault_gives "$EXIT_WARNING" 'Redzone' how=overrun
}

rare_cases() {
	local rcu=/sys/module/rcupdate/parameters sysctl=/proc/sys/kernel

	ktap_check 'an oops fails' fault_gives "$EXIT_PANIC" 'NULL pointer' how=oops
	ktap_check "a real int3 is not taken for QEMU's" fault_gives "$EXIT_PANIC" 'int3: ' how=int3
	ktap_check 'a bad refcount fails' fault_gives "$EXIT_WARNING" 'refcount_t:' how=refcount
	ktap_check 'a hung task fails' fault_gives "$EXIT_WARNING" 'blocked for more' how=sleep \
		"echo 1 >$sysctl/hung_task_timeout_secs"
	ktap_check 'a soft lockup fails' fault_gives "$EXIT_WARNING" 'soft lockup' how=spin \
		"echo 1 >$sysctl/watchdog_thresh"
	ktap_check 'an RCU stall fails' fault_gives "$EXIT_WARNING" 'INFO: rcu.* stall' how=spin \
		"echo 3 >$rcu/rcu_cpu_stall_timeout; sleep 1"
	ktap_check 'a warning on a silenced console fails' \
		fault_gives "$EXIT_WARNING" 'kernel warned' how=warn 'dmesg -n 1'
	ktap_check 'a guest that switches off fails' \
		vm_gives "$EXIT_HARNESS" 'without a result' busybox poweroff -f
}

cp tests/harness/{Kbuild,misbehave.c} "$WORK"
kdir=$(tools/vm --kernel "$KERNEL" --print kdir) && kbuild "$kdir" "$WORK" || exit

if [[ ${1-} == --all ]]; then
	ktap_plan 21
	rare_cases
else
	ktap_plan 13
fi
common_cases
ktap_exit
