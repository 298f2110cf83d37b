# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Expected values are shell patterns, so they go unquoted on the right of ==.
# shellcheck disable=SC2053
#
# What the cases are written in. A script sources this, lists its cases with
# "once" and "per_device", and ends with "run_cases"; see runner.sh for those.

# shellcheck source=runner.sh
. "$(dirname "${BASH_SOURCE[0]}")/runner.sh"

declare -A ERRNO_OF=(
	['Invalid argument']=EINVAL ['Argument list too long']=E2BIG
	['Operation not supported']=EOPNOTSUPP ['Bad message']=EBADMSG
	['Input/output error']=EIO ['Connection refused']=ECONNREFUSED
	['Connection reset by peer']=ECONNRESET ['Connection timed out']=ETIMEDOUT
	['Protocol error']=EPROTO ['No such device']=ENODEV
	['Address already in use']=EADDRINUSE ['Cannot assign requested address']=EADDRNOTAVAIL
	['Cannot allocate memory']=ENOMEM ['Interrupted system call']=EINTR
	['Operation canceled']=ECANCELED ['No such file or directory']=ENOENT
	['Operation not permitted']=EPERM ['Permission denied']=EACCES
	['Numerical result out of range']=ERANGE
	['Network is unreachable']=ENETUNREACH ['No route to host']=EHOSTUNREACH
)

needs_guest() {
	[[ ${KRPING_GUEST-} == 1 ]] || skip 'disturbs the machine; runs with KRPING_GUEST=1'
}

needs_counted_time() {
	[[ ${KRPING_COUNTED-} == 1 ]] || skip 'compares times; runs under tests/counted'
}

needs_tool() {
	hash "$1" 2>/dev/null || skip "needs $1"
}

# matches WHAT VALUE PATTERN: PATTERN may list alternatives, as A|B.
matches() {
	[[ $2 == @($3) ]] || fail "$1: expected '$3', got '$2'"
}

# holds ARITHMETIC
holds() {
	(($1)) || fail "not true: $1"
}

# Time

start_clock() {
	clock=${EPOCHREALTIME/./}
}

# lasted MS MIN MAX
lasted() {
	[[ $mark ]] || fail "a case with a bound on time must be marked 'bounded' or 'paced'"
	(($1 >= $2 && $1 <= $3 * SLOW)) || fail "took $1 ms, expected $2 to $(($3 * SLOW))"
}

# took MIN MAX: milliseconds since start_clock.
took() {
	lasted $(((${EPOCHREALTIME/./} - clock) / 1000)) "$@"
}

# Commands. A verdict is an errno's name, or OK.

