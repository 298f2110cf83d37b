#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Plant the faults of table.sh, verbs.sh and history-*.sh in copies of rxe and siw, and show in one
# guest that the module catches each.
# Usage: tests/faults/run.sh [TEXT...]    only the faults whose names hold a TEXT

# The checks are called through ktap_check, and the builders through locked.
# shellcheck disable=SC2317

set -uo pipefail

SELF=$(realpath "$0")
TOP=${SELF%/tests/faults/*}
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh
# shellcheck source=tests/drivers.sh
. tests/drivers.sh

BUILD=$TOP/build/faults
CONSOLE=build/logs/faults.console
HANG_SECONDS=60
COMPLAINED='the kernel complained'

# The table. A fault's number is its index in these, from 1.

NAME=() COMMAND=() ERRNO=() REASON=()
EDIT_FAULT=() EDIT_FILE=() EDIT_OLD=() EDIT_NEW=()

# fault DRIVER.NAME OPTIONS ERRNO REASON [FILE FRAGMENT REPLACEMENT]...
fault() {
	local n=$((${#NAME[@]} + 1))

	(($# >= 7 && $# % 3 == 1)) || die "${1-a fault}: wrong number of words in its entry"
	[[ ${MODULE[${1%%.*}]-} ]] || die "$1: a fault's name starts with rxe. or siw."
	NAME[n]=$1 COMMAND[n]=$2 ERRNO[n]=$3 REASON[n]=$4
	shift 4
	while (($#)); do
		EDIT_FAULT+=("$n") EDIT_FILE+=("${NAME[n]%%.*}/$1") EDIT_OLD+=("$2") EDIT_NEW+=("$3")
		shift 3
	done
}

# shellcheck source=tests/faults/table.sh
. tests/faults/table.sh
# shellcheck source=tests/faults/verbs.sh
. tests/faults/verbs.sh
# shellcheck source=tests/faults/history-qp.sh
. tests/faults/history-qp.sh
# shellcheck source=tests/faults/history-events.sh
. tests/faults/history-events.sh
# shellcheck source=tests/faults/history-srq.sh
. tests/faults/history-srq.sh
# shellcheck source=tests/faults/history-cq.sh
. tests/faults/history-cq.sh
# shellcheck source=tests/faults/history-map.sh
. tests/faults/history-map.sh
# shellcheck source=tests/faults/history-rw.sh
. tests/faults/history-rw.sh
# shellcheck source=tests/faults/history-handler.sh
. tests/faults/history-handler.sh
# shellcheck source=tests/faults/history-drain.sh
. tests/faults/history-drain.sh
# shellcheck source=tests/faults/history-recovery.sh
. tests/faults/history-recovery.sh
# shellcheck source=tests/faults/history-cm.sh
. tests/faults/history-cm.sh
# shellcheck source=tests/faults/history-datagram.sh
. tests/faults/history-datagram.sh
# shellcheck source=tests/faults/history-life.sh
. tests/faults/history-life.sh

# choose [TEXT...]: sets CHOSEN to the faults' numbers.
choose() {
	local n text

	CHOSEN=()
	for n in "${!NAME[@]}"; do
		for text in "${@:-}"; do
			[[ ${NAME[n]} != *"$text"* ]] || CHOSEN[n]=$n
		done
	done
	((${#CHOSEN[@]})) || die "no fault's name holds '$*'; see the tables in tests/faults/"
}

# On the host

# plant DIR
plant() {
	local driver edit n

	for driver in "${!MODULE[@]}"; do
		cp tests/faults/plant.[ch] "$1/$driver" || exit
		cat >>"$1/$driver/Makefile" <<-END
			${MODULE[$driver]}-y += plant.o
			ccflags-y += -include \$(src)/plant.h
		END
	done
	for edit in "${!EDIT_FILE[@]}"; do
		n=${EDIT_FAULT[edit]}
		drivers_substitute "$1/${EDIT_FILE[edit]}" "${EDIT_OLD[edit]}" \
			"${EDIT_NEW[edit]//FAULT/planted($n)}" "${NAME[n]}"
	done
}

# boot STATUS CONSOLE FAULT...: a warning hides the command's own status, so look at its output.
boot() {
	local status

	"${DRIVERS_VM[@]}" --timeout 2400 --log "$2" -- "$SELF" --inside "${@:3}" 2>"$WORK/errors" |
		tee "$WORK/output"
	status=${PIPESTATUS[0]}
	((status == $1)) || { cat "$WORK/errors"; return 1; }
	! grep -q '^not ok' "$WORK/output"
}

on_host() {
	local n quiet=() loud=()

	WORK=$(mktemp -d -t krping-faults.XXXXXX) || exit
	trap 'rm -rf "$WORK"' EXIT
	locked "$BUILD.lock" drivers_build "$BUILD" plant
	mkdir -p "${CONSOLE%/*}"
	for n in "${CHOSEN[@]}"; do
		if [[ ${REASON[n]} == *"$COMPLAINED"* ]]; then loud+=("$n"); else quiet+=("$n"); fi
	done
	ktap_plan $((!!${#quiet[@]} + !!${#loud[@]}))
	((!${#quiet[@]})) || ktap_nested faults boot 0 "$CONSOLE" "${quiet[@]}"
	((!${#loud[@]})) || ktap_nested 'faults that make the kernel warn' \
		boot "$EXIT_WARNING" "${CONSOLE%.*}.warnings.console" "${loud[@]}"
	ktap_exit
}

# In the guest

# attempt DRIVER FAULT COMMAND: sets OUTCOME to "pass", to the errno and reason of the
# first record that did not pass, or to what else went wrong.
attempt() {
	local switch=/sys/module/${MODULE[$1]}/parameters/fault error status record
	local fields='"errno":"([A-Z0-9]+)".*"reason":"(([^"\\]|\\.)*)"'

	echo clear >/proc/krping
	echo "$2" >"$switch" || exit
	error=$(timeout "$HANG_SECONDS" tee /proc/krping <<<"$3" 2>&1 >/dev/null)
	status=$?
	echo 0 >"$switch"
	record=$(grep -m 1 '"verdict":"fail"' /proc/krping_results)

	if ((status == 124)); then
		OUTCOME="no verdict in $HANG_SECONDS s"
	elif ((status == 0)); then
		OUTCOME=${record:+"the write succeeded despite $record"}
		: "${OUTCOME:=pass}"
	elif [[ $record =~ $fields ]]; then
		OUTCOME="${BASH_REMATCH[1]}: ${BASH_REMATCH[2]//\\\"/\"}"
	else
		OUTCOME="no record of a failure: $error"
	fi
}

# caught FAULT
caught() {
	local driver=${NAME[$1]%%.*} command

	command=loopback,addr=${ADDRESS[$driver]},seed=1,${COMMAND[$1]}
	echo "$command"
	attempt "$driver" 0 "$command"
	# A fault may give the driver a feature that it lacks.
	[[ $OUTCOME == pass || $OUTCOME == *'not supported' ]] || { echo "without the fault: $OUTCOME"; return 1; }
	attempt "$driver" "$1" "$command"
	# shellcheck disable=SC2053 # both are patterns
	if [[ $OUTCOME != ${ERRNO[$1]}:\ *${REASON[$1]}* ]]; then
		echo "expected ${ERRNO[$1]}: ${REASON[$1]}"
		echo "got $OUTCOME"
		return 1
	fi
	echo "# $OUTCOME" >&3
}

in_guest() {
	local n

	[[ ${KRPING_GUEST-} == 1 ]] || die '--inside is for the guest'
	ktap_plan "${#CHOSEN[@]}"
	for n in "${CHOSEN[@]}"; do
		ktap_check "${NAME[n]}" caught "$n" 3>&1
	done
	ktap_exit
}

if [[ ${1-} == --inside ]]; then
	CHOSEN=("${@:2}")
	in_guest
else
	choose "$@"
	on_host
fi
