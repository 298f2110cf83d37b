# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The variables set here are for the cases.
# shellcheck disable=SC2034
#
# What the scripts for the latency and bandwidth tests share, on top of lib.sh.

# shellcheck source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=memory.sh
. "$HERE/memory.sh"

# The column of /proc/krping that counts an operation's messages; its bytes come before.
declare -A COLUMN=([send]=2 [recv]=4 [write]=6 [read]=8)

# numbers KEY...: sets the variables of those names from RECORD.
numbers() {
	local key

	for key; do
		field "$key"
		matches "the record's $key" "$VALUE" '+([0-9])'
		printf -v "$key" %s "$VALUE"
	done
}

# has_options ITEM,...: RECORD's options hold each, as a whole item.
has_options() {
	local item items

	field options
	IFS=, read -ra items <<<"$1"
	for item in "${items[@]}"; do
		[[ ! $item ]] || matches 'the options' ",$VALUE," "*,$item,*"
	done
}

rates_add_up() {
	local iters bytes elapsed_ns bytes_per_s msgs_per_s

	numbers iters bytes elapsed_ns bytes_per_s msgs_per_s
	holds "$elapsed_ns > 0"
	holds "$msgs_per_s == $iters * 1000000000 / $elapsed_ns"
	holds "$bytes_per_s == $bytes * 1000000000 / $elapsed_ns"
}

latencies_are_ordered() {
	local min p50 p99 p999 max mean stddev

	numbers min p50 p99 p999 max mean stddev
	holds "0 < $min && $min <= $p50 && $p50 <= $p99 && $p99 <= $p999 && $p999 <= $max"
	holds "$min <= $mean && $mean <= $max && $stddev <= $max - $min"
}

# figures TEST SIZE ITERS: RECORD has these totals, and what follows from them.
figures() {
	has "test=$1" "device=$DEV" "size=$2" "iters=$3" "bytes=$(($2 * $3))"
	rates_add_up
	[[ $1 == *_lat || $1 == ping ]] || has lat_ns=absent
}

# measured KEY=VALUE TEST SIZE ITERS: selects a client's record, of a run that passed.
measured() {
	record "$1" verdict=pass role=client
	figures "${@:2}"
	[[ $2 != *_lat ]] || latencies_are_ordered
}

# transfers TEST SIZE COUNT FLOWS OPTIONS: FLOWS is connections times directions.
transfers() {
	loopback OK "test=$1,size=$2,count=$3,$5"
	records 1
	measured role=client "$1" "$2" $(($3 * $4))
	has_options "$5"
}

# both_ends TEST SIZE COUNT FLOWS CLIENT-OPTIONS [SERVER-OPTIONS]
both_ends() {
	serve "${6-}"
	client OK "test=$1,size=$2,count=$3,$5"
	expect OK await=server
	records 2
	measured role=client "$1" "$2" $(($3 * $4))
	has_options "$5"
	record role=server verdict=pass
	figures "$1" "$2" $(($3 * $4))
	has_options "${6-}"
	log_is_calm
}

