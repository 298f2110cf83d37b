#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called through ktap_check
#
# "make deb", "make install" and the kselftest collection. Nothing is installed on this
# machine: the packages go into a guest, and dkms itself is only unpacked.
#
# An emulated compiler is slow, so dkms builds the packaged source here, and
# the guest's dkms takes the result over.

set -uo pipefail

TOP=$(realpath "$(dirname "$0")/../..")
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tools/vm.d/packages.sh
. tools/vm.d/packages.sh
# shellcheck source=tests/install/dkms.sh
. tests/install/dkms.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh

packages_are_built() {
	tools/deb "$WORK" && ls "$WORK/krping_${VERSION}_"*.deb "$WORK/krping-dkms_${VERSION}_all.deb"
}

dkms_builds_the_packaged_source() {
	unpack_dkms && dpkg-deb -x "$WORK"/krping-dkms_*.deb "$WORK/root" && dkms_build &&
		host_dkms mktarball --archive "$WORK/built.tar.gz"
}

# staged TARGET: with the module that dkms has built, to spare a second build.
staged() {
	make -s -C "$WORK/tree" -o modules -o tools "$1" DESTDIR="$WORK/a stage" PREFIX=/opt/k \
		KDIR="$KDIR" && find "$WORK/a stage" ! -type d -printf '%P\n' | LC_ALL=C sort
}

install_and_uninstall_agree() {
	local left

	mkdir -p "$WORK/tree/tools" &&
		cp -r Makefile dkms.conf krping krping-mw-peer "$WORK/rdma_krping.ko" "$WORK/tree" &&
		cp -r tools/krping "$WORK/tree/tools" || return
	diff - <(staged install) <<-END || return
		lib/modules/$RELEASE/extra/rdma_krping.ko
		opt/k/sbin/krping
		opt/k/sbin/krping-mw-peer
		opt/k/share/bash-completion/completions/krping
		opt/k/share/man/man8/krping-mw-peer.8
		opt/k/share/man/man8/krping.8
	END
	[[ $("$WORK/a stage/opt/k/sbin/krping" --version) == "krping $VERSION" ]] &&
		left=$(staged uninstall) && echo "$left" && [[ ! $left ]]
}

# No real OFED is at hand. This shows only that its headers would be the ones found.
ofed_headers_come_first() {
	local source=$WORK/root/usr/src/krping-$VERSION output

	mkdir -p "$WORK/ofed/include/rdma" && : >"$WORK/ofed/Module.symvers" &&
		echo '#error from OFED' >"$WORK/ofed/include/rdma/ib_verbs.h" &&
		cp Makefile "$source" || return
	! output=$(make -s -C "$source" KDIR="$KDIR" OFED="$WORK/ofed" 2>&1) &&
		grep 'error from OFED' <<<"$output"
}

in_the_guest() {
	cp tests/install/guest.sh tests/ktap.sh tests/selftests/known-faults "$WORK" && cd "$WORK" &&
		"$TOP/tools/vm" --module rdma_krping.ko --no-load --timeout 900 \
			./guest.sh "$TOP" "$VERSION"
}

packages_need "${PACKAGES_VM[@]}" "${PACKAGES_DKMS[@]}"
KDIR=$(tools/vm --print kdir) || exit
RELEASE=${KDIR##*/linux-headers-}
make -s -j"$(nproc)" tools >&2 || exit
WORK=$(mktemp -d -t krping-install.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT

ktap_plan 7
ktap_check 'the packages are built' packages_are_built
ktap_check 'dkms builds the packaged source' dkms_builds_the_packaged_source
ktap_check 'make install and make uninstall agree' install_and_uninstall_agree
ktap_check 'OFED= puts its headers first' ofed_headers_come_first
ktap_check 'the selftests install as a kselftest collection' tools/kselftest "$WORK/kselftest"
ktap_nested 'with other releases of json-c and gnuplot' tests/install/releases.sh
ktap_nested 'in a guest, away from the checkout' in_the_guest
ktap_exit
