#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called through ktap_check
#
# The guest's part of run.sh, in the directory that holds the packages.
# Usage: guest.sh CHECKOUT VERSION

set -uo pipefail

[[ ${KRPING_GUEST-} == 1 ]] || { echo "This installs packages; run tests/install/run.sh." >&2; exit 2; }
# shellcheck source=tests/ktap.sh
. ./ktap.sh

CHECKOUT=$1 VERSION=$2
MODULES=/lib/modules/$(uname -r)

writable() {
	mkdir -p "/run/layers$1"/{upper,work} &&
		mount -t overlay -o "lowerdir=$1,upperdir=/run/layers$1/upper,workdir=/run/layers$1/work" \
			overlay "$1"
}

# A machine of its own: writable, with the stock modprobe, and only the modules that ours needs.
set_up() {
	local needed dir

	needed=$(modprobe --show-depends rdma_cm | awk '$1 == "insmod" { print $2 }') &&
		modprobe overlay || return
	for dir in /usr /etc /var; do
		writable $dir || return
	done
	mkdir -p /lib/modules && mount -t tmpfs tmpfs /lib/modules && mkdir -p "$MODULES/kernel" &&
		xargs cp -t "$MODULES/kernel" <<<"$needed" &&
		touch "$MODULES"/modules.{order,builtin,builtin.modinfo} || return
	mount -t tmpfs tmpfs "$CHECKOUT"
}

packages_install() {
	dpkg --no-triggers -i dkms_*.deb krping*.deb || return
	dkms status krping | grep -x "krping/$VERSION: added" || return
	dkms ldtarball --force built.tar.gz
	dkms install "krping/$VERSION" || return
	dkms status krping | grep ': installed' &&
		ls /usr/share/man/man8/krping.8.gz /usr/share/bash-completion/completions/krping
}

# siw has no windows, but only the installed krping-mw-peer can say so.
check_passes() {
	[[ ! -e /proc/krping ]] || return
	timeout 600 krping check --expect known-faults siw0 | tee /tmp/summary &&
		grep -E '^ +siw0 +9/9 +6/6 +6/6 +[1-9][0-9]+/[0-9]+ +skip +[1-9]' /tmp/summary &&
		grep "the peer's device has no type2 memory windows" /tmp/summary &&
		modinfo -n rdma_krping | grep "^$MODULES/updates/dkms/"
}

# Its status is 0 whatever happens.
kselftest_runs() {
	KRPING_DEVICES=siw0 timeout 400 kselftest/run_kselftest.sh -t krping:fr.sh 2>&1 | tee /tmp/tap &&
		grep -x 'ok 1 selftests: krping: fr.sh' /tmp/tap &&
		grep -E '^# ok [0-9]+ siw0 [^#]*$' /tmp/tap
}

packages_leave_nothing() {
	local left

	rmmod rdma_krping && dpkg --no-triggers --purge krping krping-dkms || return
	left=$(find "$MODULES" /var/lib/dkms /usr/sbin /usr/src -maxdepth 3 -name '*krping*') &&
		echo "$left" && [[ ! $left ]]
}

set_up || exit
unset KRPING_KO
PATH=/usr/sbin:/usr/bin:/sbin:/bin

ktap_plan 4
ktap_check 'the packages install, and dkms installs the module' packages_install
ktap_check 'krping check loads it and passes' check_passes
ktap_check "the kernel's run_kselftest.sh runs a selftest" kselftest_runs
ktap_check 'purging the packages leaves nothing' packages_leave_nothing
ktap_exit
