#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called through ktap_check
#
# DKMS beside an OFED. No real one is at hand, so this is the kernel's own RDMA headers
# and symbols, changed so that the module shows which it was built with.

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

CRC=0x0fed0fed

# mock_ofed DIR: like an older one, it lacks functions that the kernel's headers have.
mock_ofed() {
	mkdir -p "$1/include/linux" && cp -r "${KDIR%-amd64}-common/include/rdma" "$1/include" &&
		sed -i -E 's/\b(rdma_set_min_rnr_timer|ibdev_to_node|ib_uses_virt_dma)\b/no_&/' \
			"$1"/include/rdma/*.h &&
		echo '#define rdma_disconnect ofed_disconnect' >"$1/include/linux/compat-2.6.h" &&
		sed -E -e '\|drivers/infiniband/core/|!d' -e "s/^0x\w+/$CRC/" \
			-e 's/\brdma_disconnect\b/ofed_disconnect/' -e 's|drivers/|/ofed/&|' \
			"$KDIR/Module.symvers" >"$1/Module.symvers"
}

dkms_builds_against_it() {
	mock_ofed "$WORK/root/usr/src/ofa_kernel/$(uname -m)/$RELEASE" && unpack_dkms &&
		make -s install-dkms DESTDIR="$WORK/root" && dkms_build || return
	modprobe --dump-modversions "$WORK/rdma_krping.ko" | grep -E 'rdma_|ib_|ofed_' >"$WORK/used"
	grep -w ofed_disconnect "$WORK/used" && ! grep -v "^$CRC" "$WORK/used" &&
		! grep rdma_set_min_rnr_timer "$WORK/used"
}

# chooses ANSWER PATH...: what dkms.conf makes of these files, for kernel K on machine A.
# shellcheck disable=SC2034,SC2154 # the variables are between dkms and dkms.conf
chooses() (
	cd "$(mktemp -d -p "$WORK")" || exit
	for path in "${@:2}"; do
		mkdir -p "${path%/*}" && echo KVERSION=K >"$path" || exit
	done
	kernelver=${KERNEL:-K} arch=A source_tree=src dkms_tree=dkms kernel_source_dir=kdir
	# shellcheck source=/dev/null
	. "$TOP/dkms.conf"
	answer=${MAKE[0]##* }${BUILD_DEPENDS[*]/#/ after }
	echo "${*:2}: '$answer', and should be '$1'"
	[[ $answer == "$1" ]]
)

each_layout_is_found() {
	local dir

	for dir in ofa_kernel/A/K ofa_kernel/K ofa_kernel-dkms/A/K ofa_kernel/default; do
		chooses "OFED=src/$dir" "src/$dir"/{Module.symvers,configure.mk.kernel} || return
	done
}

that_of_another_kernel_is_not() {
	KERNEL=L chooses OFED= src/ofa_kernel/{A/K,K,default}/{Module.symvers,configure.mk.kernel}
}

packages_need "${PACKAGES_VM[@]}" "${PACKAGES_DKMS[@]}"
KDIR=$(tools/vm --print kdir) || exit
RELEASE=${KDIR##*/linux-headers-}
WORK=$(mktemp -d -t krping-ofed.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT

ktap_plan 4
ktap_check "dkms builds with OFED's headers and symbols" dkms_builds_against_it
ktap_check 'OFED is found in each of its places' each_layout_is_found
ktap_check "another kernel's OFED is left alone" that_of_another_kernel_is_not
ktap_check 'an OFED that dkms builds comes first' \
	chooses 'OFED= after mlnx-ofed-kernel' dkms/mlnx-ofed-kernel/24.10/source/dkms.conf
ktap_exit
