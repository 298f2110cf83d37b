# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# shellcheck disable=SC2034 # the results are for the scripts that source this
#
# Judging a run of test=mw or test=verbs. The cases that fail must be exactly those
# in known-faults: one that passes there has lost its teeth.

# shellcheck source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# known_cases TEST START: sets KNOWN to the patterns of this driver's faults that start so,
# and CHANCY to those of the races that it may or may not lose here.
known_cases() {
	local driver release name reason

	KNOWN=() CHANCY=()
	while IFS='|' read -r driver release name reason; do
		# shellcheck disable=SC2053 # the columns are patterns
		[[ "$DRIVER " == $driver && " $RELEASE " == $release &&
			$name == " $1: $2"* ]] || continue
		name=${name# "$1": }
		name=${name/% E[A-Z]* / }
		if [[ $reason == *'now and then'* || ($reason == *'two CPUs'* && $(nproc) == 1) ]]; then
			CHANCY+=("${name% }")
		else
			KNOWN+=("${name% }")
		fi
	done <"$HERE/known-faults"
}

# read_cases TEST: sets PASSED, FAILED and SKIPPED to the names of the cases.
read_cases() {
	local lines

	jq -rs --arg dev "$DEV" --arg test "$1" '
		if any(.test != $test or .role != "client" or .device != $dev or .case == null or
		       .rule == null or (.case as $c | .options | contains("case=" + $c) | not))
		then error("a record lacks a field")
		elif (map(.case) | unique | length) != length then error("a case has two records")
		else ("pass", "fail", "skip") as $v | map(select(.verdict == $v).case) | join(" ")
		end' "$RESULTS" >"$TMP/cases" || fail 'the records are wrong'
	mapfile -t lines <"$TMP/cases"
	read -ra PASSED <<<"${lines[0]}"
	read -ra FAILED <<<"${lines[1]}"
	read -ra SKIPPED <<<"${lines[2]}"
}

# stopwatch COMMAND...: sets MS, to be checked last so that a slow host hides no verdict.
stopwatch() {
	local start=${EPOCHREALTIME/./}

	"$@"
	MS=$(((${EPOCHREALTIME/./} - start) / 1000))
}

# judge TEST START: the run that has just ended had all the cases that start so.
judge() {
	local pattern known verdict=pass

	known_cases "$1" "$2"
	read_cases "$1"
	printf -v known '%s|' "${KNOWN[@]}"
	! pick "@($known)" "${PASSED[@]}" "${SKIPPED[@]}" ||
		fail "known faults were not found: ${PICKED[*]}"
	printf -v known '%s|' "${KNOWN[@]}" "${CHANCY[@]}"
	pick "@($known)" "${FAILED[@]}"
	[[ ${PICKED[*]} == "${FAILED[*]}" ]] ||
		fail "unknown faults: $(printf '%s\n' "${PICKED[@]}" "${FAILED[@]}" | sort | uniq -u)"
	for pattern in "${KNOWN[@]}"; do
		pick "$pattern" "${FAILED[@]}" || fail "known-faults names no case with $pattern"
	done

	((${#FAILED[@]} == 0)) || verdict=fail
	matches 'the write' "$verdict $VERDICT" 'pass OK|fail EIO'
	read_log
	logged 1 "krping: result verdict=$verdict test=$1 * passes=${#PASSED[@]} failures=${#FAILED[@]} skips=${#SKIPPED[@]}*"
	logged "${#FAILED[@]}" "krping: $1 $2*.* failed: ?*"
}

# stop_midway TEST VERB
stop_midway() {
	expect OK "$2,addr=$ADDR,port=$PORT,test=$1,background,name=c"
	within 15 has_a_record || fail 'no case ended'
	start_clock
	expect OK stop=c
	took 0 3000
	expect ECANCELED await=c
	record verdict=stopped errno=ECANCELED case=absent
}
