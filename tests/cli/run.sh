#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck disable=SC2317 # the cases are called by run_cases
#
# What the krping command does without the module, under ASan and UBSan. No case here may
# start a run or a check, which would load the module into this machine: see guest.sh,
# and mock() in check.sh.

# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/vm.d/common.sh
. "$TOP/tools/vm.d/common.sh"
# shellcheck source=tools/vm.d/packages.sh
. "$TOP/tools/vm.d/packages.sh"

KRPING=$TOP/build/cli/krping
# Without the sanitizers, for the cases that measure it or limit its memory.
PLAIN=$TOP/build/cli/plain/krping
# Written by the module in a guest.
SAMPLE=$TOP/tests/cli/sample.json
# A name that CSV, TAP, XML, the shell and gnuplot would each take for their own.
# shellcheck disable=SC2016
ODD='=a"b'\''c<d>&amp;#e`touch ran`$(touch ran)@f_g^h{i}\n;%sµ'
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
# Were a case to reach the loader after all, it would find nothing to load.
export KRPING_KO=/nonexistent

# record TEST VERDICT OPTIONS [FIELDS]: later FIELDS, in JSON, replace earlier ones.
record() {
	local reason=''

	[[ $2 == pass ]] || reason=',"errno":"EIO","reason":"it went wrong"'
	printf '{"schema":1,"role":"client","test":"%s","verdict":"%s"%s,"device":"rxe0",' \
		"$1" "$2" "$reason"
	printf '"driver":"rxe","transport":"roce","kernel":"6.12.0",'
	printf '"options":"loopback,addr=192.0.2.1,test=%s,%s"%s}\n' "$1" "$3" "${4:+,$4}"
}

# bw MIB/S [OPTIONS [FIELDS]]
bw() {
	record write_bw pass "${2-}" \
		"\"size\":65536,\"iters\":100,\"bytes_per_s\":$(($1 << 20)),\"msgs_per_s\":$(($1 * 16))${3:+,$3}"
}

# lat MICROSECONDS [OPTIONS [FIELDS]]
lat() {
	record send_lat pass "${2-}" \
		"\"size\":64,\"iters\":100,\"lat_ns\":{\"p50\":${1}000,\"p99\":${1}0000,\"p999\":${1}00000}${3:+,$3}"
}

# suite CASE VERDICT [ERRNO]
suite() {
	record mw "$2" "case=$1" "\"case\":\"$1\"${3:+,\"errno\":\"$3\"}"
}

# repeat N COMMAND...
repeat() {
	local i

	for ((i = 0; i < $1; i++)); do
		"${@:2}"
	done
}

named() {
	jq -c --arg name "$1" '.name = $name'
}

# shellcheck source=tests/cli/files.sh
. "$TOP/tests/cli/files.sh"
# shellcheck source=tests/cli/formats.sh
. "$TOP/tests/cli/formats.sh"
# shellcheck source=tests/cli/compare.sh
. "$TOP/tests/cli/compare.sh"
# shellcheck source=tests/cli/plot.sh
. "$TOP/tests/cli/plot.sh"
# shellcheck source=tests/cli/load.sh
. "$TOP/tests/cli/load.sh"
# shellcheck source=tests/cli/pairs.sh
. "$TOP/tests/cli/pairs.sh"
# shellcheck source=tests/cli/evidence.sh
. "$TOP/tests/cli/evidence.sh"
# shellcheck source=tests/cli/check.sh
. "$TOP/tests/cli/check.sh"
# shellcheck source=tests/cli/limits.sh
. "$TOP/tests/cli/limits.sh"
# shellcheck source=tests/cli/manual.sh
. "$TOP/tests/cli/manual.sh"

packages_need gcc:gcc make:make jq:jq libjson-c-dev:/usr/include/json-c/json.h \
	gnuplot-nox:gnuplot libxml2-utils:xmllint groff-base:groff file:file
make -s -j"$(nproc)" -C "$TOP/tools/krping" O="${KRPING%/*}" PROGRAM="$KRPING" \
	CFLAGS='-O1 -g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all' >&2 || exit
make -s -j"$(nproc)" -C "$TOP/tools/krping" O="${PLAIN%/*}" PROGRAM="$PLAIN" >&2 || exit
run_cases "$TOP"/tests/cli/{files,formats,compare,plot,load,pairs,evidence,check,limits,manual}.sh
