#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# How many of the planted faults the explorer catches by itself, in a minute for each, and how
# short their programs become. This measures; it fails only if nothing was caught.
# Usage: tests/explore/faults.sh [TEXT...]    only the faults whose names hold a TEXT

# The builder is called through locked.
# shellcheck disable=SC2317

set -uo pipefail

SELF=$(realpath "$0")
TOP=${SELF%/tests/explore/*}
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tests/drivers.sh
. tests/drivers.sh
# shellcheck source=tests/faults/tables.sh
. tests/faults/tables.sh
# shellcheck source=tests/explore/known.sh
. tests/explore/known.sh

BUILD=$TOP/build/faults
BUDGET=60
# A shrinking that has begun goes on.
OVERRUN=40

# In the guest

# plant_one DRIVER FAULT
plant_one() {
	echo "$2" >"/sys/module/${MODULE[$1]}/parameters/fault"
}

# Whether the kernel log tells of a failure that the driver $1 does not have without the fault.
has_news() {
	local name

	while read -r name; do
		is_known "$1" "$name" || [[ ${STOCK[$1.$name]-} ]] || return 0
	done < <(dmesg | sed -n 's/.*krping: explore \([^ ]*\) failed: .*/\1/p')
	return 1
}

# explore DRIVER FAULT SECONDS: it is stopped at the first news.
explore() {
	local deadline=$((SECONDS + $3 + OVERRUN))

	dmesg -C
	echo clear >/proc/krping
	plant_one "$1" "$2"
	echo "loopback,addr=${ADDRESS[$1]},test=explore,duration=$3,timeout=2,background,name=$1" \
		>/proc/krping 2>/dev/null
	until has_news "$1" || ((SECONDS > deadline)) || grep -q . /proc/krping_results; do
		sleep 1
	done
	plant_one "$1" 0
	echo "stop=$1" >/proc/krping 2>/dev/null
	echo "await=$1" >/proc/krping 2>/dev/null
}

# A program counts only if it passes without the fault.
hunt() {
	local driver=${NAME[$1]%%.*} start=$SECONDS verdict name program reason slashes

	while ((SECONDS < start + BUDGET)); do
		explore "$driver" "$1" $((start + BUDGET - SECONDS))
		while read -r verdict name _ _ program reason; do
			[[ $verdict == fail && ! ${STOCK[$driver.$name]-} ]] || continue
			! is_known "$driver" "$name" || continue
			if [[ $program == - ]]; then
				echo "caught ${NAME[$1]} $((SECONDS - start)) - $reason"
				return
			elif echo "loopback,addr=${ADDRESS[$driver]},timeout=2,program=$program" \
				>/proc/krping 2>/dev/null; then
				slashes=${program//[^\/]/}
				echo "caught ${NAME[$1]} $((SECONDS - start)) $((${#slashes} + 1))" \
					"$name $program"
				return
			fi
			echo "# without the fault too: $driver $name $program"
			STOCK[$driver.$name]=1
		done <<<"$(explored "$driver")"
	done
	echo "missed ${NAME[$1]}"
}

in_guest() {
	local n

	[[ ${KRPING_GUEST-} == 1 ]] || die '--inside is for the guest'
	declare -A STOCK=()
	for n; do
		hunt "$n"
	done
}

# On the host

summarise() {
	awk '$1 == "caught" && $4 != "-" { print $4 }' "$1" | sort -n |
		awk -v all="${#CHOSEN[@]}" -v caught="$(grep -c ^caught "$1")" '{ steps[NR] = $1 }
			END { printf "%d of %d faults were caught; the median program has %d steps\n",
				     caught, all, steps[int(NR / 2) + 1] }'
	grep -q ^caught "$1"
}

# A fault may crash the guest, and then counts as missed.
on_host() {
	local left=("${CHOSEN[@]}") over

	WORK=$(mktemp -d -t krping-explore.XXXXXX) || exit
	trap 'rm -rf "$WORK"' EXIT
	locked "$BUILD.lock" drivers_build "$BUILD" plant
	while ((${#left[@]})); do
		"${DRIVERS_VM[@]}" --timeout $((${#left[@]} * 2 * (BUDGET + OVERRUN))) \
			--log "$WORK/console" -- "$SELF" --inside "${left[@]}" 2>/dev/null |
			grep --line-buffered -E '^(caught|missed|#) ' | tee -a "$WORK/results"
		over=$(grep -cE '^(caught|missed) ' "$WORK/results")
		left=("${CHOSEN[@]}")
		left=("${left[@]:over}")
		((${#left[@]})) || break
		echo "missed ${NAME[left[0]]}: the guest has ended" | tee -a "$WORK/results"
		left=("${left[@]:1}")
	done
	summarise "$WORK/results"
}

if [[ ${1-} == --inside ]]; then
	in_guest "${@:2}"
else
	choose "$@"
	on_host
fi
