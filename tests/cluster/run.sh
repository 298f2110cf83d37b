#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# krping cluster against simulated hosts, with the controller under ASan and UBSan.
# Nothing here uses the module, the network, or the real ssh, srun or sudo.

# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tools/vm.d/packages.sh
. "$TOP/tools/vm.d/packages.sh"
# shellcheck source=tests/cluster/sim.sh
. "$TOP/tests/cluster/sim.sh"
# shellcheck source=tests/cluster/findings.sh
. "$TOP/tests/cluster/findings.sh"

KRPING=$WORK/checked/krping SIM=$WORK/plain/krping LIMIT=120
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
unset "${!SLURM_@}"

# screen STATUS ARG...: checks the cluster that hosts() has made.
screen() {
	exits "$1" cluster --rsh "${RSH@Q}" --krping "$SIM" --hosts "$HOSTS" "${@:2}"
}

# cluster STATUS ARG...: the same, with records.
cluster() {
	screen "$1" --json "${@:2}"
}

# alter HOST SED-SCRIPT: changes what the host says of itself.
alter() {
	sed -i "$2" "facts/n$1"
}

# shellcheck source=tests/cluster/blame.sh
. "$TOP/tests/cluster/blame.sh"
# shellcheck source=tests/cluster/layout.sh
. "$TOP/tests/cluster/layout.sh"
# shellcheck source=tests/cluster/launch.sh
. "$TOP/tests/cluster/launch.sh"
# shellcheck source=tests/cluster/usage.sh
. "$TOP/tests/cluster/usage.sh"

packages_need gcc:gcc make:make jq:jq libjson-c-dev:/usr/include/json-c/json.h \
	libxml2-utils:xmllint procps:pgrep
mkdir "$WORK"/{checked,plain}
# Optimising would take longer than it saves.
sim_build "$TOP/build/cluster/plain" "$SIM" '-O0 -g' >&2 || exit
sim_build "$TOP/build/cluster/checked" "$KRPING" \
	'-O0 -g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all' >&2 || exit
run_cases "$TOP"/tests/cluster/{blame,layout,launch,usage}.sh
