#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Show that the module itself does not crash, hang or leak; see docs/dev/robustness.md.
# Usage: run.sh [quick | PART[=ARGS]...]
#
#   wrappers               the probe knows every call of the module's that can fail
#   detectors              each of the debug kernel's detectors fails a guest
#   selftests[=SCRIPTS]    on the debug kernel
#   inject[=PATTERNS]      fail each call in turn; the patterns match DEVICE.KIND
#   chaos[=FIRST LAST]     a round for each seed (1 200)
#   kmemleak[=FIRST LAST]  the same with every detector on (201 212)
#   hostile[=CASE]         every misdeed of the hostile peer, at every step
#   load[=CASE]            many runs, many connections, and the limits
#   refusals               those of its limits that must answer at once, in counted time
#   idle                   an hour of waiting
#   coverage               of the parts that have run since each file last changed
#
# KRPING_THOROUGH=1 keeps kmemleak and lockdep on in every debug guest.

# The parts are called by name.
# shellcheck disable=SC2317

set -uo pipefail

TOP=$(realpath "$(dirname "$(realpath "$0")")/../..")
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tools/vm.d/module.sh
. tools/vm.d/module.sh
# shellcheck source=tools/vm.d/verdict.sh
. tools/vm.d/verdict.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh
# shellcheck source=tests/debug/coverage.sh
. tests/debug/coverage.sh

ALL=(wrappers detectors selftests inject chaos kmemleak hostile load refusals idle coverage)
QUICK=(wrappers 'selftests=fr io' inject=rxe0.ping 'kmemleak=1 6')

LOGS=$TOP/build/logs
PROBE=$TOP/build/debug-probe
PROBED=$TOP/build/debug-probed
STALL=$TOP/build/debug-stall
COVERAGE=$TOP/build/debug-coverage

# Under emulation each of the two detectors makes a run much slower.
NO_KMEMLEAK=--append=kmemleak=off
NO_LOCKDEP=--append=lockdep.prove_locking=0
# A boot and a scan for leaks take time for each page.
SMALL=--memory=768

# The verbs, CM calls and allocators that wrap.h leaves alone, since they cannot fail.
INFALLIBLE=(
	'.*_msg' 'rdma_(protocol|cap|ah_get)_.*' 'rdma_(un)?lock_handler'
	ib_get_device_fw_str ib_inc_rkey 'ib_mtu_.*' 'ib_[gs]et_client_data'
	ib_update_fast_reg_key rdma_copy_ah_attr rdma_destroy_ah_attr
	rdma_consumer_reject_data rdma_destroy_id rdma_set_service_type
	ib_dma_max_seg_size ib_dma_unmap_sg ib_drain_qp 'ib_mr_pool_(destroy|get|put)'
	'ib_(un)?register_event_handler' rdma_free_hw_stats_struct rdma_rw_ctx_destroy rdma_wr
	vmalloc_to_page ib_width_enum_to_int rdma_rw_ctx_wrs rdma_rw_mr_factor
)
# Those that are macros for something that it wraps.
INDIRECT=(
	'kv?[mzc]alloc(_array|_node)?' alloc_pages_node alloc_percpu_gfp vmalloc_node proc_create_seq
	ib_alloc_pd ib_create_cq rdma_create_id
)

part_wrappers() {
	local calls='(ib|rdma|kthread|proc)_\w+|k?v?[mzc]alloc\w*|alloc_(pages|percpu|workq)\w*'
	local unknown

	calls+='|\w*(str|mem)n?dup\w*|(single|seq)_open\w*|vmap|xa_(store|insert|alloc)\w*'
	unknown=$(module_sources | xargs sed -E 's/"[^"]*"//g; s,/\*.*,,; /^\s*\* /d' |
		grep -oP "(?<![\w.>])($calls)(?=\()" | sort -u |
		grep -vxE -f <(printf '%s\n' "${INFALLIBLE[@]}" "${INDIRECT[@]}"
			sed -nE 's/^#define (\w+).*/\1/p' tests/debug/probe/wrap.h))
	[[ ! $unknown ]] || { echo "# probe/wrap.h lacks ${unknown//$'\n'/ }"; return 1; }
}

