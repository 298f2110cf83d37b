# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# In the guest: telling the stock drivers' failures from others.

# is_known DRIVER CASE
is_known() {
	local driver release name

	while IFS='|' read -r driver release name _; do
		[[ $name == ' explore: '* ]] || continue
		read -r _ name _ <<<"$name"
		# shellcheck disable=SC2053 # the columns are patterns
		[[ "$1 " != $driver || " $(uname -r) " != $release || $2 != $name ]] || return 0
	done <tests/selftests/known-faults
	return 1
}

# explored NAME: a line for each record of that run, with its verdict, case, counts and the rest.
explored() {
	jq -r --arg name "$1" 'select(.name == $name) |
		[.verdict, .case // "-", .programs // 0, .steps // 0, .program // "-", .reason // ""] |
		join(" ")' /proc/krping_results
}
