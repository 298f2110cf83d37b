# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Judge a finished guest by what it left behind. Only its own word that the
# command ended, with a clean console and no taint, counts as a result.

# How the kernel's complaints begin. Matching only after the time stamp keeps
# out the same words inside a message, such as the name of a run.
VERDICT_COMPLAINTS=(
	'WARNING:' '-+\[ cut here \]' 'BUG[: ]' 'kernel BUG' 'Oops' 'int3: '
	'general protection fault' 'Kernel panic' 'INFO: task .* blocked'
	'(rcu: )?INFO: rcu.* stall' '(NMI )?watchdog: .*(BUG|LOCKUP)' 'refcount_t:'
	'UBSAN:' 'INFO: trying to register non-static key' 'DMA-API: .*device driver'
	'list_(add|del) corruption' 'kmemleak: .* new suspected' 'unregister_netdevice: waiting'
	'.* invoked oom-killer'
)

# The taint flags for a bad page or slab, an oops, a warning and a soft lockup.
VERDICT_TAINTS=$((1 << 5 | 1 << 7 | 1 << 9 | 1 << 14))

# Prints the number of the console's line that holds the first complaint.
verdict_first_complaint() {
	local IFS='|'

	grep -anE -m1 "^\[[ 0-9.]+\](\[ *[TC][0-9]+\])? (${VERDICT_COMPLAINTS[*]})" "$1" |
		cut -d: -f1
}

# verdict_is_stale_breakpoint CONSOLE LINE: the kernel patches its code through
# a passing int3, and with several CPUs QEMU may run one that has already been
# removed. The dump of the code then shows no 0xcc before the <marked> byte,
# whereas a stray jump into padding, which is a real fault, does.
verdict_is_stale_breakpoint() {
	[[ $QEMU_ACCEL == tcg && $opt_cpus != 1 ]] &&
		[[ $(sed -n "$2p" "$1") == *' int3: '* ]] &&
		[[ $(sed -n "$2,\${/ Code: /{p;q}}" "$1") =~ \ ([0-9a-f]{2})\ \< ]] &&
		[[ ${BASH_REMATCH[1]} != cc ]]
}

# verdict_judge DIR: sets VERDICT, STATUS and REASON.
verdict_judge() {
	local line status taint

	line=$(verdict_first_complaint "$1/console") || true
	read -r status taint < <(sed -n 's/^exit //p' "$1/control.out") || true

	if [[ $line ]] && verdict_is_stale_breakpoint "$1/console" "$line"; then
		VERDICT=emulator STATUS=$EXIT_HARNESS REASON='QEMU keeps running stale code; try --cpus 1'
	elif grep -aq '\] Kernel panic - ' "$1/console"; then
		VERDICT=panic STATUS=$EXIT_PANIC REASON='the kernel panicked'
	elif [[ -e $1/hung ]]; then
		VERDICT=hang STATUS=$EXIT_HANG REASON=$(<"$1/hung")
	elif [[ $line ]] || ((${taint:-0} & VERDICT_TAINTS)); then
		VERDICT=warning STATUS=$EXIT_WARNING REASON='the kernel warned'
	elif [[ ! $status ]]; then
		VERDICT=lost STATUS=$EXIT_HARNESS REASON='the guest stopped without a result'
	else
		VERDICT=ended STATUS=$status
	fi
}

# verdict_report DIR
verdict_report() {
	local line

	[[ $VERDICT != ended ]] || return 0
	line=$(verdict_first_complaint "$1/console") || true
	say "the guest's console${opt_log:+ (all of it is in $opt_log)}:"
	if [[ $line ]]; then
		sed -n "$((line > 20 ? line - 20 : 1)),$((line + 300))p" "$1/console"
	else
		tail -n 300 "$1/console"
	fi | tr -d '\r' >&2
	grep -v 'terminating on signal' "$1/qemu.log" >&2 || true
	say "FAILED on $KERNEL_RELEASE: $REASON"
}
