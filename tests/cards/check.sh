#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# In the guest: "krping check" under one card's profile.
# Usage: check.sh PROFILE

# The checks are called through ktap_check.
# shellcheck disable=SC2317

set -uo pipefail
shopt -s extglob

# shellcheck source=tests/cards/card.sh
. tests/cards/card.sh
# shellcheck source=tests/cards/profiles.sh
. tests/cards/profiles.sh

NAME=$1
EXIT_SKIP=4

# With everything skipped there is nothing to pass.
no_failure() {
	local expected=0

	[[ ${SKIPS[$NAME]} != '*' ]] || expected=$EXIT_SKIP
	((CHECK_STATUS != expected)) || return 0
	echo "krping check exited with $CHECK_STATUS"
	grep -A2 '^not ok' /tmp/tap
	return 1
}

skips_what_it_lacks() {
	local words lacks verdict name wrong=0

	read -rd '' -a words <<<"${SKIPS[$NAME]}"
	printf -v lacks '%s|' "${words[@]}"
	while read -r verdict name; do
		# shellcheck disable=SC2053 # a pattern
		if [[ $name == @($lacks) ]]; then
			[[ $verdict != skip ]] || continue
			echo "$name ran"
		else
			[[ $verdict == skip ]] || continue
			grep -F " $name # SKIP" /tmp/tap
		fi
		wrong=1
	done </tmp/cases
	[[ -s /tmp/cases ]] && ((!wrong))
}

read -rd '' -a words <<<"${WAYS[$NAME]}"
card "${SOFT[$NAME]}" "${words[@]}" || exit
./krping check "$DEV" --expect tests/selftests/known-faults --tap >/tmp/tap 2>/dev/null
CHECK_STATUS=$?
awk '/^not ok/ { print "fail", $5 }
	/^ok/ { print / # SKIP known failure/ ? "known" : / # SKIP/ ? "skip" : "pass", $4 }' \
	/tmp/tap >/tmp/cases

ktap_plan 3
echo "# $NAME:$(cut -d' ' -f1 /tmp/cases | sort | uniq -c | tr -s ' \n' ' ')"
ktap_check "$NAME: no failure beyond those of ${SOFT[$NAME]}" no_failure
ktap_check "$NAME: only what it lacks is skipped" skips_what_it_lacks
ktap_check "$NAME: the card has no complaint" card_is_content
ktap_exit