# sweep TEST COUNT SIZE-OPTION SIZE...
sweep() {
	local size

	loopback OK "test=$1,count=$2,size=$3,validate"
	records $(($# - 3))
	for size in "${@:4}"; do
		measured "size=$size" "$1" "$size" "$2"
	done
}

# lacks FEATURE-PATTERN OPTIONS
lacks() {
	loopback EOPNOTSUPP "count=3,$2"
	record role=client verdict=skip errno=EOPNOTSUPP "reason=*$1*"
	log_is_calm
}

# attribute NAME: sets VALUE to what user space is told of DEV.
attribute() {
	local file=$TMP/devinfo.$DEV

	needs_tool ibv_devinfo
	[[ -s $file ]] || ibv_devinfo -v -d "$DEV" >"$file"
	[[ $(<"$file") =~ [[:space:]]$1:[[:space:]]*([^[:space:]]+) ]] || fail "no $1 for $DEV"
	VALUE=${BASH_REMATCH[1]}
}

# with_atomics TEST CASE [ARG...]: the case, or on a device without them the skip.
with_atomics() {
	attribute atomic_cap
	if [[ $VALUE == ATOMIC_NONE ]]; then
		lacks '[Aa]tomic' "test=$1"
	else
		"$2" "$1" "${@:3}"
	fi
}

# with_imm TEST CASE [ARG...]
with_imm() {
	if [[ $TRANSPORT == iwarp ]]; then
		lacks immediate "test=$1,imm"
	else
		"$2" "$1" "${@:3}"
	fi
}

# count_live OPERATION: sets MESSAGES and BYTES to the sums over DEV's lines.
count_live() {
	local line words column=${COLUMN[$1]}

	MESSAGES=0 BYTES=0
	is_live "*-$DEV *" || return 0
	for line in "${PICKED[@]}"; do
		# shellcheck disable=SC2206 # digits and a device's name
		words=($line)
		MESSAGES=$((MESSAGES + words[column])) BYTES=$((BYTES + words[column - 1]))
	done
}

has_counted() {
	count_live "$1"
	((MESSAGES > $2))
}

# await_count OPERATION N: until the live counters are past N messages.
await_count() {
	within 30 has_counted "$1" "$2" || fail "the $1 counter stays at $MESSAGES, not past $2"
}

# stopped_midway TEST: live counters move, and the client keeps the figures so far.
stopped_midway() {
	local operation=${1%_*} size=256 iters

	serve
	client OK "test=$1,size=$size,count=0,txdepth=4,background,name=c"
	# The counters run up to txdepth ahead of the completions.
	await_count "$operation" 10
	await_count "$operation" "$MESSAGES"
	holds "$BYTES > 10 * $size && $BYTES % $size == 0"
	[[ $operation != send ]] || await_count recv 10
	expect OK stop=c
	expect ECANCELED await=c
	expect OK await=server
	record role=client verdict=stopped errno=ECANCELED 'iters=[1-9]*'
	numbers iters
	figures "$1" "$size" "$iters"
	[[ $1 != *_lat ]] || latencies_are_ordered
	record role=server verdict=stopped errno=ECANCELED "test=$1"
	log_is_calm
}

# timed TEST SIZE LEAST-MS MOST-MS OPTIONS
timed() {
	local iters elapsed_ns

	serve
	client OK "test=$1,$5"
	expect OK await=server
	record role=client 'iters=[1-9]*'
	numbers iters elapsed_ns
	lasted $((elapsed_ns / 1000000)) "$3" "$4"
	measured role=client "$1" "$2" "$iters"
	record role=server verdict=pass
	figures "$1" "$2" "$iters"
}

# warmup_is_not_timed TEST WARMUP
warmup_is_not_timed() {
	local elapsed_ns

	start_clock
	transfers "$1" 64 1 1 "warmup=$(($2 * SLOW))"
	numbers elapsed_ns
	holds "$elapsed_ns / 1000 < (${EPOCHREALTIME/./} - $clock) / 3"
}

# A run of one iteration that does not end can only be warming up.
warmup_is_not_counted() {
	loopback OK "test=$1,size=64,count=1,warmup=1000000000,background,name=c"
	await_live "*-$DEV *"
	nap 0.4
	records 0
	is_live "*-$DEV *" || fail 'the run has ended'
	! is_live "*-$DEV *[1-9]*" || fail "counted: ${PICKED[*]}"
	expect OK stop=c
	record role=client verdict=stopped 'iters=0|absent'
}

# repeats TEST SIZE ITERS OPTIONS TUNED: a record's options hold TUNED, and give the same run.
repeats() {
	local options

	loopback OK "port=$PORT,test=$1,$4"
	measured role=client "$1" "$2" "$3"
	has_options "$5"
	field options
	options=$VALUE
	clear_records
	expect OK "$options"
	measured role=client "$1" "$2" "$3"
	field options
	[[ $VALUE == "$options" ]] || fail "'$options' became '$VALUE'"
}

# old_spelling WORD TEST SIZE
old_spelling() {
	loopback OK "$1,count=4"
	measured role=client "$2" "$3" 4
	has_options "test=$2"
}

# grew_less KIB BEFORE
grew_less() {
	memory_held
	((HELD - $2 < $1)) || ! grep -qw kasan_quarantine_put /proc/kallsyms ||
		skip 'KASAN keeps what has been freed'
	holds "$HELD - $2 < $1"
}

# memory_is_flat TEST MESSAGES: neither a large count nor running on takes memory.
memory_is_flat() {
	local operation=${1%_*} before

	# Elsewhere other programs allocate too.
	needs_guest
	loopback OK "test=$1,size=64,count=1000000,background,name=c"
	await_count "$operation" $(($2 / 10))
	memory_held
	before=$HELD
	await_count "$operation" $((MESSAGES + $2))
	grew_less 1024 "$before"
	expect OK stop=c
	loopback OK "test=$1,size=64,count=1000000000000,background,name=c"
	await_count "$operation" $(($2 / 10))
	grew_less 2048 "$before"
	expect OK stop=c
}

# Between two local ends siw's TCP goes through lo, with no CRC and no checksum, so
# the guest can delay and damage it there. rxe's packets never reach an interface.
needs_own_link() {
	needs_guest
	needs_tool tc
	[[ $DRIVER == siw ]] || skip "$DEV does not send through lo"
}

# Flips one bit in each packet of 4 KiB or more, which spares the control messages.
damage_payloads() {
	local bit

	tc qdisc add dev lo clsact || fail 'cannot filter lo'
	defer tc qdisc del dev lo clsact
	for bit in 0x1000 0x2000 0x4000 0x8000; do
		echo "filter add dev lo egress protocol ip u32 match u16 $bit $bit at 2" \
			'action pedit munge offset 1000 u8 invert retain 0x10'
	done | tc -batch - || fail 'cannot damage packets on lo'
}

# all_hold FILTER: jq's FILTER is true of the array of all records.
all_hold() {
	jq -es "$1" "$RESULTS" >/dev/null || fail "not true of the records: $1"
}
