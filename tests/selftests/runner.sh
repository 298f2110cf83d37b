# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The variables set here are for the cases.
# shellcheck disable=SC2034
#
# Finds the devices, runs a script's cases and prints their KTAP.
#
# A case is a function, run in a subshell under a time limit, with the module idle
# and its records empty. It has PORT and PORT + 1 to itself, and a device described
# by the variables of use_device. It ends early through "fail" or "skip".
#
# Starting a program takes an emulated guest up to a second (jq), so whatever runs
# for every case sticks to the shell's builtins.

set -u
export LC_ALL=C
# run_kselftest.sh has stdbuf flush each line, and echo(1) then reports no errno.
unset _STDBUF_O

HERE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
SCRIPT=${0##*/}
SCRIPT=${SCRIPT%.sh}
KSFT_SKIP=4
# A guest's clock runs on while a busy host keeps it waiting.
SLOW=${KRPING_SLOW:-$((${KRPING_GUEST:-0} == 1 ? 5 : 1))}
CASE_LIMIT=$((60 * SLOW))
COMMANDS=/proc/krping
RESULTS=/proc/krping_results

BIN=$HERE
[[ -x $BIN/write_once ]] || BIN=$HERE/../../build/selftests
BIN=${KRPING_BIN:-$BIN}

case_names=() case_devices=() case_commands=() case_marks=() mark=''
# Only a case's subshell adds to these.
children=() deferred=''

# describe_device DEVICE INTERFACE: prints it in the long form of KRPING_DEVICES.
describe_device() {
	local family address rest ipv4='' ipv6='' link_local=''

	while read -r _ _ family address rest; do
		case "$family $rest" in
		*tentative*) ;;
		inet\ *) : "${ipv4:=${address%/*}}" ;;
		*'scope link'*) : "${link_local:=${address%/*}}" ;;
		*) : "${ipv6:=${address%/*}}" ;;
		esac
	done < <(ip -o address show dev "$2")
	[[ ! $ipv4 ]] || echo "$1,$2,$ipv4,$ipv6,$link_local"
}

# Sets DEVICES, and KRPING_DEVICES so that the scripts need not search again.
discover_devices() {
	local wanted=${KRPING_DEVICES-} link device

	if [[ $wanted != *,* ]]; then
		KRPING_DEVICES=$(rdma link show 2>/dev/null | while read -r _ link; do
			device=${link%%/*}
			[[ $link == *'state ACTIVE'* ]] || continue
			[[ ! $wanted || " $wanted " == *" $device "* ]] || continue
			if [[ $link =~ netdev\ ([^ ]+) ]]; then
				describe_device "$device" "${BASH_REMATCH[1]}"
			else
				for link in "/sys/class/infiniband/$device"/device/net/*; do
					describe_device "$device" "${link##*/}"
				done
			fi
		done)
	fi
	export KRPING_DEVICES
	read -rd '' -a DEVICES <<<"$KRPING_DEVICES" || true
}

# use_device ENTRY: sets DEV, NETDEV, ADDR, ADDR6, LINK_LOCAL, TRANSPORT and DRIVER.
use_device() {
	local sys text

	IFS=, read -r DEV NETDEV ADDR ADDR6 LINK_LOCAL <<<"$1"
	sys=/sys/class/infiniband/$DEV
	read -r text <"$sys/node_type"
	if [[ $text == *RNIC ]]; then
		TRANSPORT=iwarp
	else
		read -r text <"$sys/ports/1/link_layer"
		TRANSPORT=roce
		[[ $text == Ethernet ]] || TRANSPORT=ib
	fi
	read -r text <"$sys/node_desc"
	case $text in
	rxe) DRIVER=rxe ;;
	'Software iWARP'*) DRIVER=siw ;;
	*) DRIVER=$(basename "$(readlink "$sys/device/driver")") ;;
	esac
}

add_case() {
	case_devices+=("$1") case_names+=("$2") case_marks+=("$mark")
	shift 2
	case_commands+=("${*@Q}")
}

# is_chosen NAME
is_chosen() {
	[[ $1 == *"${KRPING_CASE-}"* ]] || return
	case ${KRPING_TIMING-} in
	only) [[ $mark ]] ;;
	apart) [[ $mark != paced ]] ;;
	esac
}

# once NAME FUNCTION [ARG...]: a case in which the device plays no part.
once() {
	! is_chosen "$1" || add_case "${DEVICES[0]}" "$@"
}

# per_device NAME FUNCTION [ARG...]
per_device() {
	local device name

	for device in "${DEVICES[@]}"; do
		name="${device%%,*} $1"
		! is_chosen "$name" || add_case "$device" "$name" "${@:2}"
	done
}

