# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The debug kernels, built with debug.config in the cache: "debug" is Debian's 6.12 with a mended
# siw, and "debug-latest" its newest kernel as it is.
# The objects stay, so that a change of configuration rebuilds only what it must.

DEBUG_CONFIG=$TOP/tools/vm.d/debug.config
# Of its options, the newest kernel no longer offers these.
DEBUG_RETIRED='PREEMPT_VOLUNTARY|PROC_SYSCTL|LIBCRC32C'

# debug_fetch DIR
debug_fetch() {
	[[ ! -d $1/source ]] || return 0
	rm -rf "$1"
	mkdir -p "$1/tmp"
	if [[ $KERNEL_NAME == debug ]]; then
		debian_download 6.12 "$1/tmp" '^linux-source-'
	else
		foreign_download latest "$1/tmp" '^linux-source-'
	fi
	debian_unpack_source "$1"/tmp/linux-source-*.deb "$1/tmp/source"
	mv "$1/tmp/source" "$1"
	rm -rf "$1/tmp"
}

# Known faults of siw's, in docs/driver-faults.md, that would end the watch on the module:
# lockdep stops at its first report, and a listener that is freed, or that misses a
# connection, ends in a panic. Each edit may be repeated.
debug_mend_siw() {
	local siw=$1/source/drivers/infiniband/sw/siw
	local queue=siw_cm_queue_work listening=SIW_EPSTATE_LISTENING

	sed -i -E 's/\b(read_(un)?lock)(\(&sk->sk_callback_lock\))/\1_bh\3/' "$siw"/siw_{cm,qp}.c
	sed -i -E -e "s/^(\t+)($queue.*_PEER_CLOSE)/\1if (cep->state != $listening) \2/" \
		-e "s/^\tcep->state = $listening;$/& $queue(cep, SIW_CM_WORK_ACCEPT);/" \
		"$siw/siw_cm.c"
}

# Kconfig drops an option whose dependencies are not met, and says nothing.
debug_configure() {
	local lost retired=

	[[ $KERNEL_NAME == debug ]] || retired=$DEBUG_RETIRED
	make -s -C "$1/source" O="$1/build" KCONFIG_ALLCONFIG="$DEBUG_CONFIG" allnoconfig >&2 ||
		die "cannot configure the debug kernel"
	! lost=$(grep ^CONFIG_ "$DEBUG_CONFIG" | grep -vE "^CONFIG_($retired)=" |
		grep -vxFf "$1/build/.config") ||
		die "the debug kernel's configuration has lost ${lost//$'\n'/ }"
}

debug_recipe() {
	grep ^CONFIG_ "$DEBUG_CONFIG"
	declare -f debug_mend_siw
}

# debug_build DIR. The file "options" is written last and marks it whole.
debug_build() {
	! debug_recipe | cmp -s - "$1/options" || return 0
	packages_need "${PACKAGES_DEBUG[@]}"
	debug_fetch "$1"
	rm -f "$1/options"
	[[ $KERNEL_NAME != debug ]] || debug_mend_siw "$1"
	debug_configure "$1"
	say "building the debug kernel in $1; the first time takes 10 to 20 minutes on two cores"
	timeout --foreground 7200 make -s -j"$(nproc)" -C "$1/build" vmlinux modules >&2 ||
		die "the debug kernel does not build"
	debug_recipe >"$1/options"
}

# debug_kernel NAME
debug_kernel() {
	local dir=$CACHE/$1

	KERNEL_NAME=$1
	locked "$dir.lock" debug_build "$dir"
	QEMU_BOOT_LIMIT=600
	KERNEL_ROOT=$dir/root
	KERNEL_KDIR=$dir/build
	KERNEL_IMAGE=$dir/build/vmlinux
	KERNEL_SOURCE=$dir/source
	KERNEL_RELEASE=$(<"$KERNEL_KDIR/include/config/kernel.release")
	locked "$KERNEL_ROOT.lock" tree_index
}
