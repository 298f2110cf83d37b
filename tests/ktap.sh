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

# ktap_check NAME COMMAND...: one case. COMMAND's output is shown if it fails.
ktap_check() {
	local output

	ktap_number=$((ktap_number + 1))
	if output=$("${@:2}" 2>&1); then
		echo "ok $ktap_number $1"
	else
		echo "# ${output//$'\n'/$'\n'# }"
		echo "not ok $ktap_number $1"
		ktap_failures=$((ktap_failures + 1))
	fi
}

ktap_exit() {
	exit $((ktap_failures > 0))
}
