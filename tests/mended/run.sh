#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Apply patches/ to copies of the newest kernel's rxe and siw, and show that "krping check"
# then has no failure, and skips nothing that it runs on the stock drivers.
# Usage: tests/mended/run.sh [--kernel debug-latest] [--module FILE.ko] [--build | -- COMMAND [ARG...]]
#
#   --kernel NAME     the newest kernel as tools/vm calls it, if not "latest"
#   --module FILE.ko  use this rdma_krping.ko and build none; KRPING_MODULE is the same
#   --build           only build rdma_rxe.ko and siw.ko, into build/mended/
#   -- COMMAND        run COMMAND in a guest that has them, and return its status

# The checks are called through ktap_check, and the builders through locked.
# shellcheck disable=SC2317

set -uo pipefail

SELF=$(realpath "$0")
TOP=${SELF%/tests/mended/*}
CALLER=$PWD
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tools/vm.d/packages.sh
. tools/vm.d/packages.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh
# shellcheck source=tests/drivers.sh
. tests/drivers.sh

DRIVERS_KERNEL=latest
BUILD=$TOP/build/mended
LOGS=build/logs
DEVICES=(rxe0 siw0)
CHECK_SECONDS=1800

# Building

# mend DIR. The cache has no source of the RDMA core, so a patch to that is left out.
mend() {
	local apply=(patch -d "$1" -p4 --force --fuzz=0 --silent --no-backup-if-mismatch) file

	for file in patches/[0-9]*.patch; do
		if grep -q '^+++ b/drivers/infiniband/core/' "$file"; then
			continue
		elif "${apply[@]}" --dry-run <"$file" >/dev/null; then
			"${apply[@]}" <"$file" || exit
		elif "${apply[@]}" --dry-run --reverse <"$file" >/dev/null; then
			die "the newest kernel already has $file; delete that patch"
		else
			"${apply[@]}" --dry-run <"$file" >&2
			die "$file does not apply to the newest kernel; delete it if" \
				'the fault has been fixed there in another way, or else rebase it'
		fi
	done
}

build() {
	drivers_build "$BUILD" mend
	cp "$WORK"/{rdma_rxe,siw}.ko "$BUILD" || exit
}

# Checking

# boot NAME VM-COMMAND...: leaves the guest's output in LOGS/NAME.tap, and in WORK/NAME a line
# "VERDICT DEVICE CASE" for each case. Only the last boot counts, if tools/vm needed several.
boot() {
	local status

	"${@:2}" >"$LOGS/$1.tap" 2>&1
	status=$?
	awk '/booting again$/ { cases = "" }
		/^not ok/ { cases = cases "fail " $4 " " $5 "\n" }
		/^ok/ { cases = cases (/ # SKIP/ ? "skip " : "pass ") $3 " " $4 "\n" }
		END { printf "%s", cases }' "$LOGS/$1.tap" >"$WORK/$1"
	return "$status"
}

# cases NAME VERDICT DEVICE
cases() {
	awk -v verdict="$2" -v device="$3" '$1 == verdict && $2 == device { print $3 }' "$WORK/$1" |
		sort
}

# The status is that of the guest, or of a check that did not get to its verdict.
check_mended() {
	boot mended "${DRIVERS_VM[@]}" "${VM_OPTIONS[@]}" --timeout "$CHECK_SECONDS" \
		--log "$LOGS/mended.console" -- \
		sh -c "./krping check ${DEVICES[*]} --tap 2>/dev/null; test \$? -le 1" &&
		grep -q '^1\.\.[1-9]' "$LOGS/mended.tap" && return
	grep -v '^ok' "$LOGS/mended.tap" | tail -n 60
	return 1
}

no_failure() {
	[[ $(cases mended pass "$1") ]] || { echo 'no case passed'; return 1; }
	! grep -A2 "^not ok [0-9]* $1 " "$LOGS/mended.tap"
}

# only_skipped DEVICE: the options that pick its skipped cases, by whole groups where they can.
# The impatient ones skip if a busy host lets their retries run out, which the stock rxe's never do.
only_skipped() {
	awk -v device="$1" '$2 == device {
			group = match($3, /^[^.]+\.[^.]+\./) ? substr($3, 1, RLENGTH) : $3
			if ($1 == "skip" && $3 !~ /^verbs\.recovery\.impatient\./)
				skipped[$3] = group
			else
				ran[group]
		}
		END {
			for (name in skipped)
				print "--only=" (skipped[name] in ran ? name : skipped[name])
		}' "$WORK/mended" | sort -u
}

# The stock driver is given only what the mended one skipped, and must skip it all.
no_new_skip() {
	local only

	mapfile -t only < <(only_skipped "$1")
	((${#only[@]})) || return 0
	boot "mended.stock-$1" tools/vm --kernel "$DRIVERS_KERNEL" "${VM_OPTIONS[@]}" \
		--timeout "$CHECK_SECONDS" --log "$LOGS/mended.stock-$1.console" -- \
		sh -c './krping check --tap "$@" 2>/dev/null' - "$1" "${only[@]}"
	[[ -s $WORK/mended.stock-$1 ]] || { tail -n 60 "$LOGS/mended.stock-$1.tap"; return 1; }
	! comm -23 <(cases mended skip "$1") <(cases "mended.stock-$1" skip "$1") |
		grep -v '^verbs\.recovery\.impatient\.' |
		sed 's/$/ was skipped, but not on the stock driver/' | grep .
}

rejects_survive_reordering() {
	"${DRIVERS_VM[@]}" "${VM_OPTIONS[@]}" --log "$LOGS/mended.reorder.console" \
		tests/mended/reorder.sh
}

check() {
	local device

	ktap_plan $((2 + 2 * ${#DEVICES[@]}))
	ktap_check 'the check comes to its end, and the kernel does not warn' check_mended
	ktap_check 'siw0: rejects survive reordering' rejects_survive_reordering
	for device in "${DEVICES[@]}"; do
		echo "# $device: $(cases mended pass "$device" | wc -l) passed," \
			"$(cases mended fail "$device" | wc -l) failed," \
			"$(cases mended skip "$device" | wc -l) skipped"
		ktap_check "$device: no case fails" no_failure "$device"
		ktap_check "$device: no more is skipped than on the stock driver" \
			no_new_skip "$device"
	done
	ktap_exit
}

if [[ ${1-} == --kernel && ${2-} ]]; then
	DRIVERS_KERNEL=$2
	[[ $2 == latest ]] || BUILD+=-$2 LOGS+=/$2
	shift 2
fi
module=${KRPING_MODULE-}
if [[ ${1-} == --module && ${2-} ]]; then
	module=$2
	shift 2
fi
[[ $# == 0 || $* == --build || ($1 == -- && $# -gt 1) ]] ||
	die "usage: $0 [--kernel NAME] [--module FILE.ko] [--build | -- COMMAND [ARG...]]"
VM_OPTIONS=()
if [[ $module ]]; then
	[[ $module == /* ]] || module=$CALLER/$module
	[[ -f $module ]] || die "there is no module $module"
	VM_OPTIONS=(--module "$module")
fi

packages_need patch:patch
WORK=$(mktemp -d -t krping-mended.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT
locked "$BUILD.lock" build
[[ $* != --build ]] || exit 0
mkdir -p "$LOGS"
make -s -j"$(nproc)" tools >&2 || exit
if (($#)); then
	"${DRIVERS_VM[@]}" "${VM_OPTIONS[@]}" --log "$LOGS/mended.console" \
		--timeout "${KRPING_GUEST_SECONDS:-$CHECK_SECONDS}" "$@"
else
	check
fi
