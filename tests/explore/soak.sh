#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The explorer must raise no false alarm. A failure is a fault of the model, or a new one of a driver.
# Usage: tests/explore/soak.sh mended [SECONDS [KERNEL]]  both mended drivers at once, with risky
#        tests/explore/soak.sh cards [SECONDS [PROFILE...]]   each imitated card
#        tests/explore/soak.sh stock [SECONDS [KERNEL]]   both drivers as they are
#
# Stock drivers, which the cards are made of, may fail as known-faults says. KRPING_SEED repeats a run.

# The checks are called through ktap_check.
# shellcheck disable=SC2317

set -uo pipefail

SELF=$(realpath "$0")
cd "${SELF%/tests/explore/*}" || exit
# shellcheck source=tests/ktap.sh
. tests/ktap.sh
# shellcheck source=tests/drivers.sh
. tests/drivers.sh
# shellcheck source=tests/explore/known.sh
. tests/explore/known.sh

SPARE_SECONDS=300
KMEMLEAK=/sys/kernel/debug/kmemleak

# judge DRIVER KIND
judge() {
	local verdict name programs steps rest passed=0 wrong=0

	echo "await=$1" >/proc/krping 2>/dev/null
	while read -r verdict name programs steps rest; do
		if [[ $verdict == pass ]]; then
			passed=1
			echo "# $1: $programs programs, $steps steps" >&3
		elif [[ $2 == mended ]] || ! is_known "$1" "$name"; then
			echo "$name: program=$rest"
			wrong=1
		fi
	done < <(explored "$1")
	((passed && !wrong))
}

# inside KIND SECONDS DRIVER...
inside() {
	local driver options=test=explore,duration=$2,seed=${KRPING_SEED:-$RANDOM},background

	[[ $1 != mended ]] || options+=,risky
	# Nothing here scans for leaks, and noting each allocation takes time.
	[[ ! -e $KMEMLEAK ]] || echo off >"$KMEMLEAK"
	echo "# $options"
	ktap_plan $(($# - 2))
	for driver in "${@:3}"; do
		echo "loopback,addr=${ADDRESS[$driver]},name=$driver,$options" >/proc/krping
	done
	for driver in "${@:3}"; do
		ktap_check "$driver: no false alarm" judge "$driver" "$1" 3>&1
	done
}

seconds=${2:-3600}
case ${1-} in
--inside)
	inside "${@:2}"
	ktap_exit
	;;
mended)
	KRPING_GUEST_SECONDS=$((seconds + SPARE_SECONDS)) \
		tests/mended/run.sh --kernel "${3:-latest}" -- "$SELF" --inside mended "$seconds" rxe siw
	;;
stock)
	tools/vm --kernel "${3:-latest}" --timeout $((seconds + SPARE_SECONDS)) \
		"$SELF" --inside stock "$seconds" rxe siw
	;;
cards)
	# shellcheck source=tests/cards/profiles.sh
	. tests/cards/profiles.sh
	profiles=("${@:3}")
	for name in "${PROFILES[@]}"; do
		[[ $# -gt 2 || ${SKIPS[$name]} == '*' ]] || profiles+=("$name")
	done
	KRPING_EXPLORE_SECONDS=${2:-300} tests/cards/run.sh "${profiles[@]}"
	;;
*)
	sed -n '/^# Usage/,/^#$/s/^# //p' "$SELF" >&2
	exit 2
	;;
esac
