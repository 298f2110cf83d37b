#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# krping report, under ASan and UBSan, and its pages in Chromium.

# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tools/vm.d/packages.sh
. "$TOP/tools/vm.d/packages.sh"
# shellcheck source=tests/report/browser.sh
. "$TOP/tests/report/browser.sh"
# shellcheck source=tests/cluster/sim.sh
. "$TOP/tests/cluster/sim.sh"

# It also stands in for the hosts of a cluster.
KRPING=$WORK/krping
# Written by the module in a guest: two sweeps of size.
SAMPLE=$TOP/tests/cli/sample.json
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
unset KRPING_CHART_JS "${!SLURM_@}"

# result TEST VERDICT [FIELDS]: later FIELDS, in JSON, replace earlier ones.
result() {
	local why=''

	[[ $2 == pass ]] || why=',"errno":"EIO","reason":"it went wrong"'
	printf '{"schema":1,"role":"client","test":"%s","verdict":"%s"%s,"device":"rxe0"%s}\n' \
		"$1" "$2" "$why" "${3:+,$3}"
}

# pair FROM TO VERDICT [FIELDS]
pair() {
	result write_bw "$3" "\"host\":\"$1\",\"peer_host\":\"$2\"${4:+,$4}"
}

# speed MIB/S: the fields of a bandwidth at 4 KiB.
speed() {
	echo "\"size\":4096,\"iters\":1000,\"bytes_per_s\":$(($1 << 20))"
}

# cluster HOSTS [VARIABLE=VALUE...]: see simulate.awk.
cluster() {
	local setting settings=()

	for setting in "hosts=$1" "${@:2}"; do
		settings+=(-v "$setting")
	done
	awk "${settings[@]}" -f "$TOP/tests/report/simulate.awk"
}

# view ARG...: makes a page and opens it.
view() {
	exits 0 report "$@"
	browse krping.html
}

# An exception, a refused load and a breach of the page's policy each leave a line there.
after_case() {
	local status=$?

	console_log
	[[ $REPLY == '[]' ]] || fail "the browser's console has $REPLY"
	exit "$status"
}

# shellcheck source=tests/report/verdict.sh
. "$TOP/tests/report/verdict.sh"
# shellcheck source=tests/report/heat.sh
. "$TOP/tests/report/heat.sh"
# shellcheck source=tests/report/cluster.sh
. "$TOP/tests/report/cluster.sh"
# shellcheck source=tests/report/sections.sh
. "$TOP/tests/report/sections.sh"
# shellcheck source=tests/report/text.sh
. "$TOP/tests/report/text.sh"

packages_need gcc:gcc make:make libjson-c-dev:/usr/include/json-c/json.h gnuplot-nox:gnuplot \
	"${PACKAGES_BROWSER[@]}"
sim_build "$TOP/build/report" "$KRPING" \
	'-Werror -fsanitize=address,undefined -fno-sanitize-recover=all' >&2 || exit
browser_start
run_cases "$TOP"/tests/report/{verdict,heat,cluster,sections,text}.sh
