#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Run the selftests, as root, with the module loaded and idle. They drop its records.
# Usage: run.sh [SCRIPT...]
#
#   KRPING_CASE     run only the cases whose name holds this text
#   KRPING_DEVICES  the devices to test, such as "mlx5_0 rxe0" (all that are active
#                   and have an IPv4 address). To choose the addresses too:
#                   DEVICE,INTERFACE,IPV4[,IPV6[,LINK-LOCAL]]
#   KRPING_PORT     the first of some 300 free ports (21000)
#   KRPING_SLOW     stretch the upper time limits by this factor (1; 5 in a guest)
#   KRPING_TIMING   "only" runs just the cases that are marked as bounded or paced, and
#                   "apart" all but the paced ones
#   KRPING_BIN      where "make" in this directory left its programs
#   KRPING_GUEST=1  the machine is disposable: cases may delete RDMA links, add
#                   addresses, and reload the module from KRPING_KO

# shellcheck source=runner.sh
. "$(dirname "$0")/runner.sh"

if (($# == 0)); then
	while read -ra words; do
		[[ ${words[0]-} != TEST_PROGS ]] || set -- "$@" "${words[@]:2}"
	done <"$HERE/Makefile"
	if [[ ${KRPING_TIMING-} == only ]]; then
		mapfile -t words < <(cd "$HERE" && grep -lE '^\s*(bounded|paced) ' "$@")
		set -- "${words[@]}"
	fi
fi
limit=$(($(sed -n 's/^timeout=//p' "$HERE/settings") * SLOW))
discover_devices

echo 'KTAP version 1'
echo "1..$#"
number=0 failures=0 skips=0
for script; do
	script=${script##*/} start=$SECONDS
	script=${script%.sh}
	timeout --foreground -k 10 "$limit" "$HERE/$script.sh" </dev/null 2>&1 |
		while IFS= read -r line; do echo "  $line"; done
	status=${PIPESTATUS[0]} number=$((number + 1))
	echo "# $script took $((SECONDS - start)) s"
	case $status in
	0) echo "ok $number $script" ;;
	"$KSFT_SKIP") echo "ok $number $script # SKIP"; skips=$((skips + 1)) ;;
	124 | 137) echo "not ok $number $script # TIMEOUT $limit s"; failures=$((failures + 1)) ;;
	*) echo "not ok $number $script # exit=$status"; failures=$((failures + 1)) ;;
	esac
done
((skips < $#)) || exit "$KSFT_SKIP"
exit $((failures > 0))
