#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The module between a 6.1 and a 6.12 guest: on a clean link, on a lossy one, and
# when the link or the peer dies. Prints KTAP.
# Usage: tests/wire/run.sh [WORD...]    (only the cases whose names hold a WORD)

# The cases are called through a table.
# shellcheck disable=SC2317

set -uo pipefail

cd "$(dirname "$(realpath "$0")")/../.." || exit
# shellcheck source=tests/ktap.sh
. tests/ktap.sh
# shellcheck source=tests/wire/guests.sh
. tests/wire/guests.sh

LOGS=build/logs
TRANSCRIPT=$LOGS/wire.transcript
WORDS=("$@")
declare -A NETWORK=(
	[rxe.ipv4]=192.0.2. [rxe.ipv6]=2001:db8:1::
	[siw.ipv4]=198.51.100. [siw.ipv6]=2001:db8:2::
)
declare -A HOST=([a]=1 [b]=2) OTHER=([a]=b [b]=a)
BOOT_LIMIT=600

NETEM='loss 1% delay 1ms reorder 10% limit 10000'
# Resend after 34 ms. The connection manager waits over 4 s for a lost packet.
# Each packet out of order has all that is in flight sent again.
LOSSY_OPTIONS=ack_timeout=13,timeout=30s,txdepth=4
RESEND_FAULT_TRIES=4

# A survivor has this timeout=, and this much longer to tear down and tell us.
SILENCE_MS=3000 SLACK_MS=2000

# Runs. Both ends of one have the same name, and no two runs share a port.

# start NAME DRIVER.FAMILY CLIENT-SIDE OPTIONS
start() {
	local server=${OTHER[$3]} common group=''

	[[ ! $4 =~ mcast=[^,]+ ]] || group=${BASH_REMATCH[0]}

	port=$((${port:-20000 + 10 * ktap_number} + 1))
	common=background,name=$1,addr=${NETWORK[$2]}${HOST[$server]},port=$port,$link_options
	ask "$server" "krping server,$common,$group"
	[[ $ANSWER == OK ]] || fail 'the server did not start'
	ask "$3" "krping client,$common,$4"
	[[ $ANSWER == OK ]] || fail 'the client did not start'
}

