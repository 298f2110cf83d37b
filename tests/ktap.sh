# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# KTAP for the checks that run on the host.

ktap_number=0 ktap_failures=0

# ktap_plan COUNT
ktap_plan() {
	echo 'KTAP version 1'
	echo "1..$1"
}

# ktap_result NAME STATUS
ktap_result() {
	ktap_number=$((ktap_number + 1))
	(($2 == 0)) || { printf 'not '; ktap_failures=$((ktap_failures + 1)); }
	echo "ok $ktap_number $1"
}

# ktap_check NAME COMMAND...: one case. COMMAND's output is shown if it fails.
ktap_check() {
	local output status=0

	output=$("${@:2}" 2>&1) || { status=1; echo "# ${output//$'\n'/$'\n'# }"; }
	ktap_result "$1" "$status"
}

# ktap_nested NAME COMMAND...: one case that sums up those which COMMAND prints as it goes.
ktap_nested() {
	local start=$SECONDS status

	# A second boot starts only this case again, so count.awk must not start over.
	"${@:2}" </dev/null 2>&1 | sed -u 's/booting again$/&./; s/^/  /'
	status=${PIPESTATUS[0]}
	echo "# $1 took $((SECONDS - start)) s"
	ktap_result "$1" "$status"
}

ktap_exit() {
	exit $((ktap_failures > 0))
}
