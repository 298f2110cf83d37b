# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Reading the findings in the records of the file "out".

# finds FINDING...: there are these and no others, each as "KIND HOST,... [DIRECTION]".
finds() {
	local found

	found=$(jq -r 'select(.finding) | [.finding, (.hosts | join(",")), .direction // ""] |
		map(select(. != "")) | join(" ")' out) || fail 'the records are not whole'
	[[ $(sort <<<"$found") == "$(printf '%s\n' "$@" | sort)" ]] ||
		{ printf 'found:\n%s\nexpected:\n' "$found"; printf '%s\n' "$@"; cat err; exit 1; }
}

# finding KIND FIELD
finding() {
	jq -r --arg kind "$1" "select(.finding == \$kind) | $2" out
}

# because KIND PATTERN
because() {
	# shellcheck disable=SC2053 # it is a pattern
	[[ $(finding "$1" .reason) == $2 ]] || fail "the reason of $1 is: $(finding "$1" .reason)"
}

# pairs [TEST]: prints "CLIENT SERVER" for each record of the first pass.
pairs() {
	jq -r --arg test "${1:-write_bw}" \
		'select(.test == $test and (.retest | not)) | "\(.host) \(.peer_host)"' out
}
