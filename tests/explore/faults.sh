#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# How many of the planted faults the explorer catches by itself, in a minute for each, and how
# short their programs become. This measures; it fails only if nothing was caught.
# Usage: tests/explore/faults.sh [TEXT...]    only the faults whose names hold a TEXT
# KRPING_GUESTS says how many guests run at a time; by default, one for each CPU.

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

# In the guest

# plant_one DRIVER FAULT
plant_one() {
	echo "$2" >"/sys/module/${MODULE[$1]}/parameters/fault"
}

# is_old DRIVER CASE: whether the driver fails so by itself.
is_old() {
	[[ ${STOCK[$1.$2]-} ]] || { is_known "$1" "$2" && STOCK[$1.$2]=1; }
}

# await_news DRIVER SECONDS: until the log tells of a failure that is new, or of the run's end.
await_news() {
	local deadline=$((SECONDS + $2)) line name

	while ((SECONDS < deadline)); do
		read -r -t 1 -u "$LOG" line || continue
		[[ $line != *'krping: result '* ]] || return 0
		[[ $line == *'krping: explore meets '* ]] || continue
		read -r name _ <<<"${line#* meets }"
		is_old "$1" "$name" || [[ ${TRIED[$name]-} ]] || return 0
	done
}

# run DRIVER OPTIONS
run() {
	echo clear >/proc/krping
	echo "loopback,addr=${ADDRESS[$1]},test=explore,timeout=2,name=$1,$2" >/proc/krping 2>/dev/null
}

# search DRIVER SECONDS: it is stopped at the first news, and shrinks no more.
search() {
	local line

	echo 'krping: next search' >/dev/kmsg
	while read -r -t 60 -u "$LOG" line && [[ $line != *'next search' ]]; do :; done
	run "$1" count=0,background
	await_news "$1" "$2"
	echo "stop=$1" >/proc/krping 2>/dev/null
	echo "await=$1" >/proc/krping 2>/dev/null
}

# is_the_faults DRIVER FAULT CASE PROGRAM: sets SHRUNK to its case and its program. They count only
# if that program fails again with the fault, and does not in as many runs without it. Some faults
# strike only once, at their so-manieth chance.
is_the_faults() {
	local runs name program

	for runs in 5 50; do
		plant_one "$1" "$2"
		run "$1" "program=$4,case=${3%%.*}.,count=$runs,duration=10,shrink"
		plant_one "$1" 0
		read -r _ name _ _ program _ < <(explored "$1" | grep ^fail)
		[[ ! $name ]] || break
	done
	SHRUNK=("${name:-nothing}" "$program")
	[[ $name && $program != - ]] || return
	! is_old "$1" "$name" || return
	run "$1" "program=$program,case=$name,count=$runs,duration=10"
	! explored "$1" | grep -q "^fail $name " || { STOCK[$1.$name]=1 && return 1; }
}

hunt() {
	local driver=${NAME[$1]%%.*} spent=0 start records verdict name program reason slashes
	local -A TRIED=()

	while ((spent < BUDGET)); do
		plant_one "$driver" "$1"
		start=$SECONDS
		search "$driver" $((BUDGET - spent))
		records=$(explored "$driver")
		spent=$((spent + SECONDS - start))
		plant_one "$driver" 0
		while read -r verdict name _ _ program reason; do
			[[ $verdict == fail && ! ${TRIED[$name]-} ]] || continue
			! is_old "$driver" "$name" || continue
			if [[ $program == - ]]; then
				echo "caught ${NAME[$1]} $spent - $reason"
				return
			elif is_the_faults "$driver" "$1" "$name" "$program"; then
				slashes=${SHRUNK[1]//[^\/]/}
				echo "caught ${NAME[$1]} $spent $((${#slashes} + 1)) ${SHRUNK[*]}"
				return
			fi
			echo "# not the fault: $driver $name, replayed as ${SHRUNK[*]}"
			TRIED[$name]=1
		done <<<"$records"
	done
	echo "missed ${NAME[$1]}"
}

in_guest() {
	local n

	[[ ${KRPING_GUEST-} == 1 ]] || die '--inside is for the guest'
	declare -A STOCK=()
	exec {LOG}< <(dmesg --follow | grep --line-buffered 'krping: ')
	for n; do
		hunt "$n"
	done
}

# On the host

# A fault that ends the whole session, as one on its control connection does, has no program.
summarise() {
	awk '$1 == "caught" && $4 != "-" { print $4 }' "$1" | sort -n |
		awk -v all="${#CHOSEN[@]}" -v caught="$(grep -c ^caught "$1")" '{ steps[NR] = $1 }
			END { printf "%d of %d faults were caught, %d of them with a program; the median has %d steps\n",
				     caught, all, NR, steps[int(NR / 2) + 1] }'
	grep -q ^caught "$1"
}

# hunt_in_guests RESULTS FAULT...: a fault may crash the guest, and then counts as missed.
hunt_in_guests() {
	local all=("${@:2}") left=("${@:2}") over

	while ((${#left[@]})); do
		"${DRIVERS_VM[@]}" --module "$WORK/rdma_krping.ko" --log "$1.console" \
			--cpus 1 --append slub_debug=- --timeout $((${#left[@]} * 4 * BUDGET)) \
			-- "$SELF" --inside "${left[@]}" 2>/dev/null |
			grep --line-buffered -E '^(caught|missed|#) ' | tee -a "$1"
		over=$(grep -cE '^(caught|missed) ' "$1")
		left=("${all[@]:over}")
		((${#left[@]})) || break
		echo "missed ${NAME[left[0]]}: the guest has ended" | tee -a "$1"
		left=("${left[@]:1}")
	done
}

# A search spends most of its time waiting, so several guests share the host well.
on_host() {
	local guests=${KRPING_GUESTS:-$(nproc)} shares=() i=0 n

	WORK=$(mktemp -d -t krping-explore.XXXXXX) || exit
	trap 'rm -rf "$WORK"' EXIT
	locked "$BUILD.lock" drivers_build "$BUILD" plant
	tools/vm --kernel "$DRIVERS_KERNEL" --prepare || exit
	cp "build/$DRIVERS_KERNEL/rdma_krping.ko" "$WORK" || exit
	for n in "${CHOSEN[@]}"; do
		shares[i % guests]+=" $n"
		((++i))
	done
	for i in "${!shares[@]}"; do
		# shellcheck disable=SC2086 # the numbers are words
		hunt_in_guests "$WORK/$i.results" ${shares[i]} &
	done
	wait
	cat "$WORK"/*.results >"$WORK/all"
	summarise "$WORK/all"
}

if [[ ${1-} == --inside ]]; then
	in_guest "${@:2}"
else
	choose "$@"
	on_host
fi
