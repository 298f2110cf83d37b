#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Fuzz the command parser, the programs of test=explore and the wire decoders, as KTAP.
# Usage: tests/fuzz/run.sh [SECONDS]
#
# By default each target gets a fixed number of inputs from a fixed seed. With SECONDS
# each runs that long from a random one, and its corpus is kept for the next such run.
# An input that fails is left in build/fuzz/; give it to the target to see it again.

# fuzz is called through ktap_check.
# shellcheck disable=SC2317

set -euo pipefail

cd "$(dirname "$(realpath "$0")")/../.."
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tools/vm.d/packages.sh
. tools/vm.d/packages.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh

OUT=build/fuzz
declare -A RUNS=([command]=50000 [program]=10000 [wire]=100000)
# More than a control message holds.
MAX_LEN=1100

# sow TARGET DIR
sow() {
	local line n=0

	mkdir -p "$2"
	while IFS= read -r line; do
		n=$((n + 1))
		[[ $line == '#'* ]] ||
			printf %b "${line//Z/\\x00\\x00\\x00\\x00\\x00\\x00\\x00}" >"$2/seed$n"
	done <"tests/fuzz/$1.seeds"
	# The longest body of a message, which mutations are slow to grow.
	printf '%1015s\0' "$1" >"$2/longest"
}

# fuzz TARGET
fuzz() {
	local corpus=$OUT/$1.corpus limit=(-max_total_time="$seconds")

	if ((!seconds)); then
		corpus=$OUT/$1.seeds limit=(-seed=1 -runs="${RUNS[$1]}" -reload=0)
		rm -rf "$corpus"
	fi
	sow "$1" "$corpus"
	# ASan in clang 14 cannot place its shadow under the widest address randomisation.
	timeout --foreground $((seconds + 600)) "${FIXED_ADDRESSES[@]}" "$OUT/$1" "${limit[@]}" \
		-max_len="$MAX_LEN" -len_control=0 -timeout=30 -dict="$OUT/dictionary" \
		-artifact_prefix="$OUT/$1." "$corpus" &>"$OUT/$1.log" && return
	grep -v '^#[0-9]' "$OUT/$1.log" | tail -n 60
	return 1
}

seconds=${1:-0}
[[ $# -le 1 && $seconds =~ ^(0|[1-9][0-9]*)$ ]] || die 'usage: tests/fuzz/run.sh [SECONDS]'
packages_need "${PACKAGES_FUZZ[@]}"
FIXED_ADDRESSES=(setarch -R)
# A container may forbid that.
"${FIXED_ADDRESSES[@]}" true 2>/dev/null || FIXED_ADDRESSES=()
make -s -j"$(nproc)" -C tests/fuzz
{
	cat tests/fuzz/dictionary
	grep -oP '\{ \K"\w+"' getopt.c
	grep -oP '"\w+"(?=,)' lib/explore/program.c
	sed -n 's/^\tATTR(\(\w*\),.*/":\1"/p' lib/explore/program.c
} >"$OUT/dictionary"

ktap_plan 3
for target in command program wire; do
	ktap_check "$target" fuzz "$target"
	sed -n 's/^#\([0-9]*\)\sDONE *cov: \([0-9]*\).*/# \1 inputs reached \2 edges/p' "$OUT/$target.log"
done
ktap_exit
