#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# How long the report of a large simulated cluster takes to make and to open.
# Usage: tests/report/scale.sh [HOSTS [COMMANDS]]    (1024, and 3 or 1; 3 GiB in TMPDIR)
# The page is left as build/scale.html.

# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tools/vm.d/packages.sh
. "$TOP/tools/vm.d/packages.sh"
# shellcheck source=tests/report/browser.sh
. "$TOP/tests/report/browser.sh"

packages_need gcc:gcc make:make libjson-c-dev:/usr/include/json-c/json.h time:/usr/bin/time \
	"${PACKAGES_BROWSER[@]}"
make -s -j"$(nproc)" -C "$TOP/tools/krping" || exit
PAGE=$TOP/build/scale.html
cd "$WORK" || exit
awk -v hosts="${1:-1024}" -v commands="${2:-3}" -v faults=1 -f "$TOP/tests/report/simulate.awk" \
	>fabric.json || exit
echo "records: $(wc -l <fabric.json), $(($(stat -c %s fabric.json) >> 20)) MiB"
/usr/bin/time -f 'report: %e s, of which the CPU worked %U + %S s; %M KiB of memory' \
	"$TOP/krping" report --output "$PAGE" fabric.json || exit
rm fabric.json
echo "page: $(($(stat -c %s "$PAGE") >> 10)) KiB"
browser_start
devtools Performance.enable '{}'
browse "$PAGE"
# The second frame begins when the first has been drawn.
evaluate 'frame().then(frame).then(() => one("#grid td") && Math.round(performance.now()))'
[[ $REPLY != null ]] || fail 'the page has no heat map'
echo "open and drawn: $REPLY ms"
devtools Performance.getMetrics '{}'
jq -r '.metrics | from_entries | "CPU time of its process: \(.ProcessTime) s"' <<<"$REPLY"