# Without atomic counters, races make gcov report lines that never ran. The other
# flags keep each caller in the stack, where the probe looks for it.
build_probed() {
	local flags="-include $TOP/tests/debug/probe/wrap.h -fprofile-update=atomic"

	flags+=' -fno-optimize-sibling-calls -fno-inline-functions-called-once'
	flags+=' -fno-inline-functions -fno-inline-small-functions'
	mkdir -p "$PROBE"
	ln -sf "$TOP"/tests/debug/probe/* "$PROBE"
	module_link "$PROBED"
	kbuild "$1" "$PROBE" TOP="$TOP" &&
		kbuild "$1" "$PROBED" GCOV_PROFILE=y KCFLAGS="$flags" \
			KBUILD_EXTRA_SYMBOLS="$PROBE/Module.symvers"
}

# probed_guest PART VM-ARG... -- COMMAND...
probed_guest() {
	local part=$1 options=() kdir status

	while shift && [[ $1 != -- ]]; do
		[[ ${KRPING_THOROUGH-} && $1 == @("$NO_KMEMLEAK"|"$NO_LOCKDEP") ]] || options+=("$1")
	done
	kdir=$(tools/vm --kernel debug --print kdir) &&
		locked "$PROBED.lock" build_probed "$kdir" || return
	tools/vm --kernel debug --module "$PROBED/rdma_krping.ko" --no-load --timeout 14400 \
		--log "$LOGS/debug.$part.console" "${options[@]}" tests/debug/guest.sh \
		"$PROBE/krping_probe.ko" "${@:2}" 2>&1 |
		tee "$WORK/output" | grep --line-buffered -v '^gcda '
	status=${PIPESTATUS[0]}
	coverage_keep "$part-$(cksum <<<"$*" | cut -d' ' -f1)" "$WORK/output" && ((status == 0))
}

# complains CONSOLE PATTERN: in words that fail a guest.
complains() {
	grep -a "$2" "$1" >"$WORK/report"
	[[ $(verdict_first_complaint "$WORK/report") ]]
}

# lacks GREP-ARG...: shows what it finds.
lacks() {
	! grep "$@"
}

# One guest commits all the faults, lockdep's first since any report switches it off.
part_detectors() {
	local -A report=(
		[locks]='circular locking' [atomic]='sleeping function called'
		[shift]='UBSAN: shift-out-of-bounds' [dma]='DMA-API: .*has not allocated'
		[freed]='KASAN: slab-use-after-free'
	)
	local faults=(locks atomic shift dma freed) console=$LOGS/debug.detectors.console
	local kdir fault status ktap_number=0 ktap_failures=0

	cp tests/harness/{Kbuild,misbehave.c} "$WORK"
	mkdir -p "$STALL"
	ln -sf "$TOP"/tests/debug/stall/* "$STALL"
	kdir=$(tools/vm --kernel debug --print kdir) && kbuild "$kdir" "$WORK" &&
		kbuild "$kdir" "$STALL" || return
	tools/vm --kernel debug --module "$WORK/misbehave.ko" --no-load --log "$console" \
		--cpus 1 "$SMALL" tests/debug/detectors.sh "$STALL/stall.ko" "${faults[@]}" leak \
		&>"$WORK/output"
	status=$?
	((status == EXIT_WARNING)) || cat "$WORK/output"

	echo "1..$((${#faults[@]} + 5))"
	for fault in "${faults[@]}"; do
		ktap_check "$fault: ${report[$fault]}" complains "$console" "${report[$fault]}"
	done
	ktap_check 'leak: unreferenced object' \
		grep -E 'unreferenced.*size (1234|2048)' "$WORK/output"
	ktap_check "siw's known leak is told apart" grep '^# siw leaked' "$WORK/output"
	ktap_check "iw_cm's known leak is told apart" grep '^# iw_cm leaked' "$WORK/output"
	ktap_check 'no object of the known leaks is reported' lacks -B4 '\[siw\]' "$WORK/output"
	ktap_check "siw's listener outlives clients that close at once" \
		lacks -m1 'listener has gone' "$WORK/output"
	((status == EXIT_WARNING && ktap_failures == 0))
}

# The cases of all scripts become one list, since only one level of nesting is counted.
part_selftests() {
	local line cases=0

	KRPING_SLOW=10 probed_guest selftests --cpus=1 -- \
		tests/selftests/run.sh "$@" | {
		while IFS= read -r line; do
			if [[ $line =~ ^\ \ ((not )?ok)\ [0-9]+(.*) ]]; then
				echo "${BASH_REMATCH[1]} $((++cases))${BASH_REMATCH[3]}"
			elif [[ ! $line =~ ^\ *(KTAP|1\.\.) ]]; then
				echo "# ${line#*# }"
			fi
		done
		echo "1..$cases"
	}
}

part_inject() {
	probed_guest inject --cpus=1 "$SMALL" "$NO_KMEMLEAK" "$NO_LOCKDEP" -- \
		build/debug-tests/inject "$@"
}

part_chaos() {
	probed_guest chaos "$SMALL" "$NO_KMEMLEAK" --append=preempt=full -- \
		build/debug-tests/chaos "${1:-1}" "${2:-${1:-200}}"
}

part_kmemleak() {
	probed_guest kmemleak "$SMALL" -- build/debug-tests/chaos "${1:-201}" "${2:-${1:-212}}"
}

# These four run on Debian's kernel, with the module as users build it.
part_hostile() {
	KRPING_CASE=$* KRPING_HOSTILE=1:0 KRPING_SLOW=5 tools/vm --timeout 3000 \
		--log "$LOGS/debug.hostile.console" tests/selftests/hostile.sh
}

part_load() {
	KRPING_CASE=$* tools/vm --memory 4096 --timeout 7200 --log "$LOGS/debug.load.console" \
		tests/debug/load.sh
}

part_refusals() {
	KRPING_TIMING=only tests/counted --memory 4096 --timeout 1800 \
		--log "$LOGS/debug.refusals.console" -- tests/debug/load.sh
}

# In counted time the clock jumps ahead whenever the guest has nothing to do.
part_idle() {
	tests/counted --log "$LOGS/debug.idle.console" -- tests/debug/idle.sh
}

(($#)) || { rm -rf "$COVERAGE"; set -- "${ALL[@]}"; }
[[ $* != quick ]] || set -- "${QUICK[@]}"
for part; do
	[[ " ${ALL[*]} " == *" ${part%%=*} "* ]] ||
		die "no part is called '${part%%=*}'; there are ${ALL[*]}, or quick alone"
done

WORK=$(mktemp -d -t krping-debug.XXXXXX)
trap 'rm -rf "$WORK"' EXIT
mkdir -p "$LOGS"
# This installs the compiler and the headers too. The guests cannot write to the checkout.
tools/vm --print kdir >/dev/null && make -s -C tests/debug && make -s -C tests/selftests &&
	make -s tools || exit

ktap_plan $#
for part; do
	name=${part%%=*}
	read -ra args <<<"${part:${#name}+1}"
	ktap_nested "$name" "part_$name" "${args[@]}"
done
ktap_exit