# per_transport PATTERN NAME FUNCTION [ARG...]
per_transport() {
	local device all=("${DEVICES[@]}")
	local DEVICES=()

	for device in "${all[@]}"; do
		use_device "$device"
		# shellcheck disable=SC2053 # it is a pattern
		[[ $TRANSPORT != $1 ]] || DEVICES+=("$device")
	done
	per_device "${@:2}"
}

per_iwarp_device() {
	per_transport iwarp "$@"
}

per_ud_device() {
	per_transport '@(roce|ib)' "$@"
}

# bounded once|per_... ARG...: the case has an upper bound on time. The timing suite runs
# it once more, in counted time, where SLOW is 1.
bounded() {
	local mark=bounded

	"$@"
}

# paced once|per_... ARG...: the same for a case that is about nothing but time, and waits
# the longer the greater SLOW is. Other guests may leave it to the timing suite.
paced() {
	local mark=paced

	"$@"
}

fail() {
	echo "$*"
	exit 1
}

skip() {
	echo "$*" >"$TMP/skip"
	exit "$KSFT_SKIP"
}

# defer COMMAND...: runs when the case ends, however it ends; the last one first.
defer() {
	deferred="${*@Q}; $deferred"
}

# nap SECONDS
nap() {
	read -rt "$1" -u "$NEVER" _ || true
}

# within SECONDS COMMAND...: repeats COMMAND until it succeeds or the time is up.
within() {
	local deadline=$((${EPOCHREALTIME/./} + $1 * SLOW * 1000000))

	until "${@:2}"; do
		((${EPOCHREALTIME/./} < deadline)) || return 1
		nap 0.02
	done
}

# Sets LIVE to the lines of /proc/krping.
read_live() {
	mapfile -t LIVE <"$COMMANDS"
}

