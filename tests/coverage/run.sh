#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# How much of rxe and siw "krping check" executes, of the lines that a kernel consumer can reach.

# The checks are called through ktap_check, and the builders through locked.
# shellcheck disable=SC2317

set -uo pipefail

SELF=$(realpath "$0")
TOP=${SELF%/tests/coverage/*}
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tests/ktap.sh
. "$TOP/tests/ktap.sh"
# shellcheck source=tests/drivers.sh
. "$TOP/tests/drivers.sh"

GOAL=90
DRIVERS=(rxe siw)
BUILD=$TOP/build/coverage
KEPT=$BUILD/last
LOGS=build/logs

usage() {
	cat <<END
Usage: tests/coverage/run.sh [--module FILE.ko] [--add] [-- ARGUMENT OF krping check...]
       tests/coverage/run.sh --again

Runs "krping check" on copies of rxe and siw that count their lines, and prints
what is left. Fails if either has under $GOAL % of the lines that a kernel consumer
can reach, which are all but those of tests/coverage/unreachable.

  --module FILE.ko   use this rdma_krping.ko, and build none
  --add              add to the last run's counts, as in --add -- --only verbs.srq
  --again            report on the last run's counts, and boot nothing

build/coverage/annotated/ gets the sources with each line's count, ##### for a
line that is left, and the kind of its entry for an unreachable one.
END
}

opt_module=() opt_add='' opt_again='' opt_check=()

parse_options() {
	while (($#)); do
		case $1 in
		--) opt_check=("${@:2}"); break ;;
		-h | --help) usage; exit 0 ;;
		--add) opt_add=1 ;;
		--again) opt_again=1 ;;
		--module=*) set -- --module "${1#*=}" "${@:2}"; continue ;;
		--module)
			[[ -f ${2-} ]] || die "--module takes a file, not '${2-}'"
			opt_module=(--module "$(realpath -- "$2")")
			shift
			;;
		*) die "unknown option '$1'; see --help" ;;
		esac
		shift
	done
	[[ ! $opt_again || ! $opt_add${opt_module[*]}${opt_check[*]} ]] ||
		die '--again takes no other option'
	[[ ! $opt_again$opt_add || -s $KEPT/counts ]] || die 'there is no earlier run'
}

# instrument DIR. gcov derives most counts from a few, so an increment lost between two CPUs
# would make lines look executed. gcc optimises a little before it adds the counters, which would
# fold away a line such as "return -EINVAL;" and so hide that it is never reached.
instrument() {
	local driver objects

	for driver in "${DRIVERS[@]}"; do
		mkdir -p "$WORK/last/source/$driver" "$1/$driver/gcov"
		cp "$1/$driver"/*.[ch] "$WORK/last/source/$driver" || exit
		cp tests/coverage/*.[ch] "$1/$driver/gcov" || exit
		objects=${MODULE[$driver]}-y
		cat >>"$1/$driver/Makefile" <<-END
			counting := -fprofile-arcs -ftest-coverage -fprofile-info-section
			counting += -fprofile-update=atomic -fprofile-filter-files=/$driver/$driver
			counting += -fno-early-inlining -fdisable-tree-early_optimizations
			\$(foreach o,\$($objects),\$(eval CFLAGS_\$(o) += \$(counting)))
			$objects := gcov/first.o \$($objects) gcov/dump.o
		END
	done
}

# The graphs are copied under the lock, so that they stay those of the modules.
build() {
	drivers_build "$BUILD/drivers" instrument 2> >(grep -v 'note: disable pass' >&2)
	(cd "$BUILD/drivers" && cp --parents -- */*.gcno "$WORK")
}

# Prints "DRIVER/FILE LINE COUNT" for each of the drivers' lines that has code.
line_counts() {
	# shellcheck disable=SC2016 # for jq
	local filter='.files[] | (.file | capture("(?<name>(rxe|siw)/[^/]+)$").name) as $file |
		.lines[] | "\($file) \(.line_number) \(.count)"'

	sed -n 's/^gcda //p' "$WORK/output" | base64 -d | tar -C "$WORK" -xz &&
		gcov-12 --json-format --stdout "$WORK"/*/*.gcno 2>"$WORK/complaints" |
		jq -r "$filter" || return
	# An object of nothing but tables has no functions, and hence no counters.
	! grep -v 'no functions found\|rxe_opcode' "$WORK/complaints" >&2
}

# Replaces or adds to the counts in KEPT. Those of a failed check are kept too.
measure() {
	local status

	locked "$BUILD.lock" build || exit
	[[ ! $opt_add ]] || diff -r "$KEPT/source" "$WORK/last/source" >/dev/null ||
		die "--add: the drivers' source has changed since the last run"
	make -s -j"$(nproc)" tools >&2 || exit
	mkdir -p "$LOGS"
	"${DRIVERS_VM[@]}" "${opt_module[@]}" --timeout 1800 --log "$LOGS/coverage.console" -- \
		tests/coverage/guest.sh "${opt_check[@]}" </dev/null 2>&1 |
		tee "$WORK/output" | grep --line-buffered -v '^gcda ' >"$LOGS/coverage.check"
	status=${PIPESTATUS[0]}
	if ! grep -q '^gcda ' "$WORK/output"; then
		tail -n 40 "$LOGS/coverage.check" >&2
		die "the guest ended with status $status and no counters; see $LOGS/coverage.*"
	fi
	line_counts >"$WORK/last/counts" || die 'gcov cannot read the counters'
	if ((status)); then
		grep -A 2 '^not ok' "$LOGS/coverage.check"
		echo "the guest ended with status $status; see $LOGS/coverage.*"
	fi >"$WORK/last/failures"
	if [[ $opt_add ]]; then
		cat "$KEPT/counts" >>"$WORK/last/counts"
		cat "$KEPT/failures" >>"$WORK/last/failures"
	fi
	rm -rf "$KEPT"
	mv "$WORK/last" "$KEPT" || exit
}

# Leaves "stale", and a report and a figure for each driver, in WORK.
analyse() {
	rm -rf "$BUILD/annotated"
	mkdir -p "${DRIVERS[@]/#/$BUILD/annotated/}"
	: >"$WORK/stale"
	(cd "$KEPT/source" && LC_ALL=C awk -f "$TOP/tests/coverage/report.awk" \
		-v counts="$KEPT/counts" -v entries="$TOP/tests/coverage/unreachable" \
		-v annotated="$BUILD/annotated" -v out="$WORK" -- */*) || die 'the analysis failed'
}

is_empty() {
	cat "$1" && [[ ! -s $1 ]]
}

report() {
	local driver reached reachable

	ktap_plan $((2 + ${#DRIVERS[@]}))
	ktap_check 'krping check has no failure beyond the known ones' is_empty "$KEPT/failures"
	ktap_check 'no entry of tests/coverage/unreachable is stale' is_empty "$WORK/stale"
	for driver in "${DRIVERS[@]}"; do
		sed 's/^/# /' "$WORK/$driver.report"
		read -r reached reachable <"$WORK/$driver.figure" || exit
		ktap_result "$driver: $GOAL % of the reachable lines are reached" \
			$((100 * reached < GOAL * reachable))
	done
	ktap_exit
}

parse_options "$@"
cd "$TOP" || exit
WORK=$(mktemp -d -t krping-coverage.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT
[[ $opt_again ]] || measure
analyse
report
