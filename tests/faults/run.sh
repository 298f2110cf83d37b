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
# shellcheck source=tests/faults/tables.sh
. tests/faults/tables.sh

BUILD=$TOP/build/faults
CONSOLE=build/logs/faults.console
HANG_SECONDS=60

# On the host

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
