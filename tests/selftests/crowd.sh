# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Several clients of one server, on top of perf.sh.

# shellcheck source=perf.sh
. "$(dirname "${BASH_SOURCE[0]}")/perf.sh"

# start_clients N OPTIONS: in the background, named c1 to cN.
start_clients() {
	local n

	for ((n = 1; n <= $1; n++)); do
		client OK "$2,background,name=c$n"
	done
}

# await_clients N VERDICT
await_clients() {
	local n

	for ((n = 1; n <= $1; n++)); do
		expect "$2" "await=c$n"
	done
}

# each_record ROLE N CHECK...: ROLE has N records, and CHECK holds with each as RECORD.
each_record() {
	read_records
	pick "*\"role\":\"$1\"*" "${RECORDS[@]}"
	matches "the number of $1 records" "${#PICKED[@]}" "$2"
	for RECORD in "${PICKED[@]}"; do
		"${@:3}"
	done
}

# passed TEST SIZE ITERS [KEY=PATTERN...]: checks RECORD.
passed() {
	has verdict=pass "${@:4}"
	figures "$1" "$2" "$3"
	[[ $1 != *_lat ]] || latencies_are_ordered
}

# server_record_of NAME: sets RECORD to the server's record of that client.
server_record_of() {
	record "name=$1"
	field local
	record "peer=$VALUE" role=server
}
