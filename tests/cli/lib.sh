# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the command's tests are written in. A case is a function called case_NAME, run in
# an empty directory. KRPING is the program, and KRPING_CASE picks cases by a part of NAME.

set -uo pipefail
shopt -s extglob
export LC_ALL=C

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=tests/ktap.sh
. "$TOP/tests/ktap.sh"

fail() {
	echo "$*"
	tail -n 40 out err 2>/dev/null
	exit 1
}

# exits STATUS ARG...: runs krping, with its output in the files "out" and "err".
exits() {
	local status=0

	timeout --foreground -k 10 "${LIMIT:-400}" "$KRPING" "${@:2}" >out 2>err || status=$?
	((status == $1)) || fail "krping ${*:2}: status $status, not $1"
}

# count FILE PATTERN: sets COUNT to how many of its lines match, with runs of blanks as one.
count() {
	local words

	COUNT=0
	while read -ra words; do
		# shellcheck disable=SC2053 # it is a pattern
		[[ ${words[*]} != $2 ]] || COUNT=$((COUNT + 1))
	done <"$1"
}

# lines FILE N PATTERN
lines() {
	count "$1" "$3"
	((COUNT == $2)) || fail "$1 has $COUNT lines like '$3', not $2"
}

# shows PATTERN...: each is one line of the output.
shows() {
	local pattern

	for pattern; do
		lines out 1 "$pattern"
	done
}

# warns PATTERN
warns() {
	lines err 1 "krping: $1"
}

same() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# within SECONDS COMMAND...: repeats COMMAND until it succeeds.
within() {
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS < deadline)) || fail "not within $1 s: ${*:2}"
		sleep 0.1
	done
}

run_case() (
	mkdir "$WORK/$1" && cd "$WORK/$1" || exit
	! declare -F after_case >/dev/null || trap after_case EXIT
	"case_$1"
)

# Runs the cases in the order in which the FILEs define them.
run_cases() {
	local names name

	mapfile -t names < <(sed -n "s/^case_\(.*${KRPING_CASE-}.*\)() {$/\1/p" "$@")
	ktap_plan ${#names[@]}
	for name in "${names[@]}"; do
		ktap_check "${name//_/ }" run_case "$name"
	done
	ktap_exit
}

WORK=$(mktemp -d -t krping-cli.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT
