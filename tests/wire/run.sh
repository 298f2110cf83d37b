#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The module between a 6.1 and a 6.12 guest: on a clean link, on a lossy one, and
# when the link or the peer dies. Prints KTAP.
# Usage: tests/wire/run.sh [--lossy [--stock] | --release COMMIT] [WORD...]
#
#   --lossy    instead, test recovery between two guests of the newest kernel, whose
#              drivers have patches/ applied
#   --stock    leave those drivers as they are; rxe should then fail
#   --release  instead, test against the module of an earlier release, in both roles
#   WORD       only the cases whose names hold one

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
declare -A NETWORK=(
	[rxe.ipv4]=192.0.2. [rxe.ipv6]=2001:db8:1::
	[siw.ipv4]=198.51.100. [siw.ipv6]=2001:db8:2::
)
declare -A HOST=([a]=1 [b]=2) OTHER=([a]=b [b]=a)
BOOT_LIMIT=600

NETEM='loss 1% delay 1ms reorder 10% limit 10000'
# Resend after 34 ms. The connection manager waits over 4 s for a lost packet.
LOSSY_OPTIONS=ack_timeout=13,timeout=30s
# None of these waits for a refusal. That is sent only once, so a lossy link may hide it.
LOSSY_VERBS=(
	data.opcode recovery.impatient.mixed
	order.{write_before,read_after_write,fence.,fence_atomic}
	order.{registered,take_turns,both_ways,rebind}
	atomic.{sums,equal,unequal,in_order,contended}
)
# TCP then carries 79 bytes in a segment, so its cuts fall anywhere in a frame.
SMALL_MTU=131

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
		".client.kernel == \"$(<"$DIR/$2.release")\"" \
		".server.kernel == \"$(<"$DIR/$server.release")\"" \
		".client.local | contains(\"$network${HOST[$2]}\")" \
		".server.local | contains(\"$network${HOST[$server]}\")" \
		'.client.peer == .server.local and .server.peer == .client.local'
}

# Cases

boots() {
	ask "$1" 'count_marked && uname -r' "$BOOT_LIMIT"
	echo "${ANSWER##*$'\n'}" >"$DIR/$1.release"
}

# transfers DRIVER.FAMILY CLIENT-SIDE TEST SIZE COUNT [OPTIONS]
transfers() {
	pair "$1" "$2" "test=$3,size=$4,count=$5,validate${6:+,$6}"
	holds "$BOTH" "all(.test == \"$3\" and .size == $4 and .iters == $5)" \
		"all(.bytes == $4 * $5)" 'all(.options | contains(",validate"))'
	case $3 in
	*_lat) holds "$BOTH" '.client.lat_ns | 0 < .min and .min <= .p50 and .p50 <= .max' ;;
	*_bw) holds "$BOTH" 'all(.bytes_per_s > 0)' ;;
	esac
}

# explores DRIVER.FAMILY CLIENT-SIDE: both ends act, and one breaks the connection.
explores() {
	local program=reg_mr:server:len=4k/write:len=100:rkey=1/inv_send:rkey=1/read:server:len=5000

	ask a reset
	ask b reset
	start run "$1" "$2" "program=$program/sync/break:server/open:data=9/send,count=3"
	finish run "${OTHER[$2]}"
	[[ $VERDICT == OK ]] || fail "the server got '$VERDICT'"
	finish run "$2"
	holds "[${RECORD//$'\n'/,}]" 'length == 1 and all(.verdict == "pass" and .programs == 3)'
}

# conforms DRIVER.FAMILY CLIENT-SIDE CASE-PREFIX [SUITE]: each case has a record.
conforms() {
	ask a reset
	ask b reset
	start run "$1" "$2" "test=${4:-verbs},case=$3"
	finish run "${OTHER[$2]}"
	[[ $VERDICT == OK ]] || fail "the server got '$VERDICT'"
	finish run "$2"
	[[ $VERDICT == OK ]] || fail "the client got '$VERDICT'"
	holds "[${RECORD//$'\n'/,}]" 'any(.verdict == "pass") and all(.verdict != "fail")' \
		"all(.driver == \"${1%.*}\" and (.case | startswith(\"$3\")))"
}