# read_verdict FILE: sets VERDICT from a writer's standard error.
read_verdict() {
	local message=''

	read -r message <"$1"
	VERDICT=OK
	[[ ! $message ]] || VERDICT=${ERRNO_OF[${message##*: }]-$message}
}

# send COMMAND: sets VERDICT.
send() {
	echo "$1" 2>"$TMP/error" >"$COMMANDS"
	read_verdict "$TMP/error"
}

# expect VERDICT COMMAND
expect() {
	send "$2"
	matches "$2" "$VERDICT" "$1"
}

# expect_raw VERDICT TEXT: exactly these bytes, in one write.
expect_raw() {
	"$BIN/write_once" "$2" 2>"$TMP/error" >"$COMMANDS"
	read_verdict "$TMP/error"
	matches "${2:0:200}" "$VERDICT" "$1"
}

# serve [OPTIONS]: a background server called "server", on ADDR and PORT.
serve() {
	expect OK "server,addr=$ADDR,port=$PORT,background,name=server,${1-}"
}

# client VERDICT [OPTIONS]
client() {
	expect "$1" "client,addr=$ADDR,port=$PORT,${2-}"
}

# loopback VERDICT [OPTIONS]
loopback() {
	expect "$1" "loopback,addr=$ADDR,${2-}"
}

# Processes, which are killed when the case ends

has_exited() {
	local stat

	! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ $stat == *') Z '* ]]
}

# reap PID: sets STATUS.
reap() {
	local index

	within 15 has_exited "$1" || fail "process $1 did not end"
	wait "$1" 2>/dev/null
	STATUS=$?
	for index in "${!children[@]}"; do
		[[ ${children[index]} != "$1" ]] || unset 'children[index]'
	done
}

# start_writer COMMAND: a blocking write, from a process of its own, WRITER.
start_writer() {
	"$BIN/write_once" "$1" 2>"$TMP/writer" >"$COMMANDS" &
	WRITER=$!
	children+=("$WRITER")
}

# writer_gets VERDICT
writer_gets() {
	reap "$WRITER"
	read_verdict "$TMP/writer"
	matches 'the blocked write' "$VERDICT" "$1"
	[[ $VERDICT != OK ]] || matches "the writer's status" "$STATUS" 0
}

# start_peer PROGRAM [ARG...]: sets PEER.
start_peer() {
	: >"$TMP/peer"
	"$@" &>>"$TMP/peer" &
	PEER=$!
	children+=("$PEER")
}

# old_client SIZE COUNT [FAULT [PING]]
old_client() {
	start_peer "$BIN/old_peer" client "$ADDR" "$PORT" "$@"
}

# old_server SIZE [FAULT [PING]]
old_server() {
	start_peer "$BIN/old_peer" server "$ADDR" "$PORT" "$1" 0 "${@:2}"
	peer_says listening
}

# Sets MW_PEER.
needs_mw_peer() {
	for MW_PEER in "$BIN/krping-mw-peer" "$HERE/../../krping-mw-peer"; do
		[[ ! -x $MW_PEER ]] || return 0
	done
	[[ ${KRPING_GUEST-} != 1 ]] || fail "run 'make tools' first"
	skip "run 'make tools' first"
}

# mw_peer ADDRESS [ARG...]
mw_peer() {
	needs_mw_peer
	start_peer "$MW_PEER" --port "$PORT" --addr "$@"
	peer_says 'listening *'
}

# pick PATTERN LINE...: sets PICKED to the lines that match; fails if none does.
pick() {
	local pattern=$1 line

	PICKED=()
	shift
	for line; do
		[[ $line != $pattern ]] || PICKED+=("$line")
	done
	((${#PICKED[@]}))
}

peer_said() {
	local lines

	mapfile -t lines <"$TMP/peer"
	pick "$1" "${lines[@]}"
}

# peer_says PATTERN: waits for such a line.
peer_says() {
	within 15 peer_said "$1" || fail "the peer did not say '$1'"
}

# peer_counted N PATTERN
peer_counted() {
	peer_said "$2"
	matches "the peer's lines like '$2'" "${#PICKED[@]}" "$1"
}

# /proc/krping

is_live() {
	read_live && pick "$1" "${LIVE[@]}"
}

# await_live PATTERN
await_live() {
	within 15 is_live "$1" || fail "$COMMANDS has no line like '$1'"
}

# Waits until a server on DEV has written, and a client has heard of it.
await_traffic() {
	await_live "*-$DEV * * * @([3-9]|[1-9]+([0-9])) * * * *"
}

# Records

# Sets RECORDS.
read_records() {
	mapfile -t RECORDS <"$RESULTS"
}

has_a_record() {
	read_records && ((${#RECORDS[@]}))
}

# records N
records() {
	read_records
	matches 'the number of records' "${#RECORDS[@]}" "$1"
}

# field KEY: sets VALUE from RECORD, to "absent" if need be. Escapes stay as they are.
field() {
	local string='^"(([^"\]|\\.)*)"' before

	# Cutting from the front, with #*, takes bash twenty times as long.
	before=${RECORD%%\""$1"\":*} VALUE=absent
	((${#before} < ${#RECORD})) || return 0
	VALUE=${RECORD:${#before}+${#1}+3}
	if [[ $VALUE == \"* && $VALUE =~ $string ]]; then
		VALUE=${BASH_REMATCH[1]}
	else
		VALUE=${VALUE%%[,\}]*}
	fi
}

# has KEY=PATTERN...: checks RECORD.
has() {
	local pair

	for pair; do
		field "${pair%%=*}"
		matches "the record's ${pair%%=*}" "$VALUE" "${pair#*=}"
	done
}

# record KEY=VALUE [KEY=PATTERN...]: the first pair must select one record, RECORD.
record() {
	read_records
	pick "*[{,]\"${1%%=*}\":?(\")${1#*=}?(\")[,\}]*" "${RECORDS[@]}"
	matches "the number of records with $1" "${#PICKED[@]}" 1
	RECORD=${PICKED[0]}
	has "${@:2}"
}

# pinged KEY=VALUE SIZE COUNT [KEY=PATTERN...]
pinged() {
	record "$1" verdict=pass test=ping "device=$DEV" "size=$2" "iters=$3" \
		"bytes=$(($2 * $3))" "${@:4}"
}

# failed KEY=VALUE ERRNO [KEY=PATTERN...]: in the record and in the log.
failed() {
	record "$1" verdict=fail "errno=$2" "${@:3}"
	read_log
	logged '[1-9]*' '* failed: ?*'
	logged '[1-9]*' 'krping: result verdict=fail *'
}

# The log, as of the last read_log

# logged N PATTERN
logged() {
	pick "$2" "${LOG[@]}"
	matches "the number of log lines like '$2'" "${#PICKED[@]}" "$1"
}

log_is_calm() {
	read_log
	pick 'krping: result *' "${LOG[@]}" || fail 'no result was logged'
	! pick '* @(error|failed)*' "${LOG[@],,}" || fail "alarming: ${PICKED[*]}"
}

# The module

# reload [PARAMETER...]: the defaults come back when the case ends.
reload() {
	needs_guest
	[[ $deferred == *load_module* ]] || defer load_module
	load_module "$@" || fail "cannot load the module with '$*'"
}

load_module() {
	if [[ -e $COMMANDS ]]; then
		clear_records
		rmmod rdma_krping || return
	fi
	insmod "$KRPING_KO" "$@"
}

shopt -s extglob
begin_script
