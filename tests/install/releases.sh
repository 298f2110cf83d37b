#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called through ktap_check
#
# The command with an older json-c and a newer gnuplot than Debian 12's. They come from
# other Debian releases, and are unpacked into the cache.

set -uo pipefail

TOP=$(realpath "$(dirname "$0")/../..")
cd "$TOP" || exit
# shellcheck source=tools/vm.d/common.sh
. tools/vm.d/common.sh
# shellcheck source=tools/vm.d/packages.sh
. tools/vm.d/packages.sh
# shellcheck source=tools/vm.d/release.sh
. tools/vm.d/release.sh
# shellcheck source=tests/ktap.sh
. tests/ktap.sh

JSON=$CACHE/json-c GNUPLOT=$CACHE/gnuplot

# fetch ROOT SUITE PACKAGE. The file "whole" is written last.
fetch() (
	[[ ! -e $1/whole ]] || exit 0
	rm -rf "$1"
	release_lists "$1/apt" "$2"
	APT_CONFIG=$1/apt/apt.conf release_unpack "$1" "$3"
	[[ ! -d $1/usr/bin ]] || release_wrap "$1" "$1/usr/bin"
	rm -r "$1/apt"
	: >"$1/whole"
)

# Debian serves no 0.14. So take 0.15, withhold the macro that it added to the parser, and
# ask the linker which version each function comes from.
builds_with_json_c_0_14() {
	local versions

	locked "$JSON.lock" fetch "$JSON" bullseye libjson-c-dev || return
	mkdir "$WORK/lib" && cp -r "$JSON/usr/include/json-c" "$WORK" &&
		cp "$JSON/usr/lib/x86_64-linux-gnu/libjson-c.so.5" "$WORK/lib" &&
		sed -i '/#define JSON_TOKENER_ALLOW_TRAILING_CHARS/d' "$WORK/json-c/json_tokener.h" || return
	make -s -j"$(nproc)" -C tools/krping O="$WORK/objects" PROGRAM="$WORK/krping" CFLAGS=-Werror \
		JSON_CFLAGS="-I$WORK/json-c" JSON_LIBS="$WORK/lib/libjson-c.so.5 -Wl,-rpath,$WORK/lib" ||
		return
	versions=$(objdump -T "$WORK/krping" | grep -o 'JSONC_[A-Z0-9.]*' | sort -u)
	echo "$versions"
	[[ $versions == JSONC_0.14 ]]
}

# Without that macro, the parser refuses whatever follows a record.
reads_records_with_it() {
	jq -c '.name = "}\"{\\"' tests/cli/sample.json >"$WORK/records" &&
		"$WORK/krping" show --json "$WORK/records" >"$WORK/shown" &&
		diff <(jq -c . "$WORK/shown") "$WORK/records"
}

plots_with_gnuplot_6() {
	locked "$GNUPLOT.lock" fetch "$GNUPLOT" trixie gnuplot-nox >&2 || return
	mkdir "$WORK/bin" && ln -s "$GNUPLOT/usr/bin/gnuplot-nox" "$WORK/bin/gnuplot" || return
	[[ $("$WORK/bin/gnuplot" --version) == 'gnuplot 6.'* ]] &&
		PATH=$WORK/bin:$PATH KRPING_CASE=plot tests/cli/run.sh
}

packages_need gcc:gcc make:make binutils:objdump libc6-dev:/usr/include/stdio.h jq:jq
WORK=$(mktemp -d -t krping-releases.XXXXXX) || exit
trap 'rm -rf "$WORK"' EXIT

ktap_plan 3
ktap_check 'the command builds with what json-c 0.14 has' builds_with_json_c_0_14
ktap_check 'that build reads a file of records' reads_records_with_it
ktap_nested 'plots under gnuplot 6' plots_with_gnuplot_6
ktap_exit