# marked DRIVER.FAMILY: each end sends two packets or more for each ping.
marked() {
	local link_options=tos=0x60 side count=20
	local -A before

	for side in a b; do
		ask "$side" marked
		before[$side]=$ANSWER
	done
	transfers "$1" a ping 64 "$count"
	for side in a b; do
		ask "$side" marked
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

shrink() {
	ask a "shrink $SMALL_MTU"
	ask b "shrink $SMALL_MTU"
}

# Nor do the small segments prove anything unless they cut frames in the awkward places.
was_split() {
	local side headers=0 trailers=0

	for side in a b; do
		ask "$side" pieces
		headers=$((headers + ${ANSWER% *})) trailers=$((trailers + ${ANSWER#* }))
	done
	((headers && trailers)) || fail "$headers headers and $trailers trailers came in pieces"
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
	((MS <= SILENCE_MS + SLACK_MS)) || late+=" ${NAME[$1]} after $MS ms"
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

# add_transfers LINK DRIVER.FAMILY CLIENT-SIDE COUNT [BANDWIDTH-OPTIONS]
add_transfers() {
	local test

	add "$1.$2.ping" transfers "$2" "$3" ping 4000 "$4"
	add "$1.$2.send_lat" transfers "$2" "$3" send_lat 64 "$4"
	for test in {send,write,read}_bw; do
		add "$1.$2.$test" transfers "$2" "$3" "$test" 8192 "$4" "${5-}"
	done
}

# add_verbs LINK DRIVER CLIENT-SIDE CASE-PREFIX...
add_verbs() {
	local prefix

	for prefix in "${@:4}"; do
		add "$1.$2.verbs.${prefix%.}" conforms "$2.ipv4" "$3" "$prefix"
	done
}

# add_datagrams LINK
add_datagrams() {
	local side

	for side in a b; do
		add "$1.ud.from-${NAME[$side]}" "$1_datagrams" "$side" ud
		add "$1.mcast.from-${NAME[$side]}" "$1_datagrams" "$side" mcast=239.1.2.3
	done
}

plan_stock() {
	local driver path

	for driver in rxe siw; do
		add_transfers clean "$driver.ipv4" a 50
		add_transfers clean "$driver.ipv6" b 50
		add "clean.$driver.io" transfers "$driver.ipv4" a io 5000 50 iodepth=4
	done
	add_datagrams clean
	add clean.rxe.verbs.opcode conforms rxe.ipv4 a data.opcode
	add clean.siw.verbs.opcode conforms siw.ipv4 b data.opcode
	add clean.rxe.verbs.datagram conforms rxe.ipv4 b datagram.lengths
	add clean.rxe.explore explores rxe.ipv4 a
	add clean.siw.explore explores siw.ipv4 b
	# siw ignores the type of service.
	for path in rxe.ipv{4,6}; do
		add "clean.$path.tos" marked "$path"
	done

	link_options=$LOSSY_OPTIONS,txdepth=4
	always lossy.begin impair
	# The stock rxe recovers reliably only messages of one packet (docs/driver-faults.md).
	add lossy.rxe.ipv4.send_lat transfers rxe.ipv4 b send_lat 64 30
	add lossy.rxe.ipv6.send_lat transfers rxe.ipv6 a send_lat 64 30
	add_transfers lossy siw.ipv4 b 30
	add_transfers lossy siw.ipv6 a 30
	add_datagrams lossy
	[[ ${WORDS[*]} && ${WORDS[*]} != lossy ]] || always lossy.dropped was_lossy
	always lossy.end mend

	link_options=''
	for driver in rxe siw; do
		add "cut.$driver" cut_off "$driver".ipv4/a/ping "$driver".ipv6/b/write_bw
	done
	add killed peer_killed {rxe,siw}.ipv4/b/ping {rxe,siw}.ipv6/a/write_bw
}

plan_lossy() {
	local test

	link_options=$LOSSY_OPTIONS
	always lossy.begin impair
	add_transfers lossy rxe.ipv4 b 64 txdepth=64
	# With a time-out of 4 ms, ACKs often come for a message that is being sent again.
	link_options=ack_timeout=10,timeout=30s
	for test in {send,write}_bw; do
		add "lossy.rxe.deep.$test" transfers rxe.ipv4 a "$test" 8192 400 txdepth=128
	done
	link_options=$LOSSY_OPTIONS
	add lossy.rxe.ipv6.ping transfers rxe.ipv6 a ping 4000 30
	add_verbs lossy rxe a "${LOSSY_VERBS[@]}"
	add_transfers lossy siw.ipv4 b 64 txdepth=64

	always small.begin shrink
	add small.siw.ping transfers siw.ipv4 a ping 1001 10
	# siw starts a segment with each long frame, but short ones that queue up share theirs.
	for test in {send,write,read}_bw; do
		add "small.siw.$test" transfers siw.ipv4 a "$test" 13 500 txdepth=128
	done
	add_verbs small siw b data.opcode order.{take_turns,both_ways}
	[[ ${WORDS[*]} && ${WORDS[*]} != small ]] || always small.split was_split
	[[ ${WORDS[*]} ]] || always lossy.dropped was_lossy
}

plan_release() {
	local driver side link test

	for driver in rxe siw; do
		for side in a b; do
			link=from-${NAME[$side]}
			add_transfers "$link" "$driver.ipv4" "$side" 20
			for test in read_lat txn fr conn; do
				add "$link.$driver.$test" pair "$driver.ipv4" "$side" \
					"test=$test,count=10,validate"
			done
			[[ $side == a ]] || add "$link.$driver.paced" pair "$driver.ipv4" "$side" \
				test=write_bw,size=1k,count=10,rate=50,max_stall=1m
			add_verbs "$link" "$driver" "$side" data.opcode life.hang_up
			add "$link.$driver.mw" conforms "$driver.ipv4" "$side" fastreg.stale mw
		done
	done
}

# build_release COMMIT
build_release() {
	local dir=build/release-$1

	mkdir -p "$dir" && git archive "$1" | tar -x -C "$dir" &&
		make -s -j"$(nproc)" -C "$dir" KDIR="$(tools/vm --print kdir)" &&
		MODULE[a]=$dir/rdma_krping.ko
}

plan=plan_stock mended=''
if [[ ${1-} == --lossy ]]; then
	shift
	plan=plan_lossy mended=1 TRANSCRIPT=$LOGS/wire-lossy.transcript
	KERNEL=([a]=latest [b]=latest) NAME=([a]=latest-a [b]=latest-b)
	[[ ${1-} != --stock ]] || { shift; mended=''; }
elif [[ ${1-} == --release ]]; then
	build_release "${2:?--release needs a commit}" >&2 || exit
	shift 2
	plan=plan_release TRANSCRIPT=$LOGS/wire-release.transcript
	KERNEL[a]=6.12 NAME=([a]=release [b]=tree)
fi
WORDS=("$@")
link_options=''
for side in a b; do
	always "boot.${NAME[$side]}" boots "$side"
done
$plan
[[ $chosen ]] || { echo "no case's name holds '$*'" >&2; exit 2; }

if [[ $mended ]]; then
	tests/mended/run.sh --build >&2 || exit
	VM_OPTIONS=(--driver build/mended/rdma_rxe.ko --driver build/mended/siw.ko)
fi
ktap_plan $((${#names[@]} + 2))
guests_start
: >"$TRANSCRIPT"
for i in "${!names[@]}"; do
	link_options=${options[i]}
	read -ra command <<<"${commands[i]}"
	ktap_check "${names[i]}" logged "${names[i]}" "${command[@]}"
done
for side in a b; do
	guest_end "$side"
	ktap_check "console.${NAME[$side]}" ended_well "$side" $?
done
ktap_exit