# finish NAME SIDE: sets VERDICT, as the agent words it, and RECORD.
finish() {
	ask "$2" "krping await=$1; record $1"
	VERDICT=${ANSWER%%$'\n'*} RECORD=${ANSWER#*$'\n'}
}

# holds JSON CONDITION...: each is a jq filter that must give true.
holds() {
	local condition filter='' answers

	for condition in "${@:2}"; do
		filter+="${filter:+,}($condition)"
	done
	mapfile -t answers < <(jq "$filter" <<<"$1")
	((${#answers[@]} == $# - 1)) || fail "expected one whole record from each end"
	for condition in "${@:2}"; do
		[[ ${answers[0]} == true ]] || fail "not true: $condition"
		answers=("${answers[@]:1}")
	done
}

# pair DRIVER.FAMILY CLIENT-SIDE OPTIONS: a run that must pass at both ends.
# Sets BOTH to {"client": RECORD, "server": RECORD}.
pair() {
	local server=${OTHER[$2]} network=${NETWORK[$1]} verdicts

	ask a reset
	ask b reset
	start run "$@"
	finish run "$2"
	BOTH="{\"client\":$RECORD," verdicts=$VERDICT
	finish run "$server"
	BOTH+="\"server\":$RECORD}"
	[[ $verdicts/$VERDICT == OK/OK ]] || fail "the client got '$verdicts', the server '$VERDICT'"
	holds "$BOTH" "all(.verdict == \"pass\" and .driver == \"${1%.*}\")" \
		'.client.role == "client" and .server.role == "server"' \
		".client.kernel | startswith(\"${KERNEL[$2]}.\")" \
		".server.kernel | startswith(\"${KERNEL[$server]}.\")" \
		".client.local | contains(\"$network${HOST[$2]}\")" \
		".server.local | contains(\"$network${HOST[$server]}\")" \
		'.client.peer == .server.local and .server.peer == .client.local'
}

# Cases

boots() {
	ask "$1" add_counters "$BOOT_LIMIT"
}

# transfers DRIVER.FAMILY CLIENT-SIDE TEST SIZE COUNT
transfers() {
	pair "$1" "$2" "test=$3,size=$4,count=$5,validate"
	holds "$BOTH" "all(.test == \"$3\" and .size == $4 and .iters == $5)" \
		"all(.bytes == $4 * $5)" 'all(.options | contains(",validate"))'
	case $3 in
	*_lat) holds "$BOTH" '.client.lat_ns | 0 < .min and .min <= .p50 and .p50 <= .max' ;;
	*_bw) holds "$BOTH" 'all(.bytes_per_s > 0)' ;;
	esac
}

# conforms DRIVER.FAMILY CLIENT-SIDE CASE-PREFIX: of test=verbs, which has a record a case.
conforms() {
	ask a reset
	ask b reset
	start run "$1" "$2" "test=verbs,case=$3"
	finish run "${OTHER[$2]}"
	[[ $VERDICT == OK ]] || fail "the server got '$VERDICT'"
	finish run "$2"
	[[ $VERDICT == OK ]] || fail "the client got '$VERDICT'"
	holds "[${RECORD//$'\n'/,}]" 'any(.verdict == "pass") and all(.verdict != "fail")' \
		"all(.driver == \"${1%.*}\" and (.case | startswith(\"$3\")))"
}

# unposted CLIENT-SIDE: sets UNPOSTED to how many requests of kinds that the module never
# posts have left the guests. Its only empty ones are a server's credits.
unposted() {
	ask "$1" 'counted empty_send empty_write'
	UNPOSTED=$ANSWER
	ask "${OTHER[$1]}" 'counted empty_write'
	UNPOSTED=$((UNPOSTED + ANSWER))
}

# lossy_transfers DRIVER.FAMILY CLIENT-SIDE TEST SIZE COUNT: now and then rxe resends a
# finished message as an empty one (docs/driver-faults.md). A run that has failed with
# such a packet on the wire is tried again, and any other failure stands.
lossy_transfers() {
	local try before

	[[ $1 == rxe.* ]] || { transfers "$@"; return; }
	for ((try = 0; try < RESEND_FAULT_TRIES; try++)); do
		unposted "$2"
		before=$UNPOSTED
		(transfers "$@") && return
		unposted "$2"
		((UNPOSTED > before)) || fail 'that is not the known fault of rxe'
		finish run "$2"
		holds "$RECORD" '.errno | IN("EIO", "EBADMSG")'
		echo "# $3 met the known fault of rxe: req_retry() sent an empty request" >&"$KTAP"
	done
	fail 'every try met the known fault of rxe'
}

# marked DRIVER.FAMILY: each end sends two packets or more for each ping.
marked() {
	local link_options=tos=0x60 side count=20
	local -A before

	for side in a b; do
		ask "$side" 'counted tos'
		before[$side]=$ANSWER
	done
	transfers "$1" a ping 64 "$count"
	for side in a b; do
		ask "$side" 'counted tos'
		((ANSWER - before[$side] >= 2 * count)) || fail 'too few packets carried the tos='
	done
}

# datagrams CLIENT-SIDE OPTION COUNT MAX-LOSS
datagrams() {
	pair rxe.ipv4 "$1" "test=send_bw,$2,size=512,count=$3,max_loss=$4,validate"
	holds "$BOTH" "all(.sent == $3 and .iters == $3 - .lost)" "all(.options | contains(\",$2,\"))" \
		'.client.lost == .server.lost'
}

# clean_datagrams CLIENT-SIDE OPTION
clean_datagrams() {
	datagrams "$@" 2000 0
	holds "$BOTH" '.server.lost == 0'
}

# lossy_datagrams CLIENT-SIDE OPTION: all 1,500 arrive once in three million runs.
lossy_datagrams() {
	local before

	ask "$1" 'dropped rxenet'
	before=$ANSWER
	datagrams "$@" 1500 10
	ask "$1" 'dropped rxenet'
	holds "$BOTH" '.server.lost > 0' ".server.lost <= $((ANSWER - before))"
}

impair() {
	ask a "impair $NETEM"
	ask b "impair $NETEM"
}

# The lossy cases prove nothing unless packets were lost.
was_lossy() {
	local wire total

	for wire in rxenet siwnet; do
		ask a "dropped $wire"
		total=$ANSWER
		ask b "dropped $wire"
		((total + ANSWER > 0)) || fail "netem dropped nothing on $wire"
	done
}

mend() {
	ask a mend
	ask b mend
}

# start_endless DRIVER.FAMILY/CLIENT-SIDE/TEST...: each is its own name.
start_endless() {
	local run path side test

	ask a reset
	ask b reset
	for run; do
		IFS=/ read -r path side test <<<"$run"
		start "$run" "$path" "$side" "test=$test,size=4k,txdepth=8,count=0,validate"
	done
	ask a "moving $#"
	ask b "moving $#"
}

# gave_up SIDE RUN...: waits for them all, and adds to "late" if need be.
gave_up() {
	ask "$1" "$(printf 'krping await=%s; ' "${@:2}")"
	watch_read "$1"
	((MS <= SILENCE_MS + SLACK_MS)) || late+=" ${KERNEL[$1]} after $MS ms"
}

# says_why SIDE RUN...
says_why() {
	local run

	for run in "${@:2}"; do
		finish "$run" "$1"
		[[ $VERDICT == 'Connection timed out' ]] || fail 'expected ETIMEDOUT'
		holds "$RECORD" '.verdict == "fail" and .errno == "ETIMEDOUT"' \
			'.reason | contains("check the peer and the link")'
	done
}

# survives FAULT SURVIVORS RUN...
survives() {
	local link_options=timeout=${SILENCE_MS}ms late='' side

	start_endless "${@:3}"
	$1 || fail "could not $1"
	for side in $2; do
		watch_start "$side"
	done
	for side in $2; do
		gave_up "$side" "${@:3}"
	done
	for side in $2; do
		says_why "$side" "${@:3}"
	done
	[[ ! $late ]] || fail "gave up late:$late"
}

cut_off() {
	trap link_restore EXIT
	survives link_cut 'a b' "$@"
}

peer_killed() {
	: >"$DIR/a.killed"
	survives 'guest_kill a' b "$@"
}

# ended_well SIDE STATUS: tools/vm fails if the kernel warned at any time.
ended_well() {
	cat "$DIR/$1.errors"
	if [[ -e $DIR/$1.killed ]]; then
		grep -q 'the guest stopped without a result$' "$DIR/$1.errors"
	else
		(($2 == 0))
	fi
}

# logged NAME COMMAND...: keeps what was said to the guests, in passing cases too.
logged() {
	echo "== $1, at $SECONDS s" >>"$TRANSCRIPT"
	"${@:2}" 2>&1 | tee -a "$TRANSCRIPT"
}

# The plan

names=() commands=() options=() chosen=''

# always NAME COMMAND...
always() {
	names+=("$1") commands+=("${*:2}") options+=("$link_options")
}

# add NAME COMMAND...: unless the command line leaves it out.
add() {
	local word

	for word in "${WORDS[@]:-}"; do
		[[ $1 != *"$word"* ]] || { always "$@"; chosen=1; return; }
	done
}

# add_transfers LINK IPV4-CLIENT-SIDE COUNT: IPv6 goes the other way.
add_transfers() {
	local path side run=transfers

	[[ $1 != lossy ]] || run=lossy_transfers
	for path in {rxe,siw}.ipv{4,6}; do
		side=$2
		[[ $path == *4 ]] || side=${OTHER[$2]}
		add "$1.$path.ping" "$run" "$path" "$side" ping 4000 "$3"
		add "$1.$path.send_lat" "$run" "$path" "$side" send_lat 64 "$3"
		add "$1.$path.send_bw" "$run" "$path" "$side" send_bw 8192 "$3"
		add "$1.$path.write_bw" "$run" "$path" "$side" write_bw 8192 "$3"
		add "$1.$path.read_bw" "$run" "$path" "$side" read_bw 8192 "$3"
	done
}

# add_datagrams LINK
add_datagrams() {
	local side

	for side in a b; do
		add "$1.ud.from-${KERNEL[$side]}" "$1_datagrams" "$side" ud
		add "$1.mcast.from-${KERNEL[$side]}" "$1_datagrams" "$side" mcast=239.1.2.3
	done
}

link_options=''
always boot.6.1 boots a
always boot.6.12 boots b
add_transfers clean a 50
add_datagrams clean
add clean.rxe.verbs.opcode conforms rxe.ipv4 a data.opcode
add clean.siw.verbs.opcode conforms siw.ipv4 b data.opcode
add clean.rxe.verbs.datagram conforms rxe.ipv4 b datagram.lengths
# siw ignores the type of service.
for path in rxe.ipv{4,6}; do
	add "clean.$path.tos" marked "$path"
done
link_options=$LOSSY_OPTIONS
always lossy.begin impair
add_transfers lossy b 30
[[ $* && $* != lossy ]] || always lossy.dropped was_lossy
add_datagrams lossy
always lossy.end mend
link_options=''
for driver in rxe siw; do
	add "cut.$driver" cut_off "$driver".ipv4/a/ping "$driver".ipv6/b/write_bw
done
add killed peer_killed {rxe,siw}.ipv4/b/ping {rxe,siw}.ipv6/a/write_bw
[[ $chosen ]] || { echo "no case's name holds '$*'" >&2; exit 2; }

ktap_plan $((${#names[@]} + 2))
guests_start
exec {KTAP}>&1
: >"$TRANSCRIPT"
for i in "${!names[@]}"; do
	link_options=${options[i]}
	read -ra command <<<"${commands[i]}"
	ktap_check "${names[i]}" logged "${names[i]}" "${command[@]}"
done
for side in a b; do
	guest_end "$side"
	ktap_check "console.${KERNEL[$side]}" ended_well "$side" $?
done
ktap_exit