is_idle() {
	read_live && ((${#LIVE[@]} == 0))
}

# Keeps the records for records_are_well_formed, then drops them.
clear_records() {
	local records

	mapfile records <"$RESULTS"
	printf %s "${records[@]}" >>"$TMP/records"
	echo clear >"$COMMANDS"
}

# Sets KERNEL_LOG to what has been logged since the last mark_log, and LOG to
# the module's share of it.
read_log() {
	local lines line

	dd iflag=nonblock bs=8k <&"$KMSG" >>"$TMP/log" 2>/dev/null
	mapfile -t lines <"$TMP/log"
	KERNEL_LOG=() LOG=()
	for line in "${lines[@]}"; do
		line=${line#*;}
		case $line in
		'selftest: '*) KERNEL_LOG=() LOG=() ;;
		'krping: '*) KERNEL_LOG+=("$line") LOG+=("$line") ;;
		*) KERNEL_LOG+=("$line") ;;
		esac
	done
}

# In the guest the mark reaches the console, to tell which case made the kernel warn.
mark_log() {
	: >"$TMP/log"
	echo "<$((${KRPING_GUEST:-0} == 1 ? 4 : 6))>selftest: $SCRIPT $number" >/dev/kmsg
}

# Skips over the log so far, which is cheaper than having read_log sift it.
drop_log() {
	dd iflag=nonblock bs=8k <&"$KMSG" &>/dev/null
	mark_log
}

show_evidence() {
	local file

	read_log
	((${#KERNEL_LOG[@]} < 12)) || KERNEL_LOG=("${KERNEL_LOG[@]: -12}")
	printf 'log: %s\n' "${KERNEL_LOG[@]}"
	for file in "$COMMANDS" "$RESULTS" "$TMP/peer"; do
		[[ ! -e $file ]] || tail -n 6 "$file" | sed "s|^|${file##*/}: |"
	done
}

# shellcheck disable=SC2317 # called by a trap
end_case() {
	local status=$? pid

	if ((status == 0)) && ! within 2 is_idle; then
		echo "still running after the case: ${LIVE[*]}"
		status=1
	fi
	((status == 0 || status == KSFT_SKIP)) || show_evidence
	for pid in "${children[@]}"; do
		kill -KILL "$pid"
		wait "$pid"
	done 2>/dev/null
	[[ ! -e $COMMANDS ]] || echo stop=all >"$COMMANDS"
	eval "$deferred"
	within 5 is_idle
	clear_records
	echo "$status" >&"$ENDED"
}

# run_case NAME COMMAND
run_case() {
	local status output

	mark_log
	: >"$TMP/peer"
	(
		trap end_case EXIT
		trap 'fail "not finished after $CASE_LIMIT s"' USR2
		eval "$2"
	) &>"$TMP/output" &
	case_pid=$!
	if ! read -rt "$CASE_LIMIT" -u "$ENDED" status; then
		kill -USR2 "$case_pid"
		echo stop=all >"$COMMANDS"
		read -rt 20 -u "$ENDED" _ || { echo "Bail out! '$1' cannot be stopped"; exit 1; }
		status=1
	fi
	wait "$case_pid"
	case_pid=''

	if ((status == 0)); then
		echo "ok $number $1"
	elif ((status == KSFT_SKIP)); then
		echo "ok $number $1 # SKIP $(<"$TMP/skip")"
	else
		mapfile -t output <"$TMP/output"
		printf '# %s\n' "${output[@]}"
		echo "not ok $number $1"
		failures=$((failures + 1))
	fi
}

# What a run could leak and still be seen from here: verbs objects and threads.
resources() {
	local task name

	rdma resource show | sed -E 's/^[0-9]+: //; s/ cq [0-9]+//' | sort
	# The core keeps the completion queues of its pool until the device goes.
	rdma resource show cq | grep -cv 'comm \[ib_core\]'
	for task in /proc/[0-9]*; do
		read -r name <"$task/comm" && [[ $name == krping* && ! -e $task/exe ]] &&
			echo "thread $name"
	done 2>/dev/null
}

resources_are_back() {
	[[ $(resources) == "$resources_before" ]]
}

nothing_is_left() {
	within 10 resources_are_back || fail "before: $resources_before"$'\n'"after: $(resources)"
}

# The cases pick records apart with patterns; here a real parser sees them all.
records_are_well_formed() {
	local bad

	[[ -s $TMP/records ]] || skip 'no case left a record'
	bad=$(jq -Rr '. as $line | select(try (fromjson |
		.schema == 1 and ([.seq, .time] | all(type == "number")) and
		([.test, .kernel, .options] | all(type == "string" and . != "")) and
		(.role | IN("client", "server")) and
		(.verdict | IN("pass", "fail", "skip", "stopped")) != ((.interval // .probe) > 0) and
		if .verdict | IN("pass", null) then (has("errno") or has("reason") | not)
		else (.errno | test("^E[A-Z0-9]+$")) and (.reason | test("[a-z]+ [a-z]+")) end |
		not) catch true) | $line' "$TMP/records") || fail 'jq failed'
	[[ ! $bad ]] || fail "malformed: $bad"
}

skip_script() {
	echo 'KTAP version 1'
	echo "1..0 # SKIP $*"
	# In the guest everything is provided, so whatever is missing is a fault.
	[[ ${KRPING_GUEST-} != 1 ]] || exit 1
	exit "$KSFT_SKIP"
}

# shellcheck disable=SC2317 # called by a trap
end_script() {
	if [[ $case_pid ]]; then
		kill -USR2 "$case_pid"
		echo stop=all >"$COMMANDS"
		read -rt 5 -u "$ENDED" _
	fi
	rm -rf "$TMP"
}

begin_script() {
	local tool

	((EUID == 0)) || skip_script 'needs root'
	[[ -e $COMMANDS ]] || skip_script 'rdma_krping is not loaded'
	is_idle || skip_script 'rdma_krping is in use'
	for tool in jq rdma ip; do
		hash "$tool" 2>/dev/null || skip_script "needs $tool"
	done
	[[ -x $BIN/old_peer && -x $BIN/write_once ]] || skip_script "run 'make -C $HERE' first"
	discover_devices
	((${#DEVICES[@]})) || skip_script 'no active RDMA device has an IPv4 address'

	TMP=$(mktemp -d -t krping-selftest.XXXXXX) || exit 1
	case_pid=''
	trap end_script EXIT
	trap 'exit 1' INT TERM HUP
	mkfifo "$TMP/never" "$TMP/ended"
	exec {NEVER}<>"$TMP/never" {ENDED}<>"$TMP/ended" {KMSG}</dev/kmsg
	read -r RELEASE </proc/sys/kernel/osrelease
}

run_cases() {
	local index number=0 failures=0

	add_case "${DEVICES[0]}" 'every record is well formed' records_are_well_formed
	add_case "${DEVICES[0]}" 'nothing is left behind' nothing_is_left
	echo 'KTAP version 1'
	echo "1..${#case_names[@]}"

	echo clear >"$COMMANDS"
	drop_log
	resources_before=$(resources)
	for index in "${!case_names[@]}"; do
		number=$((index + 1)) PORT=$((${KRPING_PORT:-21000} + 2 * index))
		mark=${case_marks[index]}
		use_device "${case_devices[index]}"
		run_case "${case_names[index]}" "${case_commands[index]}"
	done
	exit $((failures > 0))
}
