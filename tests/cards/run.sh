#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The module on rxe and siw that are given the ways of real cards. Each part has a guest.
# Usage: tests/cards/run.sh quick | all | PART...
#
#   ways     one short run for each way
#   syncs    that a test fails without any one of the module's DMA calls
#   PROFILE  "krping check" under a profile of profiles.sh
#
# With "all", KRPING_CARDS picks the parts. With KRPING_EXPLORE_SECONDS, a profile is explored
# for so long instead of being checked.

# The parts are called through ktap_nested, and the builders through locked.
# shellcheck disable=SC2317

set -uo pipefail

SELF=$(realpath "$0")
TOP=${SELF%/tests/cards/*}
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tools/vm.d/module.sh
. tools/vm.d/module.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh
# shellcheck source=tests/drivers.sh
. tests/drivers.sh
# shellcheck source=tests/cards/profiles.sh
. tests/cards/profiles.sh

BUILD=$TOP/build/cards
LOGS=build/logs
QUICK=(mlx5)
ALL=(ways syncs "${PROFILES[@]}")
declare -A DOORBELL=([rxe]=rxe_sched_task [siw]=siw_sq_start)

# make_cards DIR
make_cards() {
	local driver

	for driver in "${!MODULE[@]}"; do
		cp -r tests/cards/device "$1/$driver/card" || exit
		cat >>"$1/$driver/Makefile" <<-END
			${MODULE[$driver]}-y += $(echo card/{cq,device,dma,mr,qp,ways,"$driver"}.o)
			ccflags-y += -include \$(src)/card/hooks.h
			CFLAGS_${driver}_verbs.o += -D${DOORBELL[$driver]}=card_${driver}_doorbell
		END
	done
	drivers_substitute "$1/rxe/rxe_mr.c" 'iova = sge->addr + offset;' \
		'@ iova = card_local_address(&mr->ibmr, iova);' mapped_lkey
}

# The module, with a switch that leaves out any one of its DMA calls.
build_omitting() {
	local calls='krping_buf_sync_(to_read|for_cpu|for_device)|ib_dma_(map_page|unmap_page|unmap_sg|sync_\w+)'
	local kdir file line call n=0

	mkdir "$WORK/module"
	module_sources | xargs cp --parents -t "$WORK/module" || exit
	cp tests/cards/omit.[ch] "$WORK/module" || exit
	echo 'rdma_krping-y += omit.o' >>"$WORK/module/Kbuild"
	# shellcheck disable=SC2016 # for sed and Kbuild
	echo 'ccflags-y += -include $(src)/omit.h' >>"$WORK/module/Kbuild"
	module_sources | sort | xargs grep -noP "^\t.*?\b\K($calls)(?=\()" >"$WORK/sites"
	while IFS=: read -r file line call; do
		n=$((n + 1))
		sed -i "${line}s/$call(/omit_&$n, /" "$WORK/module/$file"
	done <"$WORK/sites"
	update_tree "$WORK/module" "$BUILD-omit"
	kdir=$(tools/vm --kernel "$DRIVERS_KERNEL" --print kdir) &&
		kbuild "$kdir" "$BUILD-omit" KCFLAGS=-g0 && cp "$BUILD-omit/rdma_krping.ko" "$WORK"
}

part() {
	local vm=("${DRIVERS_VM[@]}" --append 'swiotlb=65536,force' --timeout 1200
		--log "$LOGS/cards.$1.console")

	case $1 in
	ways) "${vm[@]}" --nodes 2 tests/cards/ways.sh ;;
	syncs)
		locked "$BUILD-omit.lock" build_omitting &&
			"${vm[@]}" --module "$WORK/rdma_krping.ko" tests/cards/syncs.sh "$WORK/sites"
		;;
	*)
		if [[ ${KRPING_EXPLORE_SECONDS-} ]]; then
			"${vm[@]}" --timeout $((KRPING_EXPLORE_SECONDS + 600)) tests/cards/explore.sh "$1"
		else
			"${vm[@]}" tests/cards/check.sh "$1"
		fi
		;;
	esac
}

case $* in
'' | quick) parts=("${QUICK[@]}") ;;
all) read -ra parts <<<"${KRPING_CARDS:-${ALL[*]}}" ;;
*) parts=("$@") ;;
esac
for name in "${parts[@]}"; do
	[[ " ${ALL[*]} " == *" $name "* ]] || die "there is no '$name'; there are ${ALL[*]}"
done

WORK=$(mktemp -d -t krping-cards.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT
mkdir -p "$LOGS"
locked "$BUILD.lock" drivers_build "$BUILD" make_cards
make -s -j"$(nproc)" tools || exit
ktap_plan "${#parts[@]}"
for name in "${parts[@]}"; do
	ktap_nested "$name" part "$name"
done
ktap_exit
